package trigger

import (
	"errors"
	"fmt"
	"time"
)

// FixedRate fires at start + initial delay and then every period, on a grid that
// does not drift. It takes [InitialDelay], [StartAt] and [OnMisfire].
func FixedRate(period time.Duration, opts ...Option) (Trigger, error) {
	p, err := newPeriodic(period, opts, optMisfire)
	if err != nil {
		return nil, fmt.Errorf("trigger: fixed rate %v: %w", period, err)
	}
	return (*fixedRate)(p), nil
}

// FixedDelay fires at start + initial delay, and then delay after the end of each
// run. It takes [InitialDelay], [StartAt] and [FromStart].
func FixedDelay(delay time.Duration, opts ...Option) (Trigger, error) {
	p, err := newPeriodic(delay, opts, optFromStart)
	if err != nil {
		return nil, fmt.Errorf("trigger: fixed delay %v: %w", delay, err)
	}
	return (*fixedDelay)(p), nil
}

type periodic struct {
	period       time.Duration
	initialDelay time.Duration
	startAt      *time.Time
	misfire      misfireCode
	fromStart    bool
}

func newPeriodic(period time.Duration, opts []Option, extra optionSet) (*periodic, error) {
	if period <= 0 {
		return nil, errors.New("the period must be above zero")
	}
	s, misfire, err := collect(opts, optInitialDelay|optStartAt|extra, MisfireOnce)
	if err != nil {
		return nil, err
	}
	p := &periodic{period: period, initialDelay: s.initialDelay, misfire: misfire, fromStart: s.given&optFromStart != 0}
	if s.given&optStartAt != 0 {
		startAt := s.startAt
		p.startAt = &startAt
	}
	return p, nil
}

func (p *periodic) first(now time.Time) time.Time {
	if p.startAt != nil {
		return *p.startAt
	}
	return now.Add(p.initialDelay)
}

type fixedRate periodic

func (r *fixedRate) Next(c Context) (time.Time, bool) {
	if !c.LastScheduled.IsZero() {
		return r.after(c.LastScheduled, r.misfire.countFrom(&c)), true
	}
	first := (*periodic)(r).first(c.Now)
	if r.misfire == codeSkip && first.Before(c.Now) {
		return r.after(first, c.Now.Add(-1)), true
	}
	return first, true
}

// after gives the first point later than from on the grid through anchor.
func (r *fixedRate) after(anchor, from time.Time) time.Time {
	// A loop, because Sub saturates on gaps of centuries.
	for gap := from.Sub(anchor); gap >= r.period; gap = from.Sub(anchor) {
		anchor = anchor.Add(gap - gap%r.period)
	}
	return anchor.Add(r.period)
}

type fixedDelay periodic

func (d *fixedDelay) Next(c Context) (time.Time, bool) {
	switch {
	case c.LastScheduled.IsZero() && c.LastStart.IsZero() && c.LastCompletion.IsZero():
		return (*periodic)(d).first(c.Now), true
	case d.fromStart:
		return codeOnce.countFrom(&c).Add(d.period), true
	default:
		return codeSkip.countFrom(&c).Add(d.period), true
	}
}
