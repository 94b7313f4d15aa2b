package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file has what becomes of a task when its calendar changes, or its bounds pass.

func TestAChangedCalendarComesInWhileAnotherRunAwaitsARetry(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve()
		f.ok(s.SetCalendar("bank", f.bankOpeningIn(3)))
		f.ok(s.Add(registrar.TriggerTask{
			Name: "job", Trigger: cron("@daily", trigger.OnCalendar("bank", nil), trigger.RunAtStart()),
			Run: fail, Policy: policy{Retries: 1, Backoff: 30 * day},
		}))
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.Equal(scheduling.StateRetrying, s.State) })
		f.ok(s.SetCalendar("bank", f.bankOpeningIn(5)))
		f.ok(s.ReloadCalendars(f.Context()))
		s.await("job", func(a *assert.Assertions, s scheduling.Status) {
			a.WithinDuration(f.midnight(5), s.Next, 0)
			a.Equal(scheduling.StateRetrying, s.State)
		})
	})
}

func TestAnOccurrenceThatAHolidayMovesIntoThePastIsReported(t *testing.T) {
	conform(t, func(f *fleet) {
		calendar := func(off ...string) trigger.Calendar { return must(trigger.NewCalendar(trigger.Days{Off: off})) }
		s := f.start().serve()
		f.ok(s.SetCalendar("bank", calendar()))
		f.ok(s.AddTriggerTask("job", succeed, cron("5 0 0 2 * *", trigger.OnCalendar("bank", nil), trigger.OnDayOff(trigger.RollPreceding))))
		f.sleep(10 * second)
		f.ok(s.SetCalendar("bank", calendar(f.midnight(1).Format(time.DateOnly))))
		f.ok(s.ReloadCalendars(f.Context()))
		status := s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.EqualValues(1, s.Dropped) })
		assert.Equal(f, time.February, status.Next.Month())
		assert.Positive(f, status.Overdue)
	}, virtual)
}

func TestACalendarWithNoWorkdayLeavesARescheduleInForce(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: leapDay()})
		f.ok(s.SetCalendar("bank", f.bankOpeningIn(3)))
		f.ok(s.Reschedule(f.Context(), "job", cron("@daily", trigger.OnCalendar("bank", nil))))
		f.ok(s.SetCalendar("bank", f.bankOpeningIn(100*365)))
		require.ErrorContains(f, s.ReloadCalendars(f.Context()), `calendar "bank" has no workday`)
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.True(s.Rescheduled) })
	})
}

func TestResetBringsBackATaskWhoseRescheduleHasEnded(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: leapDay()})
		f.ok(s.Reschedule(f.Context(), "job", after(0)))
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.Equal(scheduling.StateFinished, s.State) })
		f.ok(s.Reset(f.Context(), "job"))
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.WithinDuration(firstOf(leapDay()), s.Next, 0) })
	})
}

func TestThereIsNoRunAtAStartAfterTheEnd(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: cron("@daily", trigger.EndAt(f.at(-day)), trigger.RunAtStart())}).awaitFinished()
		assert.Empty(f, f.runs())
	})
}
