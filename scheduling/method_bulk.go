package scheduling

import (
	"context"
	"strings"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

// This file has what a pool does to many of a method's instances at once.

// DeleteInstances looks at every key, and lets go of the lock after each.
func (m *poolMethod) DeleteInstances(ctx context.Context, which instance.Selection) (deleted int, err error) {
	p := m.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	for key := range m.instances {
		p.mu.Unlock()
		err = context.Cause(ctx)
		if err == nil && key >= which.From && strings.HasPrefix(key, which.Prefix) {
			err = m.change(ctx, key, func(r *ReschedulingRunnable, now *instant) ([]Event, error) {
				if which.Failed && !r.instance().standing.Failed {
					return nil, nil
				}
				found, events, err := r.deleteInstance(now, 0)
				if found {
					deleted++
				}
				if which.Forget {
					r.instance().forgotten = r.active() > 0
				}
				return events, err
			})
		}
		p.mu.Lock()
		if err != nil {
			return deleted, err
		}
	}
	if m.cancelled {
		return deleted, ErrEnded
	}
	if which.Forget {
		m.summary.Forget(which.Prefix)
	}
	return deleted, nil
}

func (m *poolMethod) CountInstances(context.Context) (instance.Counts, error) {
	p := m.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.cancelled {
		return instance.Counts{}, ErrEnded
	}
	now := p.now()
	p.waiting.fillLines(now, p.clock.skew)
	p.attend(now)
	return instance.Counts{Due: m.inLine, Running: len(m.running()), Waiting: max(m.timed-m.inLine, 0), Failed: m.failed}, nil
}

// setStanding keeps the method's counts in step.
func (in *instancePart) setStanding(next plan.Standing) {
	in.method.count(in.standing, -1)
	in.method.count(next, 1)
	in.standing = next
}

func (m *poolMethod) count(s plan.Standing, by int) {
	if s.Failed && !s.Remove {
		m.failed += by
	}
	if s.Due != 0 && !s.Ended && !s.Remove {
		m.timed += by
	}
}

func (m *poolMethod) EachKey(_ context.Context, which instance.Selection, visit func(keys []string) error) (err error) {
	const keysAtOnce = 1000
	p := m.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	var keys []string
	for r := range m.all() {
		if in := r.instance(); in.key >= which.From && strings.HasPrefix(in.key, which.Prefix) && (!which.Failed || in.standing.Failed) {
			keys = append(keys, in.key)
		}
		if len(keys) == keysAtOnce {
			p.unlocked(&now, func() { err = visit(keys) })
			if err != nil {
				return err
			}
			keys = nil
		}
	}
	if m.cancelled {
		return ErrEnded
	}
	p.unlocked(&now, func() { err = visit(keys) })
	return err
}
