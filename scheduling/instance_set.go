package scheduling

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// This file has what a pool does to single instances.

var errNoTransactions = fmt.Errorf("%w: the pool keeps instances in memory, so it cannot join a transaction; "+
	"leave the option out, or use a cluster scheduler over that database", errors.ErrUnsupported)

func (m *poolMethod) checkOptions(o instance.Options) error {
	if o.Tx != nil && !instance.HasNoDatabase(m.task.Context) {
		return errNoTransactions
	}
	return nil
}

func (m *poolMethod) PutInstance(_ context.Context, p instance.Put) (written bool, err error) {
	err = m.changeLive(func() ([]Event, error) {
		task, now := m.task, m.now()
		task.Trigger = p.Trigger
		defined, _, err := m.pool.define(&task, now)
		if err = cmp.Or(m.checkOptions(p.Options), err); err != nil {
			return nil, err
		}
		in := m.instances[p.Key]
		switch {
		case in != nil && p.IfAbsent:
			return nil, nil
		case in != nil && instance.Recurring(p.Trigger) && plan.Same(trigger.Describe(in.definition.Trigger), trigger.Describe(p.Trigger)):
			in.data, written = p.Data, true
			return nil, nil
		}
		m.puts++
		next := &poolInstance{key: p.Key, data: p.Data, order: m.puts, index: -1}
		next.definition = instance.Definition{Trigger: defined.trigger, Generation: 1 + rand.Int64N(1<<62), Since: now}
		if in != nil {
			next.state = in.state.Clone()
		}
		s := m.step(next, &next.state)
		if err := s.Refusal(); err != nil {
			return nil, err
		}
		if in != nil {
			m.queue.remove(in)
		}
		m.instances[p.Key], written = next, true
		return m.conclude(next, s), nil
	})
	return written, err
}

func (m *poolMethod) DeleteInstance(_ context.Context, key string, o instance.Options) (found bool, err error) {
	err = m.changeLive(func() ([]Event, error) {
		err := m.checkOptions(o)
		if in := m.instances[key]; in != nil && err == nil {
			m.queue.remove(in)
			delete(m.instances, key)
			found = true
		}
		return nil, err
	})
	return found, err
}

func (m *poolMethod) EditInstance(_ context.Context, key string, change func(*plan.Step)) error {
	return m.changeLive(func() ([]Event, error) {
		in := m.instances[key]
		if in == nil {
			return nil, ErrNoInstance
		}
		s := m.step(in, &in.state)
		change(&s.Step)
		return m.conclude(in, s), nil
	})
}

func (m *poolMethod) ListInstances(_ context.Context, q instance.Query) (views []instance.View, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cancelled {
		return nil, ErrEnded
	}
	for _, key := range m.firstKeys(q) {
		in := m.instances[key]
		state := in.state.Clone()
		v := m.step(in, &state).View(key, in.data, m.pause.Since != 0)
		v.Superseded = m.running[key] != nil && v.Plan.Active() == 0
		views = append(views, v)
	}
	return views, nil
}

func (m *poolMethod) firstKeys(q instance.Query) (keys []string) {
	if m.instances[q.From] != nil && q.Limit == 1 && !q.Failed {
		return []string{q.From}
	}
	for key, in := range m.instances {
		if key >= q.From && (in.fate.Failed || !q.Failed) && (len(keys) < q.Limit || key < keys[q.Limit-1]) {
			i, _ := slices.BinarySearch(keys, key)
			keys = slices.Insert(keys[:min(len(keys), q.Limit-1)], i, key)
		}
	}
	return keys
}

func (m *poolMethod) step(in *poolInstance, state *instance.State) *instance.Step {
	return instance.NewStep(state, in.definition, &m.rules, m.pause.Resumed, m.now())
}

// conclude puts an instance where a step has left it, and gives the step's events.
func (m *poolMethod) conclude(in *poolInstance, s *instance.Step) (events []Event) {
	m.queue.remove(in)
	if in.fate = s.Conclude(); in.fate.Remove {
		delete(m.instances, in.key)
	} else if in.fate.Due != 0 && m.running[in.key] == nil {
		heap.Push(&m.queue, in)
	}
	m.summary.Add(in.key, s.Records, m.pool.historySize)
	for _, e := range s.News() {
		events = append(events, Event{
			Kind: EventKind(e.Kind), Key: in.key, Scheduled: e.Scheduled.In(s.Zone), Reason: DropReason(e.Reason), Count: e.Count, Err: e.Err,
		})
	}
	return events
}

// nextDue gives when a worker should next come, or zero.
func (m *poolMethod) nextDue() plan.Time {
	if len(m.queue) == 0 || m.task.Trigger.(instance.Method).Standby || m.pause.Since != 0 && !m.queue[0].fate.Manual {
		return 0
	}
	return m.queue[0].fate.Due
}

// An instanceRun is an attempt in flight.
type instanceRun struct {
	task   Task
	turn   plan.Turn
	run    Run
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// begin claims the instance that has been due longest. It gives nil if nothing may begin after all.
func (m *poolMethod) begin() (run *instanceRun) {
	_ = m.change(func() ([]Event, error) {
		// Until this is over the pool's idea of what is due is old, so it starts no other worker.
		defer func() {
			m.pool.mu.Lock()
			defer m.pool.mu.Unlock()
			m.pool.instances.starting, m.due = false, m.nextDue()
		}()
		if due := m.nextDue(); due == 0 || due > m.now() {
			return nil, nil
		}
		in := m.queue[0]
		s := m.step(in, &in.state)
		if turn, begun := s.Begin(plan.Claim{ID: 1}, m.pause.Since != 0); begun {
			run = &instanceRun{task: m.task, turn: turn, run: Run{
				Name: m.name, Key: in.key, Scheduled: turn.Scheduled.In(s.Zone), Previous: turn.Previous.In(s.Zone), Attempt: turn.Attempt(),
				Lateness: s.Now.Sub(turn.Due), Manual: turn.Origin == plan.FromRunNow,
			}}
			run.ctx, run.cancel = context.WithCancelCause(instance.WithData(context.Background(), in.data))
			m.running[in.key] = run
		}
		return m.conclude(in, s), nil
	})
	return run
}

func (r *instanceRun) attempt() plan.Result {
	defer r.cancel(nil)
	record := r.task.Execute(r.ctx, r.run)
	result := plan.Result{
		Start: r.turn.Claim.Start, Duration: record.Duration, Lateness: r.run.Lateness,
		Outcome: plan.Outcome(record.Outcome), Err: record.Err, Retryable: record.Retryable(),
	}
	if r.ctx.Err() != nil {
		result.Stop = plan.StoppedByUser
	}
	return result
}

func (m *poolMethod) finish(run *instanceRun, result plan.Result) {
	_ = m.change(func() ([]Event, error) {
		key := run.run.Key
		delete(m.running, key)
		in := m.instances[key]
		if in == nil {
			m.summary.Add(key, []plan.Record{instance.RecordOf(run.turn, result)}, m.pool.historySize)
			return nil, nil
		}
		s := m.step(in, &in.state)
		s.End(run.turn, result)
		return m.conclude(in, s), nil
	})
}
