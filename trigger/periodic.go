package trigger

import (
	"errors"
	"fmt"
	"time"
)

// FixedRate fires at start + initial delay and then every period, on a grid that
// does not drift. It takes [InitialDelay], [StartAt], [EndAt], [RunAtStart],
// [OnMisfire] and [MinInterval].
func FixedRate(period time.Duration, opts ...Option) (Trigger, error) {
	p, err := newPeriodic(period, opts, optMisfire)
	if err != nil {
		return nil, fmt.Errorf("trigger: fixed rate %v: %w", period, err)
	}
	return (*fixedRate)(p), nil
}

// FixedDelay fires at start + initial delay, and then delay after the end of each
// run. It takes [InitialDelay], [StartAt], [EndAt], [RunAtStart], [FromStart] and [MinInterval].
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
	bounds       *bounds // nil if there are none
	misfire      misfireCode
	fromStart    bool
	runAtStart   bool
}

// bounds are the instants of StartAt and EndAt.
type bounds struct {
	start time.Time  // zero if there is none
	end   *time.Time // nil if there is none, which keeps most triggers to one cache line
}

func newPeriodic(period time.Duration, opts []Option, extra optionSet) (*periodic, error) {
	if period <= 0 {
		return nil, errors.New("the period must be above zero")
	}
	s, misfire, err := collect(opts, optInitialDelay|optBounds|optRunAtStart|optMinInterval|extra, MisfireOnce)
	if err == nil {
		err = s.checkPeriod(period)
	}
	if err != nil {
		return nil, err
	}
	return s.periodic(period, misfire), nil
}

func (s *settings) periodic(period time.Duration, misfire misfireCode) *periodic {
	p := periodic{
		period: period, initialDelay: s.initialDelay, misfire: misfire,
		fromStart: s.given&optFromStart != 0, runAtStart: s.given&optRunAtStart != 0,
	}
	if s.given&optBounds == 0 {
		unbounded := p
		return &unbounded
	}
	// One allocation keeps the two side by side, which spares each firing a cache miss.
	both := &struct {
		periodic
		limits bounds
	}{p, bounds{start: s.startAt}}
	if !s.endAt.IsZero() {
		end := s.endAt
		both.limits.end = &end
	}
	both.bounds = &both.limits
	return &both.periodic
}

func (p *periodic) first(now time.Time) time.Time {
	if p.bounds != nil && !p.bounds.start.IsZero() {
		return p.bounds.start
	}
	return now.Add(p.initialDelay)
}

// bounded ends the task if next is past the end. So does starting after the end:
// otherwise a start that has passed would make a run at every restart, for ever.
func (p *periodic) bounded(c *Context, next time.Time) (time.Time, bool) {
	if p.bounds == nil || p.bounds.end == nil {
		return next, true
	}
	if _, open := until(*p.bounds.end, c.Now); !open && c.LastScheduled.IsZero() {
		return time.Time{}, false
	}
	return until(*p.bounds.end, next)
}

type fixedRate periodic

func (r *fixedRate) Next(c Context) (time.Time, bool) {
	p := (*periodic)(r)
	if !c.LastScheduled.IsZero() {
		return p.bounded(&c, r.after(c.LastScheduled, r.misfire.countFrom(&c)))
	}
	first := p.first(c.Now)
	if late := c.Now.Sub(first); r.misfire == codeSkip && late > 0 || r.misfire == codeOnce && late >= r.period {
		first = r.after(first, c.Now.Add(-1))
	}
	return p.bounded(&c, first)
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
	switch p := (*periodic)(d); {
	case c.LastScheduled.IsZero() && c.LastStart.IsZero() && c.LastCompletion.IsZero():
		if first := p.first(c.Now); c.Now.Sub(first) < d.period {
			return p.bounded(&c, first)
		}
		return p.bounded(&c, c.Now) // A run is not dated back to a start that is long past.
	case d.fromStart:
		return p.bounded(&c, codeOnce.countFrom(&c).Add(d.period))
	default:
		return p.bounded(&c, codeSkip.countFrom(&c).Add(d.period))
	}
}
