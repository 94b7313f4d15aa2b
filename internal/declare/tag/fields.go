package tag

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/instant"
	"github.com/springtime/springtime/internal/times/rrule"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/trigger"
)

// maxField bounds a value that comes from a form or a flag. A rule has a limit of its own.
const maxField = 4096

// TriggerKeys lists the keys that Trigger takes.
func TriggerKeys() []string {
	return []string{
		Cron, RRule, FixedRate, FixedDelay, InitialDelay, Zone, DST, Misfire, TimeUnit,
		Dialect, Calendar, Roll, Offset, Every, StartAt, EndAt, RunAtStart,
	}
}

// Trigger builds a recurring trigger from the keys of a tag, in any letter case.
// An empty value counts as none, and placeholders are not filled. The error has a line
// for each mistake.
func Trigger(fields map[string]string, calendars schedule.Calendars) (trigger.Trigger, error) {
	return TriggerIn(time.Local, fields, calendars)
}

// TriggerIn is Trigger with another zone for a schedule that names none.
func TriggerIn(zone *time.Location, fields map[string]string, calendars schedule.Calendars) (trigger.Trigger, error) {
	values, err := valuesOf(fields)
	if err != nil {
		return nil, err
	}
	spec, problems := values.build(zone)
	errs := make([]error, len(problems))
	for i, p := range problems {
		errs[i] = p
	}
	switch {
	case len(errs) > 0:
		return nil, errors.Join(errs...)
	case spec.Disabled:
		return nil, errors.New(`a live task cannot be disabled with "-"; pause it`)
	}
	t, err := schedule.Bind(spec.Trigger, calendars)
	if err != nil {
		return nil, err
	}
	return t, schedule.Check(t, time.Now())
}

func valuesOf(fields map[string]string) (Values, error) {
	keys, values, schedules := TriggerKeys(), Values{}, 0
	for _, given := range slices.Sorted(maps.Keys(fields)) {
		text := strings.TrimSpace(fields[given])
		i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, given) })
		switch {
		case i < 0:
			return nil, fmt.Errorf("schedule key %.40q is unknown; use %s", given, strings.Join(keys, ", "))
		case len(text) > maxField && keys[i] != RRule:
			return nil, fmt.Errorf("%s is %d bytes long; the limit is %d", keys[i], len(text), maxField)
		case text == "":
			continue
		case slices.Contains(scheduleKeys(), keys[i]):
			schedules++
		}
		values[keys[i]] = Value{Text: text}
	}
	if schedules != 1 {
		return nil, fmt.Errorf("%d schedules are given; give one of cron, rrule, fixedRate and fixedDelay", schedules)
	}
	return values, nil
}

// KeyOf gives the key under which a tag has the schedule d, or else the name of its kind.
func KeyOf(d trigger.Description) string {
	if d.IsRule() {
		return RRule
	}
	return string(d.Kind)
}

// BringsStart reports whether fields have a rule with a DTSTART, which takes the place of startAt.
func BringsStart(fields map[string]string) bool {
	r, err := rrule.Parse(fields[RRule])
	return err == nil && r.HasStart()
}

// Fields is the inverse of Trigger, but for FromStart, which has no key. It leaves
// out what is zero, and the local zone. It is empty for a one-time or custom trigger.
func Fields(d trigger.Description) map[string]string {
	fields := map[string]string{}
	set := func(given bool, key, text string) {
		if given && text != "" {
			fields[key] = text
		}
	}
	switch d.Kind {
	case trigger.KindCron:
		fields[KeyOf(d)] = d.Expression
	case trigger.KindFixedRate, trigger.KindFixedDelay:
		fields[string(d.Kind)] = words.Duration(d.Period)
	default:
		return fields
	}
	zone := cmp.Or(d.Zone, time.Local)
	set(zone != time.Local, Zone, zone.String())
	set(d.InitialDelay != 0, InitialDelay, words.Duration(d.InitialDelay))
	set(d.FollowClock, DST, "clock")
	set(true, Misfire, string(d.Misfire))
	set(!d.IsRule(), Dialect, string(d.Dialect))
	set(true, Calendar, d.Calendar)
	set(true, Roll, string(d.Roll))
	set(d.Offset != 0, Offset, strconv.Itoa(d.Offset))
	set(true, Every, d.Every.String())
	start := instant.Format(d.At, zone, false)
	if d.IsRule() {
		start = instant.FormatWall(d.At, zone) // which gives the rule its time of day
	}
	set(!d.At.IsZero() && !BringsStart(fields), StartAt, start)
	set(!d.EndAt.IsZero(), EndAt, instant.Format(d.EndAt, zone, true))
	set(d.RunAtStart, RunAtStart, "true")
	return fields
}
