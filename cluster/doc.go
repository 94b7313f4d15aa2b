// Package cluster runs each occurrence of a task or an instance once across the replicas
// of a service. Its [Scheduler] is an ordinary [scheduling.TaskScheduler] over a [Store]
// from package sqlstore or redisstore, or memstore in a test.
//
// The store keeps each task's next time and trigger context, and its clock decides
// what is due. A replica with a free worker claims an occurrence under a lease, and
// renews that while the run goes on. There is no leader.
//
// # The guarantee
//
// With no crash, each occurrence runs exactly once, through any restarts; the
// misfire policy says what becomes of those that pass while all replicas are down.
//
// A run is cut off when its process dies or freezes, cannot reach the store for most
// of a lease, or has to cancel it at a shutdown. Another replica then runs it again
// with the same logical time: at most three times, not counting shutdowns, or never
// under [scheduling.CrashSkip]. A holder that cannot renew has its context cancelled
// before another may start, and once another has, its result is refused. Go cannot
// stop a run that ignores its context: guard what it writes with [TokenFrom].
//
// When the store fails every replica alike, those that live through it lose no occurrence and
// repeat no finished run.
//
// A run that calls [scheduling.Complete] in its own transaction takes effect exactly once, even through a crash.
//
// # Deploys
//
// A task is known by its name. Of the schedules that live replicas declare for it, the
// one that appeared last is in force on all of them. A replica claims only tasks that
// it has. A custom trigger may be asked on any replica, and more than once, so it must
// depend on its [trigger.Context] alone; it is asked again at each start, so that new
// code moves the pending time.
//
// Stored work that no live replica has is reported, and waits until a task takes it over with
// [scheduling.Task.Formerly], or [Scheduler.Forget] deletes it.
package cluster
