package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/drain"
	plan "github.com/springtime/springtime/internal/oldplan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A task is this replica's part in a stored task, and its future.
type task struct {
	s        *Scheduler
	session  *session
	name     string
	enrolled chan struct{} // closed once it is declared in the store, or has ended
	done     chan struct{}
	asking   sync.Mutex // a trigger is never asked concurrently

	// Guarded by the scheduler's lock.
	definition          *definition
	row                 Row // as last seen
	cancelled, finished bool
}

// A definition is a task as this replica's code has it.
type definition struct {
	scheduling.Task
	schedule schedule
	zone     *time.Location
	since    atomic.Int64 // the stamp of its first declaration
}

func define(t scheduling.Task) *definition {
	return &definition{Task: t, schedule: scheduleOf(t.Trigger), zone: cmp.Or(trigger.Describe(t.Trigger).Zone, time.Local)}
}

// rules follows the stored schedule, which during a deploy may not be this replica's.
func (d *definition) rules(st *state) rules {
	r := rules{plan.Rules{Trigger: d.Trigger, Jitter: d.Jitter, Retries: d.Retries, Backoff: d.Backoff}, d.zone}
	if stored := st.schedule(); stored != d.schedule {
		r.Trigger, _ = stored.trigger()
		r.zone = cmp.Or(trigger.Describe(r.Trigger).Zone, time.Local)
	}
	return r
}

func (t *task) defined() *definition {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return t.definition
}

func (t *task) live() bool {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return !t.cancelled && !t.finished
}

// edit changes the stored state, and then reports what happened.
func (t *task) edit(ctx context.Context, change func(*state, time.Time) error) error {
	_, err := t.editFrom(ctx, Row{Name: t.name}, nil, change)
	return err
}

// editFrom spares a read if row is current, and parsing it if its state is given too.
func (t *task) editFrom(ctx context.Context, row Row, parsed *state, change func(*state, time.Time) error) (Row, error) {
	var st *state
	row, err := t.s.link.rewrite(ctx, row, func(row Row) (_ Row, err error) {
		if st, parsed = parsed, nil; st == nil {
			if st, err = decode(row); err != nil {
				return row, err
			}
		}
		t.asking.Lock()
		defer t.asking.Unlock()
		err = change(st, t.s.link.now())
		return st.encode(t.name), err
	})
	if err == nil {
		if len(st.events) > 0 {
			t.s.report(t.defined().Task, st.events...)
		}
		t.observe(row, st)
	}
	return row, err
}

// observe keeps a row for Status, and ends the task if the row has ended. That it
// has ended by another replica's schedule, or an operator's, is not final.
func (t *task) observe(row Row, st *state) {
	s := t.s
	s.mu.Lock()
	t.row = row
	d := t.definition
	ends := !t.cancelled && !t.finished && st.ended() && st.Override == nil && st.declared() == d.schedule
	if ends {
		t.finished = true
		t.withdraw()
	}
	s.mu.Unlock()
	if ends {
		s.report(d.Task, scheduling.Event{Kind: scheduling.EventFinished})
	}
}

func (t *task) declare(st *state, now time.Time) {
	d, v := t.defined(), t.session.view.Load()
	d.since.CompareAndSwap(0, int64(stampOf(now)))
	st.declare(v.self, d.schedule, stamp(d.since.Load()), stampOf(now), v.left)
	st.settle(d.rules(st), now)
}

// enrol declares the task in the store, after which this replica may claim it.
func (t *task) enrol() {
	s, ctx := t.s, t.session.ctx
	if !t.live() {
		t.retract(ctx)
		return
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		closeOnce(t.enrolled)
		delete(s.skip, t.name)
		signal(s.wake)
	}()
	err := s.link.persist(ctx, func() error {
		return t.edit(ctx, func(st *state, now time.Time) error {
			if !t.live() {
				return scheduling.ErrEnded
			}
			t.declare(st, now)
			return nil
		})
	})
	if err != nil && t.live() && !errors.Is(err, scheduling.ErrEnded) {
		s.reportError(t.defined().Task, err)
	}
}

// retract takes a cancelled task's schedule out of the contest with other replicas'.
func (t *task) retract(ctx context.Context) {
	s, n, contested := t.s, t.session, false
	err := s.link.persist(ctx, func() error {
		return t.edit(ctx, func(st *state, _ time.Time) error {
			s.mu.Lock()
			gone := t.cancelled && s.tasks[t.name] == nil
			s.mu.Unlock()
			if contested = gone && len(st.Variants) > 1; !contested {
				return scheduling.ErrEnded
			}
			self := n.view.Load().self
			for i := range st.Variants {
				st.Variants[i].Members = slices.DeleteFunc(st.Variants[i].Members, func(m int64) bool { return m == self })
			}
			return nil
		})
	})
	if err == nil && contested {
		_ = s.link.persist(ctx, func() error { return s.link.callRoll(ctx) })
	}
}

// withdraw follows a cancel or the end of the schedule. The lock is held.
func (t *task) withdraw() {
	delete(t.s.tasks, t.name)
	delete(t.s.watched, t)
	closeOnce(t.enrolled)
	t.closeIfOver()
}

// flying gives the task's flight on this replica, or nil. The lock is held.
func (t *task) flying() *flight {
	if f := t.s.flights[t.name]; f != nil && f.task == t {
		return f
	}
	return nil
}

func (t *task) closeIfOver() {
	if (t.cancelled || t.finished) && t.flying() == nil {
		closeOnce(t.done)
		t.s.endIfIdle()
	}
}

func closeOnce(c chan struct{}) {
	if !drain.Closed(c) {
		close(c)
	}
}

// Cancel withdraws this replica. The stored schedule stays for the others.
func (t *task) Cancel() bool {
	s := t.s
	s.mu.Lock()
	if t.cancelled || t.finished {
		s.mu.Unlock()
		return false
	}
	d := t.definition
	lastRunBegun := d.schedule.Kind == trigger.KindOneTime && t.flying() != nil
	t.cancelled = true
	if !s.stopped {
		t.session.enlist(t)
	}
	t.withdraw()
	s.mu.Unlock()
	s.report(d.Task, scheduling.Event{Kind: scheduling.EventCancelled})
	return !lastRunBegun
}

// Done is closed once no run is in flight on this replica and none will start.
func (t *task) Done() <-chan struct{} {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if kind := t.definition.schedule.Kind; !t.cancelled && !t.finished && (kind == trigger.KindOneTime || kind == trigger.KindCustom) {
		t.s.watched[t] = struct{}{}
	}
	return t.done
}
