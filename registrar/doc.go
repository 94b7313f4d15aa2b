// Package registrar knows which tasks exist and on which scheduler each runs. It
// needs no container: add tasks, Start, and Destroy at the end.
//
// Tasks wait until [ScheduledTaskRegistrar.Start] and are then scheduled in
// Spring's order: trigger, cron, fixed-rate, fixed-delay and one-time tasks. One
// that is added later is scheduled at once. With no scheduler set, the registrar
// makes a pool with one worker.
//
// Every task has a unique name, by which it is found, paused, run, retried, backfilled,
// rescheduled and cancelled. An [InstancesTask] has schedules that are put at run time.
// Ended tasks stay listed; beyond the latest thousand they are forgotten.
//
// [ScheduledTaskRegistrar.StartStandby] starts a process that puts and controls work, and runs none.
// [ScheduledTaskRegistrar.Orphans] lists stored work that no replica has any more.
//
// All methods are safe for concurrent use, and may be called from a task.
package registrar
