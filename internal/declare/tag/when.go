package tag

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/instant"
	"github.com/springtime/springtime/internal/times/rrule"
	"github.com/springtime/springtime/internal/times/zone"
	"github.com/springtime/springtime/trigger"
)

// This file reads the keys that say when a task runs.

const (
	maxOffset = 366
	maxEvery  = 1000
)

var interval = regexp.MustCompile(`^(?:(\d*) ?(days?|d|weeks?|w|months?|mo)|p(\d+)([dwm]))$`)

// Dialects lists the values of the key dialect.
func Dialects() []string { return []string{"spring", "quartz", "robfig"} }

// ParseDialect reads one of Dialects. Empty text is the default.
func ParseDialect(text string) (trigger.Dialect, error) {
	switch name := strings.ToLower(strings.TrimSpace(text)); {
	case name == "" || name == "spring":
		return trigger.DialectSpring, nil
	case slices.Contains(Dialects(), name):
		return trigger.Dialect(name), nil
	}
	return trigger.DialectSpring, errors.New("not a dialect; use spring, quartz or robfig")
}

func (b *builder) schedule() {
	s := &b.spec
	text, ok := b.text(s.kind)
	faults := len(b.problems)
	dialect := b.readDialect(text)
	readable := len(b.problems) == faults
	b.readOptions(dialect)
	faults = len(b.problems)
	b.settleZone(dialect, text)
	b.readBounds()
	b.readCalendar()
	b.readEvery()
	// Without one of these values the trigger would be another, which must not be shown.
	complete := len(b.problems) == faults && !slices.ContainsFunc([]string{Dialect, Calendar, Roll, Offset, Every, StartAt, EndAt},
		func(key string) bool { return b.values[key].Unknown })
	s.Disabled = text == "-"
	if !ok || s.Disabled || !readable {
		return
	}
	if s.kind == After {
		s.Trigger, _ = trigger.AfterTask(text) // which refuses only an empty name
		return
	}
	switch s.kind {
	case Cron:
		s.text = text
	case RRule:
		s.text, ok = b.ruleText(text)
	default:
		s.period, ok = b.duration(s.kind)
	}
	if !ok {
		return
	}
	t, err := s.trigger()
	switch {
	case errors.Is(err, rrule.ErrNoStart):
		b.fail(s.kind, fmt.Errorf("%w, or the key startAt", errors.Unwrap(err)))
	case err != nil:
		b.fail(s.kind, errors.Unwrap(err))
	case complete:
		s.Trigger = t
	}
}

func (s *Spec) trigger() (trigger.Trigger, error) {
	switch s.kind {
	case Cron:
		return trigger.Cron(s.text, s.options...)
	case RRule:
		return trigger.RRule(s.text, s.options...)
	case FixedRate:
		return trigger.FixedRate(s.period, s.options...)
	case FixedDelay:
		return trigger.FixedDelay(s.period, s.options...)
	default:
		return trigger.After(s.period)
	}
}

// add keeps an option, unless chooseKind has found fault with its key.
func (b *builder) add(key string, option trigger.Option) {
	if applies(key, b.spec.kind) {
		b.spec.options = append(b.spec.options, option)
	}
}

// readDialect supposes, of a dialect that is unknown, that it is one which takes expr.
func (b *builder) readDialect(expr string) trigger.Dialect {
	if b.values[Dialect].Unknown {
		for _, dialect := range []trigger.Dialect{trigger.DialectSpring, trigger.DialectQuartz, trigger.DialectRobfig} {
			if _, err := cronexpr.Dialect(dialect).Parse(expr, nil, false); err == nil {
				return dialect
			}
		}
	}
	dialect, _ := ParseDialect(b.choice(Dialect, Dialects()...))
	return dialect
}

func (b *builder) readOptions(dialect trigger.Dialect) {
	b.add(Dialect, trigger.InDialect(dialect))
	if name, ok := b.text(Zone); ok {
		var err error
		b.zone, err = zone.Parse(name)
		if err != nil {
			// The problem names the key and the value itself.
			b.fail(Zone, errors.New(strings.Replace(err.Error(), fmt.Sprintf("zone %q ", name), "it ", 1)))
		}
	}
	if b.choice(DST, "clock", "default") == "clock" {
		b.add(DST, trigger.FollowClock())
	}
	if policy := b.choice(Misfire, "skip", "once", "all"); policy != "" {
		b.add(Misfire, trigger.OnMisfire(trigger.Misfire(policy)))
	}
	if b.spec.kind != InitialDelay {
		if delay, ok := b.duration(InitialDelay); ok {
			b.add(InitialDelay, trigger.InitialDelay(delay))
		}
	}
	if text, ok := b.text(RunAtStart); ok {
		if on, err := Switch(text); err != nil {
			b.fail(RunAtStart, err)
		} else if on {
			b.add(RunAtStart, trigger.RunAtStart())
		}
	}
}

