// Package scheduling has what an application's tasks are declared with, and what they call while they run.
//
// A struct declares its scheduled methods with fields, and package postprocessor starts them:
//
//	type Orders struct {
//		_      scheduling.Scheduled        `method:"Report" cron:"0 0 9 * * MON" zone:"Europe/Berlin"`
//		Expiry scheduling.Instances[Order] `method:"Expire" retries:"5"`
//	}
//
// A [Scheduled] marker gives a method one schedule. [Instances] gives it any number, which are put at
// run time, each with a key and data. A [Policy] has the retries, timeout and limits of either.
//
// # Inside a run
//
// [RunFrom] tells a run its logical time and its attempt. It returns an error to be retried, a
// [Permanent] one to give up, or [Snooze] to be run again later. A long run saves its place with
// [Checkpoint], and hands over when [Stopping] says so. [Complete] makes its success part of a
// transaction. [Progress] and [Logger] show on the admin page.
//
// A task never overlaps itself unless its policy allows it. An error, a panic or runtime.Goexit goes to
// the [ErrorHandler], and the schedule goes on. A run's context is cancelled by a timeout, by
// [Controller.Interrupt], at the end of a shutdown's grace period, and when the run returns.
//
// # Watching
//
// [Middleware] wraps each attempt, and an [Observer] hears of each [Event]. A [Status] is a task at one
// moment, and a [Record] is one attempt. Package registrar gives both by a task's name.
//
// # Schedulers
//
// A [Task] goes to a [TaskScheduler], which returns a [Future]. [PoolScheduler] is the one for a single
// process, and package cluster has the one for several.
//
// On the pool, a task's rate or delay ignores changes of the system time. Other triggers, and all
// instances, follow the wall clock, and fire within a second of the right time after a step or a suspend.
// Tasks that are due together start in the order in which they were scheduled, and before any instance.
// Under testing/synctest everything runs in virtual time.
//
// To write a scheduler, wrap each task in a [ReschedulingRunnable], which holds all the rules. One that
// keeps the schedule in a store calls [Task.Execute] instead.
package scheduling
