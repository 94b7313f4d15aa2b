// Package instance is what passes between a scheduling.Instances field, the registrar and a
// scheduler. The rules of an instance are in package plan.
//
// To the registrar and to a scheduler, the method is a scheduling.Task that has a [Method] in
// place of a trigger. Its future is also a [Set].
package instance
