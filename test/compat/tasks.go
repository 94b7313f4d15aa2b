// Package compat checks that what each release stored opens, whole, in today's code. It has the
// declarations that the recorder and the test share, and uses only springtime's documented API.
package compat

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// The tasks that are stored in a particular state. The others only wait for their time.
const (
	Paused      = "paused"
	Rescheduled = "rescheduled"
	Manual      = "manual run waiting"
	Retrying    = "retry pending"
	Claimed     = "claimed by a dead holder"
	HandedOver  = "handed over"
	Backlog     = "changed with a backlog"
	Finished    = "finished"
	Eventful    = "full history"
	RanOnRate   = "rate that has run"
	RanOnDelay  = "delay that has run"
	AtStart     = "run at start waiting"
	EverySecond = "cron, overdue"
)

const (
	// Century is a period whose end no test will see.
	Century = 100 * 365 * 24 * time.Hour
	// BacklogPeriod is that of the schedule which the task Backlog had at first.
	BacklogPeriod = 500 * time.Millisecond
)

// A Task is a declaration whose stored row is in testdata. Since the dumps of earlier
// releases stay, a task may be added, but never changed.
type Task struct {
	Name string
	// Trigger is nil for a method of instances.
	Trigger trigger.Trigger
	Policy  scheduling.Policy
}

// Work is the function of a task or a method. Only an instance's run has an order.
type Work func(context.Context, Order) error

// With gives the task with a function to run.
func (t Task) With(work Work) registrar.Task {
	if t.Trigger == nil {
		return registrar.InstancesTask[Order]{
			Name: t.Name, Instances: new(scheduling.Instances[Order]), Policy: t.Policy, Run: work,
		}
	}
	run := func(ctx context.Context) error { return work(ctx, Order{}) }
	return registrar.TriggerTask{Name: t.Name, Trigger: t.Trigger, Policy: t.Policy, Run: run}
}

// Distant is an instant that no test will see.
func Distant() time.Time { return time.Date(2150, 3, 4, 5, 6, 7, 891_000_000, time.UTC) }

// CalendarName is the name under which every replica has its calendar.
const CalendarName = "workdays"

func calendar() trigger.Calendar {
	return Must(trigger.NewCalendar(trigger.Days{Weekend: []time.Weekday{time.Saturday, time.Sunday}, Off: []string{"2150-04-01"}}))
}

// OnWorkdays is a trigger whose first time depends on the calendar's holiday.
func OnWorkdays() trigger.Trigger {
	return Must(trigger.Cron("0 0 9 1 * *", trigger.In(Must(time.LoadLocation("Asia/Shanghai"))), trigger.StartAt(Distant().AddDate(0, 0, 10)),
		trigger.OnCalendar(CalendarName, calendar()), trigger.OnDayOff(trigger.RollFollowing), trigger.Offset(2)))
}

