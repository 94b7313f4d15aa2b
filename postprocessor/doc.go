// Package postprocessor finds scheduled methods on components and runs them: it is
// Spring's @EnableScheduling for a dig container.
//
//	pp := postprocessor.New(container) // or nil, with Register in place of Provide
//	if err := pp.Provide(NewReports); err != nil {
//		return err
//	}
//	return pp.Run(ctx)
//
// A component is a value that reaches the post-processor through
// [PostProcessor.Provide], [Include] or [PostProcessor.Register]. It is scanned for
// [scheduling.Scheduled] markers and [scheduling.Instances] fields, also in embedded structs,
// and for these:
//
//   - [TaskLister]: tasks declared in code
//   - [registrar.SchedulingConfigurer]: called before the start
//   - [scheduling.TaskScheduler]: a candidate scheduler, shut down by Destroy
//   - a method Destroy(context.Context) error: called once the tasks have drained
//
// # Tags
//
// A method is exported, and is func(), func() error, func(context.Context) or
// func(context.Context) error. That of an Instances field also takes the data, and its tag
// has no schedule.
//
//	method        the method's name; required
//	cron          six fields (Spring), five (crontab) or a macro; "-" disables
//	rrule         a recurrence rule, such as FREQ=MONTHLY;BYDAY=2TU, from startAt
//	after         the name of a task that it follows
//	fixedRate     a duration: 1h30m, 2d, PT5S, or a number of timeUnit; "-" disables
//	fixedDelay    likewise
//	initialDelay  before the first run; alone, the only run; not with cron
//	zone          an IANA name or an offset
//	dst, dialect  cron only: dst:"clock"; spring, quartz or robfig
//	calendar      cron or rrule: a trigger.Calendar's dig.Name, or its name on the registrar
//	roll, offset  skip, following, preceding or modifiedFollowing; then so many workdays
//	every         cron only: 2 weeks, counted from startAt
//	startAt, endAt
//	              a date or a time, in the zone
//	runAtStart    true for one more run, at the start
//	timeUnit      of bare numbers; milliseconds by default
//	name          Type.Method by default, with #2, #3… on repeats
//	formerly      its earlier names, with commas between them
//	scheduler     a TaskScheduler's dig.Name, or its name on the registrar
//	misfire       skip, once or all
//	maxLateness, overlap, timeout, retries, backoff, jitter, onCrash, overdueAfter, shards, limit
//	              see [scheduling.Policy]
//	concurrency, groupBy
//	              instances only: see [registrar.InstancesTask]
//
// # Properties
//
// Every value but method may hold ${key} or ${key:default}. Keys are looked up in the
// environment, where reports.cron is REPORTS_CRON, unless [WithProperties] is given.
// [WithProperty] sets one in code.
//
//	scheduling.enabled               false runs nothing, but can put and control stored work
//	scheduling.cron.dialect          of cron expressions that name none
//	scheduling.pool.size             workers of the default pool
//	scheduling.shutdown.grace        how long runs may go on at Destroy
//	scheduling.tasks.<name>.<key>    overrides that key of a task's tag
package postprocessor
