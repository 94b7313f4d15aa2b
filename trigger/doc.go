// Package trigger says when a task runs. It starts no goroutine and reads no
// clock: a [Trigger] turns a [Context] into the next instant.
//
// [Cron], [RRule] and [At] are on the wall clock. [FixedRate], [FixedDelay] and [After]
// measure elapsed time, so schedulers keep them on the monotonic clock, where
// setting the system time does not move them. Any other trigger, such as a
// [Func] or one made by [FromSchedule], is on the wall clock.
//
// A cron expression can follow a [Calendar] of workdays, keep [Every] second week,
// and be read in another [Dialect]. [Parse] reads what an end user typed, as a cron
// expression or a recurrence rule, and [ParseZone] their zone. [MinInterval] refuses a
// schedule that runs too often, and [Description.Words] says what was understood.
//
// [Now] is for background work, and [AfterTask] for a task that follows another.
//
// When a run is slow or late, occurrences pass unserved. The trigger's
// [Misfire] policy says which of them still run.
//
// The triggers made here hold no state: one can serve many tasks.
package trigger
