package scheduling

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// This file has what a pool does to single instances: it is the [instance.Set].

// instancesPerLock is how many instances a search looks at before it lets others have the lock.
const instancesPerLock = 1024

var (
	errNoTransactions = fmt.Errorf("%w: the pool keeps instances in memory, so it cannot join a transaction; "+
		"leave the option out, or use a cluster scheduler over that database", errors.ErrUnsupported)
	errStandby = errors.New("this process runs nothing, as under scheduling.enabled=false, and no other can see its pool, " +
		"so the instance would never run; put the method on a cluster scheduler")
	// errOnlyLooked has a step thrown away.
	errOnlyLooked = errors.New("the step only looked")
)

// An instancePart is what the runnable of an instance has, and that of a task lacks.
type instancePart struct {
	method           *poolMethod
	key, data, group string
	// trace is nil unless its Put had one.
	trace *string
	// line is nil unless it is in one.
	line *line
	// standing is what the latest step concluded.
	standing plan.Standing
	// forgotten is set while the run goes on that was in flight when the key was forgotten.
	forgotten bool
	// slot is that of its outlook.
	slot int32
}

// instance gives nil for a task. Its method and key never change, and the rest is guarded by the lock.
func (o *owner) instance() *instancePart {
	if o.part.method == nil {
		return nil
	}
	return &o.part
}

func (o *owner) method() *poolMethod { return o.part.method }

func (o *owner) key() string { return o.part.key }

// parentContext gives what the context of the instance's run is derived from.
func (in *instancePart) parentContext() context.Context {
	parent := instance.WithData(in.method.labelled, &instance.Data{Text: in.data})
	if in.trace != nil {
		return instance.WithTrace(parent, *in.trace)
	}
	return parent
}

// exists is false for an instance whose first Put is still being made, and for a deleted one whose run goes on.
func (r *ReschedulingRunnable) exists() bool {
	return r.trigger != nil && (r.progress == nil || !r.progress.Deleted())
}

// add makes a runnable for a key, which goes again unless a Put gives it a schedule.
func (m *poolMethod) add(key string) *ReschedulingRunnable {
	own := &owner{runner: &m.pool.runner, part: instancePart{method: m, key: key, standing: plan.Standing{Remove: true}, slot: m.outlooks.add()}}
	r := own.newRunnable(m.name)
	r.run, r.settings, r.onWall = m.task.Run, m.settings, true
	m.instances[key] = r
	return r
}

// forget follows the end of an instance.
func (m *poolMethod) forget(r *ReschedulingRunnable) {
	if m.instances[r.key()] == r {
		delete(m.instances, r.key())
		m.outlooks.remove(r.instance().slot)
		m.closeIfOver()
	}
}

// all gives the instances that exist. It is called with the lock, and lets go of it now and then
// so that a million instances keep no run waiting. It may miss those that are put meanwhile.
func (m *poolMethod) all() iter.Seq[*ReschedulingRunnable] {
	return func(yield func(*ReschedulingRunnable) bool) {
		seen := 0
		for _, r := range m.instances {
			if r.exists() && !yield(r) {
				return
			}
			seen++
			if seen%instancesPerLock == 0 {
				m.pool.mu.Unlock()
				m.pool.mu.Lock()
			}
		}
	}
}

// find gives the runnable with that key, or nil, once no step is being made on it. It is called
// with the lock, and may let go of it for a while.
func (m *poolMethod) find(ctx context.Context, key string, now *instant) (*ReschedulingRunnable, error) {
	for !m.cancelled {
		r := m.instances[key]
		if r == nil || !r.stepping() {
			return r, nil
		}
		if err := r.awaitStep(ctx, now); err != nil {
			return nil, err
		}
	}
	return nil, ErrEnded
}

// change calls f with the lock and what find gives, and then publishes the step that f made on it.
func (m *poolMethod) change(ctx context.Context, key string, f func(r *ReschedulingRunnable, now *instant) ([]Event, error)) error {
	p := m.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	r, err := m.find(ctx, key, &now)
	if err != nil {
		return err
	}
	if r == nil {
		r = m.add(key)
	}
	events, err := f(r, &now)
	r.publish(&now, events)
	r.shedProgress()
	p.attend(now)
	return err
}

// definition gives the method's, unless it cannot honour the options.
func (m *poolMethod) definition(o instance.Options) (Task, error) {
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	if o.Tx != nil && !m.task.IgnoreTx {
		return Task{}, errNoTransactions
	}
	return m.task, nil
}

// claimOf gives the claim of the run that ctx belongs to, if that is a run of this instance, and otherwise
// zero. The lock is held.
func (m *poolMethod) claimOf(ctx context.Context, key string) int64 {
	run := runOf(ctx)
	if run == nil || run.task == nil || !m.has(run.task) || run.task.key() != key {
		return 0
	}
	for _, c := range m.pool.running {
		if c.ctx == run {
			return c.id
		}
	}
	return -1 // The run is over, and no turn has this claim.
}

