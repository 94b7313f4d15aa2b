// Package springriver runs scheduled tasks as jobs of River
// (github.com/riverqueue/river), on the application's own client and workers. It
// needs PostgreSQL and River's riverpgxv5 driver.
//
// Each occurrence is a job of kind "springtime", and the transaction that stores
// its outcome inserts the next. A row for each task, in the table
// springtime_river_task, says which job may run which occurrence. So the schedule
// outlives River's jobs, whether they are cleaned, discarded, cancelled or deleted.
//
// An occurrence runs in one of the processes that schedule the task. It runs again
// only if its process dies, loses its lease or interrupts it to shut down;
// [scheduling.CrashSkip] gives it up instead. The database's clock decides what is
// due. A one-time task runs once for all processes and restarts.
//
// Overlapping runs are refused, and the futures are [scheduling.Controller]s whose
// controls reach every process.
package springriver
