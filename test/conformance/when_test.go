package conformance

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A bank is a calendar that is closed before a date. As a function it cannot be compared.
type bank func() (opens time.Time)

func (b bank) IsWorkday(t time.Time) bool { return !t.Before(b()) }

// ConfigureTasks names the calendar.
func (b bank) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	return r.SetCalendar("bank", b)
}

// midnight is the start of a day, counted from that on which the case began.
func (f *fleet) midnight(days int) time.Time { return f.began.UTC().Truncate(day).AddDate(0, 0, days) }

func (f *fleet) bankOpeningIn(days int) bank { return func() time.Time { return f.midnight(days) } }

type ledger struct {
	_ scheduling.Scheduled `method:"Close" name:"job" cron:"${cron:@daily}" zone:"UTC" calendar:"${calendar:bank}"`
}

func (*ledger) Close() {}

func (f *fleet) awaitListedNext(pp *postprocessor.PostProcessor, next time.Time) {
	f.Helper()
	f.awaitListed(pp, "job", func(a *assert.Assertions, t registrar.ScheduledTask) { a.WithinDuration(next, t.Status.Next, 0) })
}

func TestAMovedOccurrenceRunsOnceAtItsMovedTime(t *testing.T) {
	conform(t, func(f *fleet) {
		// The occurrences of the 2nd and the 3rd join that of the 4th.
		moved := task{Trigger: cron("@daily", trigger.OnCalendar("bank", f.bankOpeningIn(3)), trigger.OnDayOff(trigger.RollFollowing))}
		j := f.start().schedule(moved).skipTo(3*day-second, moved)
		j.awaitNext(f.at(4 * day))
		assert.Equal(f, []time.Duration{3 * day}, f.logical())
		assert.Zero(f, j.Status().Dropped)
	}, virtual)
}

func TestAReloadBringsInAChangedCalendar(t *testing.T) {
	conformEach(t, map[string]bool{"declared": false, "rescheduled": true}, func(f *fleet, rescheduled bool) {
		var days atomic.Int32
		days.Store(3)
		pp := f.start().application(nil, &ledger{}, bank(func() time.Time { return f.midnight(int(days.Load())) }))
		var clock time.Duration
		if rescheduled {
			clock = 9 * hour
			f.ok(pp.Registrar().Reschedule(f.Context(), "job", cron("0 0 9 * * *", trigger.OnCalendar("bank", nil))))
		}
		f.awaitListedNext(pp, f.midnight(3).Add(clock))
		for _, opens := range []int{5, 2} {
			days.Store(int32(opens))
			f.ok(pp.Reload(f.Context()))
			f.awaitListedNext(pp, f.midnight(opens).Add(clock))
		}
		assert.Empty(f, f.runs())
	})
}

func TestADeployBringsInAChangedCalendar(t *testing.T) {
	conformEach(t, map[string]bool{"after the old": false, "beside the old": true}, func(f *fleet, rolling bool) {
		old := f.start()
		pp := old.application(nil, &ledger{}, f.bankOpeningIn(3))
		f.awaitListedNext(pp, f.midnight(3))
		if !rolling {
			f.ok(pp.Destroy(f.Context()))
			old.exit()
		}
		f.awaitListedNext(f.start().application(nil, &ledger{}, f.bankOpeningIn(5)), f.midnight(5))
	}, shared)
}

func TestAnotherReplicaFollowsARescheduleWithEveryKey(t *testing.T) {
	conform(t, func(f *fleet) {
		start := func() *postprocessor.PostProcessor {
			return f.start().application(properties{"cron": onLeapDay, "calendar": ""}, &ledger{}, f.bankOpeningIn(5))
		}
		first, second := start(), start()
		wanted := cron("0 0 9 ? * 1-7 *", trigger.InDialect(trigger.DialectQuartz), trigger.Every(2, trigger.Day),
			trigger.OnCalendar("bank", nil), trigger.OnDayOff(trigger.RollFollowing), trigger.Offset(2),
			trigger.StartAt(f.midnight(0)), trigger.EndAt(time.Date(9999, 12, 31, 23, 59, 59, 999999999, time.UTC)))
		f.ok(first.Registrar().Reschedule(f.Context(), "job", wanted))
		for _, pp := range []*postprocessor.PostProcessor{first, second, start()} {
			f.awaitListed(pp, "job", func(a *assert.Assertions, t registrar.ScheduledTask) {
				a.Equal(trigger.Describe(wanted).String(), t.Status.Schedule.String())
				a.WithinDuration(f.midnight(7).Add(9*hour), t.Status.Next, 0)
			})
		}
	}, shared)
}

func TestOnlyAStoreNeedsACalendarsName(t *testing.T) {
	conform(t, func(f *fleet) {
		r, unnamed := f.start(), cron("@daily", trigger.OnCalendar("", f.bankOpeningIn(3)))
		_, scheduled := r.Schedule(r.define(task{Name: "other", Trigger: unnamed}))
		rescheduled := r.schedule(task{Trigger: leapDay()}).controller().Reschedule(f.Context(), unnamed)
		for _, err := range []error{scheduled, rescheduled} {
			if f.Shared {
				require.ErrorContains(f, err, "name")
			} else {
				require.NoError(f, err)
			}
		}
	})
}