// Switch reads true or false in any of Spring's spellings.
func Switch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "on", "yes", "1":
		return true, nil
	case "false", "off", "no", "0":
		return false, nil
	}
	return false, errors.New("not a switch; use true or false")
}

// settleZone decides the zone of the schedule, and so of startAt and endAt: that of the key,
// or else the one that the text brings with it, or else the default.
func (b *builder) settleZone(dialect trigger.Dialect, text string) {
	switch {
	case b.zone != nil:
	case b.spec.kind == Cron:
		if s, err := cronexpr.Dialect(dialect).Parse(text, nil, false); err == nil && s.Location() != time.Local {
			b.zone = s.Location()
		}
	case b.spec.kind == RRule:
		if r, err := rrule.Parse(text); err == nil {
			b.zone = r.Zone()
		}
	}
	b.zone = cmp.Or(b.zone, b.defaultZone)
	if b.spec.kind == RRule || b.spec.kind == Cron && (b.zone != time.Local || b.given(Zone)) {
		b.add(Zone, trigger.In(b.zone))
	}
}

// ruleText gives the text for trigger.RRule, and false if there is no more to check. Whether a
// rule ever occurs depends on its start, so with one that cannot be read only its form is checked.
func (b *builder) ruleText(text string) (string, bool) {
	r, err := rrule.Parse(text)
	if err != nil {
		b.fail(RRule, err)
		return "", false
	}
	if b.given(StartAt) && !b.starts {
		return "", false
	}
	// The instant of a startAt that the clock skips has another time of day, which the rule would then keep.
	start, _ := b.text(StartAt)
	if written, skipped := instant.Skipped(start, b.zone); skipped && !r.HasStart() {
		return r.WithStart(written), true
	}
	return text, true
}

func (b *builder) readBounds() {
	read := func(key string) (first, last time.Time, ok bool) {
		text, ok := b.text(key)
		if !ok {
			return first, last, false
		}
		first, last, err := instant.Parse(text, b.zone)
		if err == nil && first.Year() < 1900 {
			err = errors.New("it is before the year 1900; correct it, or remove it")
		}
		if err != nil {
			b.fail(key, err)
		}
		return first, last, err == nil
	}
	start, _, starts := read(StartAt)
	if _, delayed := b.text(InitialDelay); starts && delayed && applies(StartAt, b.spec.kind) && !onWallClock(b.spec.kind) {
		b.fail(StartAt, errors.New("initialDelay sets the first run too; keep one"))
	} else if starts {
		b.starts = true
		b.add(StartAt, trigger.StartAt(start))
	}
	if _, end, ends := read(EndAt); ends && starts && end.Before(start) {
		b.fail(EndAt, fmt.Errorf("it is before startAt %q; correct one", b.values[StartAt].Text))
	} else if ends {
		b.add(EndAt, trigger.EndAt(end))
	}
}

// readCalendar gives the calendar by name alone. The registrar finds it.
func (b *builder) readCalendar() {
	name, named := b.text(Calendar)
	if named {
		b.add(Calendar, trigger.OnCalendar(name, nil))
	}
	counted := func(key string, option trigger.Option) {
		if named {
			b.add(key, option)
		} else if onWallClock(b.spec.kind) && !b.given(Calendar) {
			b.fail(key, errors.New("it needs a calendar to tell the workdays; add calendar, or remove it"))
		}
	}
	if roll := b.choice(Roll, "skip", "following", "preceding", "modifiedFollowing"); roll != "" {
		counted(Roll, trigger.OnDayOff(trigger.Roll(roll)))
	}
	if text, ok := b.text(Offset); ok {
		if n, err := strconv.Atoi(text); err != nil || n < -maxOffset || n > maxOffset {
			b.fail(Offset, fmt.Errorf("not a count of workdays; use a whole number from -%d to %[1]d", maxOffset))
		} else {
			counted(Offset, trigger.Offset(n))
		}
	}
}

func (b *builder) readEvery() {
	text, ok := b.text(Every)
	if !ok || !applies(Every, b.spec.kind) {
		return
	}
	m := interval.FindStringSubmatch(strings.Join(strings.Fields(strings.ToLower(text)), " "))
	if m == nil {
		b.fail(Every, errors.New("not an interval; write a count of days, weeks or months, as in 2 weeks, or use fixedRate for hours and minutes"))
		return
	}
	unit := map[byte]trigger.Unit{'d': trigger.Day, 'w': trigger.Week, 'm': trigger.Month}[(m[2] + m[4])[0]]
	switch count, err := strconv.Atoi(cmp.Or(m[1], m[3], "1")); {
	case err != nil || count < 1 || count > maxEvery:
		b.fail(Every, fmt.Errorf("the count is outside 1-%d; correct it", maxEvery))
	case !b.given(StartAt):
		b.fail(Every, errors.New("it needs a date to count from; add startAt"))
	case b.starts:
		b.add(Every, trigger.Every(count, unit))
	}
}
