package admin

import (
	"iter"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const maxComing = 40

func addComing(row *api.Status, task registrar.ScheduledTask, now time.Time, window time.Duration) {
	for at := range forecast(&task, now) {
		if at.Sub(now) > window {
			return
		}
		row.MoreComing = len(row.Coming) == maxComing
		if row.MoreComing {
			return
		}
		row.Coming = append(row.Coming, api.At(at))
	}
}

// nextTimes gives the first few of a forecast.
func nextTimes(task *registrar.ScheduledTask, now time.Time) (times []api.Time) {
	for at := range forecast(task, now) {
		times = append(times, api.At(at))
		if len(times) == previewRuns {
			break
		}
	}
	return times
}

// forecast gives the times at which a task is expected to run. Only Status.Next is
// certain; the rest comes from a copy of the trigger, and so never from a custom
// one, which may have state.
func forecast(task *registrar.ScheduledTask, now time.Time) iter.Seq[time.Time] {
	s := &task.Status
	return func(yield func(time.Time) bool) {
		if !s.Next.IsZero() && !yield(s.Next) {
			return
		}
		d, anchor, from := s.Schedule, s.Next, now
		if s.Next.After(now) {
			from = s.Next
		}
		switch {
		case !scheduled(s.State) || d.Kind == trigger.KindOneTime || d.Kind == trigger.KindCustom || d.Kind == trigger.KindAfterTask:
			return
		case d.Kind != trigger.KindFixedRate:
			anchor = from
		case anchor.IsZero() || s.State == scheduling.StateRetrying || s.State == scheduling.StateSnoozed:
			// Only a scheduled attempt tells where the grid is.
			anchor = s.Last.Scheduled
			if anchor.IsZero() || s.Last.Manual {
				return
			}
		}
		if d.Kind == trigger.KindFixedDelay && !d.FromStart {
			d.Period = max(d.Period, d.Period+s.Last.Duration) // the sum may overflow
		}
		d.Misfire = "" // a backlog is not drawn
		if t, err := remake(task, d); err == nil {
			occurrences(t, anchor, from)(yield)
		}
	}
}

// remake makes a copy of one of the task's triggers. A calendar without a name can only be
// that of the declared one.
func remake(task *registrar.ScheduledTask, d trigger.Description) (trigger.Trigger, error) {
	if !schedule.Unnamed(d) {
		return schedule.Remake(d, task.Calendars)
	}
	calendar := schedule.CalendarOf(task.Trigger)
	return schedule.Remake(d, func(string) (trigger.Calendar, bool) { return calendar, calendar != nil })
}

// occurrences gives the times of t that follow from, if last was one of them and
// runs take no time. They end where a calendar has no more workdays.
func occurrences(t trigger.Trigger, last, from time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for {
			next, ok, _ := schedule.Next(t, trigger.Context{Now: from, LastScheduled: last, LastStart: from, LastCompletion: from})
			if !ok || !yield(next) {
				return
			}
			last, from = next, next
		}
	}
}
