package admin

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/trigger"
)

const maxValue = 1000

// removableKeys are the keys of a schedule that a reschedule keeps when they are left out,
// and removes when they are given empty.
func removableKeys() []string {
	return []string{tag.Dialect, tag.Calendar, tag.Roll, tag.Offset, tag.Every, tag.StartAt, tag.EndAt}
}

func scheduleOf(d trigger.Description) api.Schedule {
	s := api.Schedule{Kind: tag.KeyOf(d), Words: words.WithoutZone(d.Words(), d.Zone), Value: d.Expression, Misfire: d.Misfire, Keys: removableFields(d)}
	if d.Period > 0 {
		s.Value = words.Duration(d.Period)
	}
	if d.Zone != nil {
		s.Zone = d.Zone.String()
	}
	return s
}

func removableFields(d trigger.Description) map[string]string {
	fields := tag.Fields(d)
	maps.DeleteFunc(fields, func(key, _ string) bool { return !slices.Contains(removableKeys(), key) })
	return fields
}

// newTrigger reads a schedule for the task from the keys of a tag. Moving a task from 02:30
// to 03:30 must not move it to another zone or onto holidays as well, so what is not given
// comes from the schedule of the same kind: the one in force, or else the code's.
func newTrigger(task registrar.ScheduledTask, given map[string]string) (trigger.Trigger, error) {
	fields, err := normalKeys(given)
	if err != nil {
		return nil, err
	}
	old := predecessor(task, fields)
	if _, decided := fields[tag.Calendar]; schedule.Unnamed(old) && !decided {
		return nil, badRequest(`the task's calendar has no name, so a new schedule cannot keep it; name one, or give calendar as "" to go without`)
	}
	keepFields(fields, old)

	t, err := tag.TriggerIn(cmp.Or(old.Zone, time.Local), fields, task.Calendars)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	d := trigger.Describe(t)
	d.FromStart = old.FromStart
	task.Trigger, err = schedule.Remake(d, task.Calendars)
	if err == nil {
		err = errors.Unwrap(task.Validate()) // the task's policy may not go with the new schedule
	}
	if err != nil {
		return nil, badRequest("%v", err)
	}
	return task.Trigger, nil
}

// predecessor gives the schedule from which fields keep what they leave out. A cron expression
// and a rule can stand in for each other, but for what only one of them has or means otherwise.
func predecessor(task registrar.ScheduledTask, fields map[string]string) trigger.Description {
	schedules := []trigger.Description{task.Status.Schedule, task.Status.Declared}
	for _, d := range schedules {
		if fields[tag.KeyOf(d)] != "" {
			return d
		}
	}
	for _, d := range schedules {
		if d.Kind == trigger.KindCron && fields[tag.Cron]+fields[tag.RRule] != "" {
			d.Expression, d.Dialect, d.Every, d.At = "", trigger.DialectSpring, trigger.Interval{}, time.Time{}
			return d
		}
	}
	return trigger.Description{}
}

// normalKeys spells each key as a tag does, and trims the values.
func normalKeys(given map[string]string) (map[string]string, error) {
	fields, keys := map[string]string{}, tag.TriggerKeys()
	for key, text := range given {
		if i := slices.IndexFunc(keys, func(known string) bool { return strings.EqualFold(known, key) }); i >= 0 {
			key = keys[i]
		}
		text = strings.TrimSpace(text)
		if len(text) > maxValue && key != tag.RRule { // a rule has a limit of its own
			return nil, badRequest("%.40s is %d bytes long; the limit is %d", key, len(text), maxValue)
		}
		fields[key] = text
	}
	return fields, nil
}

// keepFields adds to fields what they leave out of old. It does not add the zone, which an
// expression may bring with it.
func keepFields(fields map[string]string, old trigger.Description) {
	was := tag.Fields(old)
	for _, key := range []string{tag.DST, tag.Misfire} {
		fields[key] = cmp.Or(fields[key], was[key])
	}
	if calendar, given := fields[tag.Calendar]; given && calendar == "" {
		delete(was, tag.Roll)
		delete(was, tag.Offset)
	}
	// The start of a rate or delay is spent once it has passed, and an initial delay replaces it.
	if old.Kind != trigger.KindCron && (old.At.Before(time.Now()) || fields[tag.InitialDelay] != "") {
		delete(was, tag.StartAt)
	}
	if tag.BringsStart(fields) {
		delete(was, tag.StartAt)
	}
	for _, key := range removableKeys() {
		if _, given := fields[key]; !given {
			fields[key] = was[key]
		}
	}
}