// Tasks gives those of the default namespace: every kind of trigger, zone and option that can be stored.
func Tasks() []Task {
	distant := Distant()
	newYork := trigger.In(Must(time.LoadLocation("America/New_York")))
	everySecond := Must(trigger.FixedRate(time.Second))
	return []Task{
		{Name: "cron, local", Trigger: Must(trigger.Cron("0 0 9 1 1 *"))},
		{Name: "cron, UTC", Trigger: Must(trigger.Cron("0 0 18 L * ?", trigger.In(time.UTC), trigger.OnMisfire(trigger.MisfireOnce)))},
		{Name: "cron, by the clock", Trigger: Must(trigger.Cron("0 30 2 ? mar SUN#2,SUN#3", newYork, trigger.FollowClock(), trigger.OnMisfire(trigger.MisfireAll)))},
		{Name: "cron, offset", Trigger: Must(trigger.Cron("CRON_TZ=GMT+05:30 0 15 10 15W * *"))},
		{Name: "cron, five fields", Trigger: Must(trigger.Cron("TZ=Europe/Berlin 30  4 1,15 * 5"))},
		{Name: "cron, macro", Trigger: Must(trigger.Cron("@yearly", newYork))},
		{Name: EverySecond, Trigger: Must(trigger.Cron("* * * * * *", newYork))},
		{Name: "cron, on workdays", Trigger: OnWorkdays()},
		{Name: "cron, fortnightly", Trigger: Must(trigger.Cron("0 0 9 * * FRI", newYork, trigger.Every(2, trigger.Week), trigger.StartAt(distant), trigger.EndAt(distant.AddDate(1, 0, 0))))},
		{Name: "cron, Quartz", Trigger: Must(trigger.Cron("0 0 12 ? * 2 2099", newYork, trigger.InDialect(trigger.DialectQuartz)))},
		{Name: "rate, with an end", Trigger: Must(trigger.FixedRate(time.Hour, trigger.StartAt(distant), trigger.EndAt(distant.AddDate(0, 0, 1))))},
		{Name: "rate, delayed", Trigger: Must(trigger.FixedRate(90*time.Minute, trigger.InitialDelay(Century), trigger.OnMisfire(trigger.MisfireSkip)))},
		{Name: "rate, from an instant", Trigger: Must(trigger.FixedRate(1500*time.Millisecond, trigger.StartAt(distant), trigger.OnMisfire(trigger.MisfireAll)))},
		{Name: "delay, from the start", Trigger: Must(trigger.FixedDelay(time.Hour, trigger.FromStart(), trigger.InitialDelay(Century)))},
		{Name: "delay, from an instant", Trigger: Must(trigger.FixedDelay(time.Hour, trigger.StartAt(distant)))},
		{Name: "once, after a delay", Trigger: Must(trigger.After(Century))},
		{Name: "once, with jitter", Trigger: Must(trigger.At(distant.In(time.FixedZone("", 3600)))), Policy: scheduling.Policy{Jitter: time.Hour}},
		{Name: "once, overdue", Trigger: Must(trigger.At(time.Date(2020, 2, 29, 12, 0, 0, 0, time.UTC)))},
		{Name: "custom", Trigger: trigger.Func(func(trigger.Context) (time.Time, bool) { return distant, true })},
		{Name: `custom, 'named' "größe" <&>`, Trigger: named{distant}},

		{Name: RanOnRate, Trigger: Must(trigger.FixedRate(Century))},
		{Name: RanOnDelay, Trigger: Must(trigger.FixedDelay(Century))},
		{Name: Paused, Trigger: everySecond},
		{Name: Rescheduled, Trigger: Must(trigger.FixedRate(time.Hour, trigger.StartAt(distant)))},
		{Name: Manual, Trigger: Must(trigger.At(distant))},
		{Name: Retrying, Trigger: Must(trigger.FixedRate(Century)), Policy: scheduling.Policy{Retries: 1, Backoff: 5 * time.Second}},
		{Name: Claimed, Trigger: Must(trigger.FixedRate(Century))},
		{Name: HandedOver, Trigger: Must(trigger.FixedRate(Century))},
		{Name: Backlog, Trigger: Must(trigger.FixedDelay(Century))},
		{Name: AtStart, Trigger: Must(trigger.Cron("@daily", newYork, trigger.StartAt(distant), trigger.RunAtStart()))},
		{Name: Finished, Trigger: Must(trigger.After(0))},
		{Name: Eventful, Trigger: Must(trigger.FixedRate(200*time.Millisecond, trigger.OnMisfire(trigger.MisfireSkip))), Policy: scheduling.Policy{Timeout: 500 * time.Millisecond}},
	}
}

// TaskNamed gives one of [Tasks] or [BillingTasks].
func TaskNamed(name string) Task {
	tasks := slices.Concat(Tasks(), BillingTasks())
	return tasks[slices.IndexFunc(tasks, func(t Task) bool { return t.Name == name })]
}

// Override is what an operator gave the task Rescheduled.
func Override() trigger.Trigger { return Must(trigger.Cron("CRON_TZ=Asia/Tokyo */2 * * * * *")) }

type named struct{ at time.Time }

func (n named) Next(trigger.Context) (time.Time, bool) { return n.at, true }

func (named) String() string { return `when "the" <moon> is full, größer` }

// Must panics on an error. It is for setting up, where nothing can be done about one.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check panics on an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}
