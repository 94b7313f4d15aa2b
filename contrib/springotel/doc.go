// Package springotel reports scheduled tasks to OpenTelemetry. Give the result of
// [New] to the post-processor's Register, or call its ConfigureTasks with a
// registrar. It uses only the OpenTelemetry API; the application brings the SDK.
//
// Each attempt is the root span of a trace, named "task " and the task's name.
// The metrics, with their attributes:
//
//	tasks.scheduled.execution      histogram, s  task, outcome, exception, code.namespace, code.function
//	tasks.scheduled.lateness       histogram, s  task
//	tasks.scheduled.dropped        counter       task, reason
//	tasks.scheduled.failed         counter       task; occurrences that have failed for good
//	tasks.scheduled.instances      gauge         task, state; due, running or failed
//	tasks.scheduled.limited        gauge         task, limit; due runs that wait for that limit
//	tasks.scheduled.last_success   gauge, s      task; Unix time, 0 if there has been none
//	tasks.scheduled.overdue        gauge, s      task
//	tasks.scheduled.overdue_after  gauge, s      task
//	tasks.scheduled.alerting       gauge         service; how many tasks have the first above the second
//	tasks.scheduled.paused         gauge         task; 1 or 0
//	tasks.scheduler.size           gauge         scheduler
//	tasks.scheduler.active         gauge         scheduler
//	tasks.scheduler.pending        gauge         scheduler
//	tasks.scheduler.healthy        gauge         scheduler; 1 or 0, if it has a store
//
// The first is Spring's, and its outcome is SUCCESS or ERROR. Its exception is
// "none" or the kind of failure: failed, panicked, timedOut or interrupted.
package springotel