func (m *poolMethod) PutInstance(ctx context.Context, put instance.Put) (written bool, err error) {
	task, err := m.definition(put.Options)
	if err != nil {
		return false, err
	}
	if task.Standby {
		return false, errStandby
	}
	group := task.Instances.GroupOf(put.Data)
	tracePut := task.Instances.TracePut
	task.Trigger, task.Instances = put.Trigger, nil
	bound, itsTraits, err := bindTrigger(&task, m.pool.clock.read().wall)
	if err != nil {
		return false, err
	}
	var trace *string
	if tracePut != nil {
		text := instance.TraceOf(ctx, tracePut)
		trace = &text
	}
	err = m.change(ctx, put.Key, func(r *ReschedulingRunnable, now *instant) ([]Event, error) {
		exists, claim := r.exists(), m.claimOf(ctx, put.Key)
		if exists && put.IfAbsent {
			return nil, nil
		}
		events, err := r.stepUnlocked(now, func(s *plan.Step) (err error) {
			written, err = s.Write(claim, func() error {
				old := s.Trigger
				s.Trigger = bound
				if !exists {
					return s.Put(nil, nil)
				}
				before := trigger.Describe(old)
				return s.Put(&before, old)
			})
			return err
		})
		if written {
			// Every instance follows the wall clock, as it would in a store.
			r.trigger, r.callsUser = bound, itsTraits.callsUser
			in := r.instance()
			in.data, in.group, in.trace = put.Data, group, trace
		}
		return events, err
	})
	return written, err
}

func (m *poolMethod) DeleteInstance(ctx context.Context, key string, o instance.Options) (found bool, err error) {
	if _, err := m.definition(o); err != nil {
		return false, err
	}
	err = m.change(ctx, key, func(r *ReschedulingRunnable, now *instant) (events []Event, err error) {
		found, events, err = r.deleteInstance(now, m.claimOf(ctx, key))
		return events, err
	})
	return found, err
}

// deleteInstance takes the claim as [plan.Step.Write] does.
func (r *ReschedulingRunnable) deleteInstance(now *instant, claim int64) (found bool, events []Event, err error) {
	if !r.exists() {
		return false, nil, nil
	}
	events, err = r.stepUnlocked(now, func(s *plan.Step) (err error) {
		found, err = s.Write(claim, func() error { s.Delete(); return nil })
		return err
	})
	if found {
		r.progress.history = history{}
	}
	return found, events, err
}

func (m *poolMethod) EditInstance(ctx context.Context, key string, change func(*plan.Step) error) error {
	return m.change(ctx, key, func(r *ReschedulingRunnable, now *instant) ([]Event, error) {
		if !r.exists() {
			return nil, ErrNoInstance
		}
		return r.stepUnlocked(now, change)
	})
}

func (m *poolMethod) ListInstances(ctx context.Context, q instance.Query) (views []instance.View, _ error) {
	// An instance may go after its key was chosen, and a short page would pass for the last.
	for q.Limit > 0 {
		keys, err := m.firstKeys(q)
		if err != nil {
			return nil, err
		}
		last := len(keys) < q.Limit || q.Exact
		for _, key := range keys {
			switch v, err := m.view(ctx, key); {
			case err == nil:
				views = append(views, v)
				q.Limit--
			case !errors.Is(err, ErrNoInstance):
				return nil, err
			}
			q.From = instance.After(key)
		}
		if last {
			break
		}
	}
	return views, nil
}

func (m *poolMethod) firstKeys(q instance.Query) (keys []string, _ error) {
	if q.Exact {
		return []string{q.From}, nil
	}
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	if m.cancelled {
		return nil, ErrEnded
	}
	for r := range m.all() {
		in := r.instance()
		if in.key < q.From || q.Failed && !in.standing.Failed {
			continue
		}
		if len(keys) == q.Limit && in.key > keys[q.Limit-1] {
			continue
		}
		// A key that is deleted and put again during the search may be seen twice.
		if i, seen := slices.BinarySearch(keys, in.key); !seen {
			keys = slices.Insert(keys[:min(len(keys), q.Limit-1)], i, in.key)
		}
	}
	return keys, nil
}

// view looks at an instance through a step, since that may ask its trigger.
func (m *poolMethod) view(ctx context.Context, key string) (v instance.View, err error) {
	err = m.change(ctx, key, func(r *ReschedulingRunnable, now *instant) ([]Event, error) {
		if !r.exists() {
			return nil, ErrNoInstance
		}
		data, records := r.instance().data, r.ensureProgress().history.all()
		_, _ = r.stepUnlocked(now, func(s *plan.Step) error {
			v = instance.ViewOf(s, key, data, records)
			return errOnlyLooked
		})
		v.Group = r.instance().group
		return nil, nil
	})
	return v, err
}
