package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Kind is the family of a trigger.
type Kind string

// The kinds of trigger. A rule is scheduled as a cron expression is, so it has [KindCron], and [DialectRRule].
const (
	KindCron       Kind = "cron"
	KindFixedRate  Kind = "fixedRate"
	KindFixedDelay Kind = "fixedDelay"
	KindOneTime    Kind = "oneTime"
	KindAfterTask  Kind = "after"
	KindCustom     Kind = "custom"
)

// A Description is a trigger as data, to show, compare or store. Fields that do
// not apply to its kind are zero.
type Description struct {
	Kind Kind
	// Expression is the cron expression without a zone prefix, a rule in its normal form with its
	// RDATE and EXDATE lines, the name given to [AfterTask], or what a custom trigger's String method returns.
	Expression   string
	Zone         *time.Location
	FollowClock  bool
	Period       time.Duration
	InitialDelay time.Duration
	// At is the instant given to [At] or [StartAt], or a rule's DTSTART.
	At        time.Time
	Misfire   Misfire
	FromStart bool

	Dialect Dialect
	// Calendar is the name given to [OnCalendar], which may be empty.
	Calendar string
	// Roll is set exactly when there is a calendar, named or not.
	Roll       Roll
	Offset     int
	Every      Interval
	EndAt      time.Time
	RunAtStart bool
}

// Describe tells what t is. A trigger from elsewhere is [KindCustom].
func Describe(t Trigger) (d Description) {
	// Schedulers describe a trigger at each firing, so d is filled in place and never copied.
	switch t := t.(type) {
	case *cron:
		t.describe(&d)
	case *refinedCron:
		t.describe(&d)
		t.settings.describe(&d)
	case *rule:
		t.describe(&d)
		t.settings.describe(&d)
	case *fixedRate:
		d.Kind, d.Misfire = KindFixedRate, t.misfire.policy()
		(*periodic)(t).describe(&d)
	case *fixedDelay:
		d.Kind = KindFixedDelay
		(*periodic)(t).describe(&d)
	case after:
		d.Kind, d.InitialDelay = KindOneTime, time.Duration(t)
	case at:
		d.Kind, d.At = KindOneTime, time.Time(t)
	case afterTask:
		d.Kind, d.Expression = KindAfterTask, string(t)
	case fmt.Stringer:
		// Sprint survives a String method that panics.
		d.Kind, d.Expression = KindCustom, fmt.Sprint(t)
	default:
		d.Kind = KindCustom
	}
	return d
}

func (t *cron) describe(d *Description) {
	d.Kind, d.Expression, d.Zone = KindCron, t.schedule.String(), t.schedule.Location()
	d.FollowClock, d.Misfire = t.schedule.FollowsClock(), t.misfire.policy()
}

// describe adds the options to the description of a cron expression or a rule.
func (s *settings) describe(d *Description) {
	d.Dialect, d.Calendar, d.Roll, d.Offset, d.Every = s.dialect, s.calendarName, s.roll, s.offset, s.every
	d.At, d.EndAt, d.RunAtStart = s.startAt, s.endAt, s.given&optRunAtStart != 0
}

func (p *periodic) describe(d *Description) {
	d.Period, d.InitialDelay, d.FromStart, d.RunAtStart = p.period, p.initialDelay, p.fromStart, p.runAtStart
	if p.bounds != nil {
		d.At = p.bounds.start
		if p.bounds.end != nil {
			d.EndAt = *p.bounds.end
		}
	}
}

// IsRule reports whether d describes an [RRule].
func (d Description) IsRule() bool { return d.Kind == KindCron && d.Dialect == DialectRRule }

// Trigger makes the trigger that d describes. A custom one cannot be remade, and one
// with a calendar needs [Description.TriggerWith].
func (d Description) Trigger() (Trigger, error) { return d.TriggerWith(nil) }

