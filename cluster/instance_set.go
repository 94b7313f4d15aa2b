package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file has what callers do to single instances.

func (m *method) PutInstance(ctx context.Context, p instance.Put) (bool, error) {
	d, described := m.basis().Definition, trigger.Describe(p.Trigger)
	if described.Kind == trigger.KindCustom {
		return false, errors.New("a custom trigger cannot be stored; use one from package trigger, or have each run put the next with trigger.At")
	}
	schedule, err := d.Override(p.Trigger)
	if err != nil {
		return false, err
	}
	text, _ := json.Marshal(schedule) // It has only numbers and strings.
	t, err := triggerOf(string(text), d)
	if err != nil {
		return false, err
	}
	// A row may be due too early, since whoever claims it works the time out from its Since. So this
	// goes by a time that is surely past, even if the store's clock has not been read since the start.
	past := m.s.client.clock.now().Add(-time.Second)
	if m.poller == nil {
		past = past.Add(-time.Since(m.began) / 1000)
	}
	first := instance.NewStep(&instance.State{}, instance.Definition{Trigger: t, Generation: 1, Since: past}, &plan.Rules{}, 0, past)
	if err := first.Refusal(); err != nil {
		return false, err
	}
	put := InstancePut{Key: p.Key, Schedule: string(text), Data: p.Data, Recurring: instance.Recurring(t), IfAbsent: p.IfAbsent, Tx: p.Tx}
	due := max(first.Due(false), past)
	wait := due.Sub(past)
	if described.Kind == trigger.KindCron || !described.At.IsZero() {
		put.Due = dueAt(due)
		wait = m.s.client.clock.until(put.Due)
	} else {
		put.Delay = wait
	}
	written, err := m.put(ctx, put)
	if written && wait < m.s.client.timing.PollEvery() {
		m.s.mu.Lock()
		defer m.s.mu.Unlock()
		m.poller.expect(m, wait, p.Tx != nil)
	}
	return written, err
}

func (m *method) DeleteInstance(ctx context.Context, key string, o instance.Options) (bool, error) {
	return m.put(ctx, InstancePut{Key: key, Tx: o.Tx})
}

// put is bounded by the caller's context alone, and says nothing of the store's health: it may
// wait for another transaction, or fail because of the caller's.
func (m *method) put(ctx context.Context, put InstancePut) (bool, error) {
	if m.s.lifetime.Err() != nil {
		return false, scheduling.ErrShutdown
	}
	put.Version = newVersion()
	written, err := m.store.PutInstance(ctx, m.s.namespace, m.name, put)
	return written && err == nil, err
}

func (m *method) ListInstances(ctx context.Context, q instance.Query) (views []instance.View, _ error) {
	if err := m.s.readMethods(ctx, []*method{m}, 0); err != nil {
		return nil, err
	}
	for b := m.basis(); q.Limit > 0; {
		rows, err := m.list(ctx, q)
		if err != nil {
			return nil, err
		}
		last := len(rows) < q.Limit
		for _, row := range rows {
			if q.From = instance.After(row.Key); row.Schedule != "" {
				views = append(views, b.view(row, m.s.client.clock.now()))
				q.Limit--
			}
		}
		if last {
			break
		}
	}
	return views, nil
}

func (b basis) view(row InstanceRow, now plan.Time) instance.View {
	e := b.open(row)
	if e.err != nil {
		return instance.View{Key: row.Key, Data: row.Data, Failed: true, Err: e.err}
	}
	v := instance.NewStep(&e.state, e.definition, &b.Rules, b.pause.Resumed, now).View(row.Key, row.Data, b.pause.Since != 0)
	v.Superseded = row.Phase == PhaseClaimed && row.Claim.Generation != row.Generation
	return v
}

func (m *method) EditInstance(ctx context.Context, key string, change func(*plan.Step)) error {
	if err := m.s.readMethods(ctx, []*method{m}, methodRowAge); err != nil {
		return err
	}
	return retryLocked(ctx, func() error {
		for refused := int64(0); ; {
			row, err := m.load(ctx, key)
			switch {
			case err != nil:
				return err
			case row.Schedule == "":
				return instance.ErrNotFound
			case row.Version == refused:
				return errLocked
			}
			// The estimate of the store's clock may be a little behind a Put that has just been made.
			b, now := m.basis(), max(m.s.client.clock.now(), plan.TimeOf(row.Since))
			e := b.open(row)
			if e.err != nil {
				return e.err
			}
			e.step(b, now, func(s *instance.Step) { change(&s.Step) })
			swap := e.unclaimed(now)
			if row.Phase == PhaseClaimed {
				swap.Remove, swap.Phase, swap.Due, swap.State = false, PhaseClaimed, row.Due, e.encode()
			}
			written, err := m.swap(swap, 0)
			if written {
				m.publish(e, swap)
			}
			if refused = row.Version; written || err != nil {
				return err
			}
		}
	})
}