func TestACalendarThatCannotBeFollowedIsRefused(t *testing.T) {
	conformEach(t, map[string]trigger.Calendar{
		"only a name": nil,
		"no workday":  bank(func() time.Time { return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) }),
	}, func(f *fleet, calendar trigger.Calendar) {
		r, bad := f.start(), cron("@daily", trigger.OnCalendar("bank", calendar))
		_, err := r.Schedule(r.define(task{Name: "other", Trigger: bad}))
		require.ErrorContains(f, err, `calendar "bank"`)
		require.ErrorContains(f, r.schedule(task{Trigger: leapDay()}).controller().Reschedule(f.Context(), bad), `calendar "bank"`)
	})
}

func TestACalendarThatRunsOutIsReportedAndAskedAgain(t *testing.T) {
	conform(t, func(f *fleet) {
		var years atomic.Int32
		calendar := bank(func() time.Time { return f.midnight(-1).AddDate(int(years.Load()), 0, 0) })
		j := f.start().schedule(task{Trigger: cron(everySecond, trigger.OnCalendar("bank", calendar))})
		f.awaitRuns(1)
		years.Store(100)
		f.eventually(func(a *assert.Assertions) { a.NotEmpty(f.failures()) })
		require.ErrorContains(f, f.failures()[0], `calendar "bank" has no workday`)
		assert.NotContains(f, f.failures()[0].Error(), "goroutine", "it needs no stack")
		assert.False(f, j.isDone())
		years.Store(0)
		f.awaitRunsWhere(1, scheduledAfter(time.Now()))
	})
}

func TestBoundsBeginAndEndATask(t *testing.T) {
	conformEach(t, map[string]func(...trigger.Option) trigger.Trigger{
		"cron": func(opts ...trigger.Option) trigger.Trigger { return cron(everySecond, opts...) },
		"rate": func(opts ...trigger.Option) trigger.Trigger { return rate(second, opts...) },
	}, func(f *fleet, bounded func(...trigger.Option) trigger.Trigger) {
		r := f.start()
		start := time.Now().Truncate(second).Add(5 * second)
		end := start.Add(2 * second)
		once := task{Trigger: bounded(misfireAll, trigger.StartAt(start), trigger.EndAt(end))}
		r.schedule(once).awaitFinished()
		r.exit()
		f.start().schedule(once).awaitFinished()

		// On a busy machine the task may be scheduled late, so only the end is exact.
		runs := f.runs()
		require.NotEmpty(f, runs)
		f.assertGrid(runs, second)
		f.assertAt(start, runs[0].Scheduled, "the first run")
		assert.WithinDuration(f, end, runs[len(runs)-1].Scheduled, 0)
	})
}

func TestAChangeToAnEndThatHasPassedEndsARateOrDelay(t *testing.T) {
	conformEach(t, map[string]func(time.Duration, ...trigger.Option) trigger.Trigger{"rate": rate, "delay": delay},
		func(f *fleet, periodic func(time.Duration, ...trigger.Option) trigger.Trigger) {
			j := f.start().schedule(task{Trigger: periodic(hour)})
			j.awaitEnded(1)
			j.update(task{Trigger: periodic(hour, trigger.EndAt(f.at(30*minute)))})
			j.awaitFinished()
			assert.Len(f, f.runs(), 1)
		})
}

func TestARunAtTheStartLeavesTheScheduleAlone(t *testing.T) {
	conform(t, func(f *fleet) {
		eager := task{Trigger: cron(onLeapDay, trigger.RunAtStart())}
		j := f.start().schedule(eager)
		j.awaitEnded(1)
		j.awaitNext(firstOf(leapDay()))
		j.update(eager)
		j.reschedule(f.hourlyFrom(hour, trigger.RunAtStart()))
		j.awaitNext(f.at(hour))
		f.linger()
		assert.Len(f, f.runs(), 1, "a change is no start")
	})
}

func TestAnUpdateThatAddsARunAtTheStartIsNoStart(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: leapDay()})
		j.update(task{Trigger: f.hourlyFrom(hour, trigger.RunAtStart())})
		j.awaitNext(f.at(hour))
		f.linger()
		assert.Empty(f, f.runs())
	})
}

func TestARollingRestartMakesOneRunAtTheStart(t *testing.T) {
	conform(t, func(f *fleet) {
		eager := task{Trigger: cron(onLeapDay, trigger.RunAtStart())}
		jobs := []*job{f.start().schedule(eager), f.start().schedule(eager)}
		jobs[0].awaitEnded(1)
		for i, j := range slices.Clone(jobs) {
			j.replica.exit()
			jobs[i] = f.start().schedule(eager)
		}
		f.linger()
		require.Len(f, f.runs(), 1)

		if f.Virtual {
			jobs[0].replica.exit()
			jobs[1].skipTo(11*minute, eager).awaitEnded(2)
		}
	}, shared)
}
