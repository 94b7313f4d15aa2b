// Package springtest tests an application's scheduled tasks without waiting for them.
//
// [Validate] checks every tag, property and dependency, and gives [Tasks] that can
// be run by name or asked for their fire times. [Play] runs the whole application
// between two dates, in virtual time.
//
// To play the real cluster scheduler, give it a store from package memstore. That store's Clone
// is what a crash would leave behind, and a second Play on the clone shows the recovery.
package springtest
