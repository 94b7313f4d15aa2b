package registrar

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// SetCalendar names a calendar, for the tag key calendar, for [trigger.OnCalendar] with
// a nil calendar, and for the schedules that a store holds. It may replace one at any
// time; follow that with [ScheduledTaskRegistrar.ReloadCalendars].
func (r *ScheduledTaskRegistrar) SetCalendar(name string, calendar trigger.Calendar) error {
	var err error
	switch v := reflect.ValueOf(calendar); {
	case calendar == nil || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil():
		err = fmt.Errorf("registrar: calendar %q is nil; pass a calendar", name)
	case strings.TrimSpace(name) == "":
		err = errors.New("registrar: SetCalendar was given no name; give it the one that tasks use")
	default:
		r.calendars.slot(name).set.Store(&calendar)
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.misused(err)
}

// Calendar gives the calendar with that name: the one that was set, or else the one
// that a task was last given under it.
func (r *ScheduledTaskRegistrar) Calendar(name string) (trigger.Calendar, bool) {
	if slot, ok := r.calendars.slots.Load(name); ok {
		calendar := slot.(*calendarSlot).current()
		return calendar, calendar != nil
	}
	return nil, false
}

// ReloadCalendars works out again the next time of each task and instance that has a calendar.
// Call it when a calendar has changed, as the post-processor's Reload does. Without it
// the change shows from each task's next run on.
func (r *ScheduledTaskRegistrar) ReloadCalendars(ctx context.Context) error {
	var errs []error
	for _, v := range r.views() {
		controller, ok := v.future.(scheduling.Controller)
		if !ok || v.disabled || v.cancelled || v.ended() {
			continue
		}
		// An update with a custom trigger would undo a Reschedule.
		status := v.status()
		if v.task.Instances == nil && (status.Schedule.Roll == "" || status.Declared.Kind == trigger.KindCustom) {
			continue
		}
		inForce := v.task.Trigger
		if remade, err := schedule.Remake(status.Schedule, r.Calendar); err == nil && status.Rescheduled {
			inForce = remade
		}
		if err := r.calendars.check(v.task.Name, inForce); err != nil {
			errs = append(errs, err)
			continue
		}
		r.mu.Lock()
		task := r.bind(v.entry, v.entry.task)
		r.mu.Unlock()
		if err := controller.Update(ctx, task); !errors.Is(err, scheduling.ErrEnded) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
