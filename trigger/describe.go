package trigger

import (
	"cmp"
	"fmt"
	"time"
)

// Kind is the family of a trigger.
type Kind string

// The kinds of trigger.
const (
	KindCron       Kind = "cron"
	KindFixedRate  Kind = "fixedRate"
	KindFixedDelay Kind = "fixedDelay"
	KindOneTime    Kind = "oneTime"
	KindCustom     Kind = "custom"
)

// A Description is a trigger as data, to show, compare or store. Fields that do
// not apply to its kind are zero.
type Description struct {
	Kind Kind
	// Expression is the cron expression without a zone prefix, or what a custom
	// trigger's String method returns.
	Expression   string
	Zone         *time.Location
	FollowClock  bool
	Period       time.Duration
	InitialDelay time.Duration
	// At is the instant given to [At] or [StartAt].
	At        time.Time
	Misfire   Misfire
	FromStart bool
}

// Describe tells what t is. A trigger from elsewhere is [KindCustom].
func Describe(t Trigger) Description {
	switch t := t.(type) {
	case *cron:
		return Description{
			Kind: KindCron, Expression: t.schedule.String(), Zone: t.schedule.Location(),
			FollowClock: t.schedule.FollowsClock(), Misfire: t.misfire.policy(),
		}
	case *fixedRate:
		return Description{
			Kind: KindFixedRate, Period: t.period, InitialDelay: t.initialDelay, At: orZero(t.startAt),
			Misfire: t.misfire.policy(),
		}
	case *fixedDelay:
		return Description{
			Kind: KindFixedDelay, Period: t.period, InitialDelay: t.initialDelay, At: orZero(t.startAt),
			FromStart: t.fromStart,
		}
	case after:
		return Description{Kind: KindOneTime, InitialDelay: time.Duration(t)}
	case at:
		return Description{Kind: KindOneTime, At: time.Time(t)}
	case fmt.Stringer:
		// Sprint survives a String method that panics.
		return Description{Kind: KindCustom, Expression: fmt.Sprint(t)}
	default:
		return Description{Kind: KindCustom}
	}
}

func orZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}

// Trigger makes the trigger that d describes. A custom one cannot be remade.
func (d Description) Trigger() (Trigger, error) {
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

	switch d.Kind {
	case KindCron:
		return Cron(d.Expression, opts...)
	case KindFixedRate:
		return FixedRate(d.Period, opts...)
	case KindFixedDelay:
		return FixedDelay(d.Period, opts...)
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
		add(d.Zone != nil && d.Zone != time.Local, " in "+d.Zone.String())
		add(d.FollowClock, ", dst clock")
		add(d.Misfire != "" && d.Misfire != MisfireSkip, ", misfire "+string(d.Misfire))
	case KindFixedRate, KindFixedDelay:
		text = string(d.Kind) + " " + d.Period.String()
		add(d.FromStart, " from the start of a run")
		add(d.InitialDelay != 0, ", first after "+d.InitialDelay.String())
		add(!d.At.IsZero(), ", first at "+instant)
		add(d.Misfire != "" && d.Misfire != MisfireOnce, ", misfire "+string(d.Misfire))
	case KindOneTime:
		add(d.At.IsZero(), "once after "+d.InitialDelay.String())
		add(!d.At.IsZero(), "once at "+instant)
	default:
		text = cmp.Or(d.Expression, string(d.Kind))
	}
	return text
}
