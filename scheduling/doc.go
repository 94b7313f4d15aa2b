// Package scheduling runs tasks: a [Task] goes to a [TaskScheduler], which returns
// a [Future]. [PoolScheduler] is the one for a single process, and also serves as
// a java.util.Timer.
//
// # Clocks
//
// Rates and delays run on the monotonic clock and ignore changes of the system
// time. Cron and custom triggers run on the wall clock, which the pool reads at
// least once a second, so they fire within a second of the right time after a step
// or a suspend. Under testing/synctest everything runs in virtual time.
//
// # Instances
//
// Each of a method's [Instances] is run by the same code as a task, always on the wall
// clock. A task that is due goes first, and the methods then take turns.
//
// # One run
//
// A task never overlaps itself unless its [Policy] allows it. Tasks that are due
// at the same instant start in the order in which they were scheduled. An error, a
// panic or runtime.Goexit goes to the [ErrorHandler], and the schedule goes on.
//
// A run's context carries its [Run] (see [RunFrom]) and the pprof label "task". It
// is cancelled by a timeout, [Controller.Interrupt], the end of a shutdown's grace
// period, and when the run returns.
//
// A trigger that panics, or that answers in the past without advancing by a
// millisecond, is reported and asked again after a wait that doubles from a second.
// A control waits up to 100 ms for the task's trigger or calendar to answer. Past that it
// returns, and takes effect with the answer; any error then goes to the [ErrorHandler].
//
// # Your own scheduler
//
// [ReschedulingRunnable] holds those rules, so that a scheduler only decides when
// and where to call it. One that keeps the schedule in a store uses [Task.Execute].
package scheduling
