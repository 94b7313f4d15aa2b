// Package migration moves a cluster's store from format 1 to format 2. With the migrate files of
// the stores, which know where the rows are, it is the only code that knows that format.
//
// [Run] waits until no process of format 1 is alive, fences the old rows so that no such process
// can use them again, and then moves them a page at a time. A page leaves the old rows and joins
// the new ones in one atomic step, and only if all of it is still there. So there is no progress
// to store, a migration may be killed at any point, and of several that run at once only one moves
// any page. No store opens while an old row is left.
package migration