// TriggerWith is Trigger for a description that may name a calendar. The registrar's
// Calendar method is such a lookup.
func (d Description) TriggerWith(calendars func(name string) (Calendar, bool)) (Trigger, error) {
	calendar, err := d.findCalendar(calendars)
	if err != nil {
		return nil, fmt.Errorf("trigger: %w", err)
	}
	var opts []Option
	add := func(set bool, opt Option) {
		if set {
			opts = append(opts, opt)
		}
	}
	add(d.Zone != nil, In(d.Zone))
	add(d.FollowClock, FollowClock())
	add(d.InitialDelay != 0, InitialDelay(d.InitialDelay))
	add(!d.At.IsZero(), StartAt(d.At))
	add(d.Misfire != "", OnMisfire(d.Misfire))
	add(d.FromStart, FromStart())
	add(d.Dialect != DialectSpring && !d.IsRule(), InDialect(d.Dialect))
	add(d.hasCalendar(), OnCalendar(d.Calendar, calendar))
	add(d.Roll != "", OnDayOff(d.Roll))
	add(d.Offset != 0, Offset(d.Offset))
	add(d.Every != Interval{}, Every(d.Every.Count, d.Every.Unit))
	add(!d.EndAt.IsZero(), EndAt(d.EndAt))
	add(d.RunAtStart, RunAtStart())

	switch d.Kind {
	case KindCron:
		if d.IsRule() {
			return RRule(d.Expression, opts...)
		}
		return Cron(d.Expression, opts...)
	case KindFixedRate:
		return FixedRate(d.Period, opts...)
	case KindFixedDelay:
		return FixedDelay(d.Period, opts...)
	case KindAfterTask:
		return AfterTask(d.Expression)
	case KindOneTime:
		if _, _, err := collect(opts, optInitialDelay|optStartAt, MisfireOnce); err != nil {
			return nil, fmt.Errorf("trigger: one run: %w", err)
		}
		if d.At.IsZero() {
			return After(d.InitialDelay)
		}
		return At(d.At)
	default:
		return nil, fmt.Errorf("trigger: kind %q cannot be made from a description; use cron, fixedRate, fixedDelay or oneTime", d.Kind)
	}
}

func (d *Description) hasCalendar() bool { return d.Calendar != "" || d.Roll != "" }

func (d *Description) findCalendar(calendars func(string) (Calendar, bool)) (calendar Calendar, err error) {
	switch {
	case !d.hasCalendar():
	case calendars == nil && d.Calendar == "":
		err = errors.New("a calendar without a name cannot be found again; give OnCalendar a name")
	case calendars == nil:
		err = fmt.Errorf("a description has only the name of calendar %q; use TriggerWith", d.Calendar)
	default:
		var found bool
		calendar, found = calendars(d.Calendar)
		if !found {
			err = fmt.Errorf("there is no calendar %q; provide a trigger.Calendar under that dig.Name, or name it on the registrar", d.Calendar)
		}
	}
	return calendar, err
}

// String gives the schedule in one line, leaving out what is at its default.
func (d Description) String() string {
	var text string
	add := func(set bool, part string) {
		if set {
			text += part
		}
	}
	instant := d.At.UTC().Format(time.RFC3339Nano)
	switch d.Kind {
	case KindCron:
		text = "cron " + d.Expression
		if d.IsRule() {
			text = "rrule " + strings.ReplaceAll(d.Expression, "\n", " ")
		}
		add(d.Zone != nil && d.Zone != time.Local, " in "+d.Zone.String())
		add(d.Dialect != DialectSpring && !d.IsRule(), ", dialect "+string(d.Dialect))
		add(d.FollowClock, ", dst clock")
		add(d.Every != Interval{}, ", every "+d.Every.String())
		add(d.hasCalendar(), ", calendar "+cmp.Or(d.Calendar, "without a name"))
		add(d.Roll != "" && d.Roll != RollSkip, ", roll "+string(d.Roll))
		add(d.Offset != 0, ", offset "+strconv.Itoa(d.Offset))
		add(!d.At.IsZero(), ", from "+instant)
		add(d.Misfire != "" && d.Misfire != MisfireSkip, ", misfire "+string(d.Misfire))
	case KindFixedRate, KindFixedDelay:
		text = string(d.Kind) + " " + d.Period.String()
		add(d.FromStart, " from the start of a run")
		add(d.InitialDelay != 0, ", first after "+d.InitialDelay.String())
		add(!d.At.IsZero(), ", first at "+instant)
		add(d.Misfire != "" && d.Misfire != MisfireOnce, ", misfire "+string(d.Misfire))
	case KindAfterTask:
		text = "after " + d.Expression
	case KindOneTime:
		add(d.At.IsZero(), "once after "+d.InitialDelay.String())
		add(!d.At.IsZero(), "once at "+instant)
	default:
		text = cmp.Or(d.Expression, string(d.Kind))
	}
	if !d.EndAt.IsZero() {
		text += ", until " + d.EndAt.UTC().Format(time.RFC3339Nano)
	}
	add(d.RunAtStart, ", run at start")
	return text
}
