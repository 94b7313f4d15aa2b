// Package springvet finds scheduling mistakes in source code, before the program runs.
//
// [Analyzer] reads the tags of scheduling.Scheduled markers with the parser that the
// post-processor's Start uses, and reports in Start's words:
//
//   - a malformed tag, an unknown or repeated key, a wrong value, keys that do not go together
//   - a method that is missing, unexported, ambiguous or of the wrong signature
//   - a marker's tag on a field of another type
//   - a scheduling.Instances field that cannot be bound, or whose method takes another type
//   - a stated task name that is used twice
//   - a task that comes after itself, after a method of instances, or after one on another scheduler
//   - a ConfigureTasks method that would never be called
//   - a component given by value, as a pointer to a pointer, or to the wrong call
//
// In package main it also reports a tagged type, or a cluster or River scheduler, that the
// program gives to dig's own Provide, or to fx, and never includes or registers, and a task
// that comes after an unknown one, if source shows the name of every task.
//
// A placeholder is checked with its default; one that has none is taken on trust. A
// misspelt key, method or choice comes with a suggested fix.
//
// The springtime command runs it, alone or under go vet -vettool. Import this package
// to add it to a linter of your own.
package springvet
