// Package springtest tests an application's scheduled tasks without waiting for them.
//
// [Validate] checks every tag, property and dependency, and gives [Tasks] that can
// be run by name or asked for their fire times. [Play] runs the whole application
// between two dates, in virtual time.
package springtest
