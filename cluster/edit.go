package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// This file is how a task's row changes: read it, apply the requests that are waiting,
// swap it, and begin again if another replica wrote first.

// keptWrites is how many request ids a row remembers.
const keptWrites = 4

var (
	// errUnchanged is for a change to return when it has left the state alone.
	errUnchanged = errors.New("nothing to change")
	errLocked    = errors.New("its row is locked in the store; end the transaction that holds it")
)

// lasting reports a failure of a write that no further try will mend.
func lasting(err error) bool {
	return errors.Is(err, errDamaged) || errors.Is(err, errors.ErrUnsupported)
}

// An edit is a step on a task's row.
type edit struct {
	plan.Step
	*state
	definition *stored.Definition
}

func newEdit(st *state, d *stored.Definition, now plan.Time) *edit {
	e := &edit{plan.Step{State: &st.plan, Totals: &st.totals, Now: now}, st, d}
	e.resolve()
	return e
}

// resolve finds the trigger and the rules that are in force.
func (e *edit) resolve() {
	e.Trigger, e.Rules = e.definition.TriggerFor(e.schedule()), e.definition.RulesWith(e.followers())
}

// rewind follows a step back of the store's clock.
func (e *edit) rewind(leaseLength time.Duration) {
	e.Rewind()
	for i := range e.Turns {
		// A holder that lives renews long before this, even with a longer lease than ours.
		if c := &e.Turns[i].Claim; c.Expires != 0 {
			c.Expires = min(c.Expires, e.Now.Add(4*leaseLength))
		}
	}
}

// A request is a change to make to a row. It may be applied to several copies of the row
// before one is stored. If it returns an error it has changed nothing.
type request struct {
	change func(*edit) error
	// fresh has it start from the stored row, and not from the copy that this replica last saw.
	fresh bool
	// once keeps it from being applied again, if a write that seemed to fail took effect.
	once bool
	// lingers lets it wait, in a backlog, to be written with the next claims.
	lingers bool
	// arrive, unless it is nil, is for a write that was announced to the client's swaps.
	arrive func()

	// id is set when it is tried in a write that the row will remember.
	id int32
	// events are those of its latest try, and landed those of earlier ones that took effect.
	events, landed []scheduling.Event
	err            error
}

// applyTo reports whether the request may have changed the state.
func (r *request) applyTo(st *state, d *stored.Definition, now plan.Time) bool {
	if r.id != 0 && slices.Contains(st.writes, r.id) {
		if r.err = nil; r.once {
			return false
		}
		r.id, r.landed = 0, append(r.landed, r.events...)
	}
	e := newEdit(st, d, now)
	if r.err = r.change(e); r.err != nil {
		return false
	}
	st.history.Add(e.Records...)
	st.recorded = append(st.recorded, e.Records...)
	if r.events = stored.Events(&e.Step); r.once || len(r.events) > 0 {
		for r.id == 0 {
			r.id = rand.Int32()
		}
		st.writes = append(st.writes[max(len(st.writes)+1-keptWrites, 0):], r.id)
	}
	return true
}

// try makes a request once, together with any others for this task.
func (t *task) try(r *request) error {
	t.requests.do(r, func(requests []*request) {
		if err := t.write(requests); err != nil {
			for _, r := range requests {
				r.err = err
			}
		}
	})
	switch {
	case errors.Is(r.err, errUnchanged):
		r.events, r.err = nil, nil
	case isStoreError(r.err):
		r.fresh = true // it may have been written all the same
	}
	return r.err
}

// write applies requests to the row until a swap wins.
func (t *task) write(requests []*request) error {
	s := t.s
	row, d := t.lastSeen()
	fresh := row.Version == 0 || s.client.lacksAnnex(row) || slices.ContainsFunc(requests, func(r *request) bool { return r.fresh })
	for refused := int64(-1); ; fresh = true {
		if fresh {
			arrive(requests) // no write waits for a read
			var err error
			if row, err = s.client.load(t.name); err != nil {
				return err
			}
			if s.client.lacksAnnex(row) {
				return s.client.checkBatches("the shards, followers or backfill that this task has")
			}
		}
		now := s.client.clock.now()
		st, err := t.decode(row, d, now)
		if err != nil {
			return err
		}
		changed, failed := false, false
		for _, r := range requests {
			changed = r.applyTo(st, d, now) || changed
			failed = failed || r.err != nil
		}
		next, parsed := row, (*parsedRow)(nil)
		if changed && len(st.variants) > 0 { // A row that is gone comes back only by being declared.
			next, parsed = st.encode(d)
		}
		switch unchanged := next.Data == row.Data && next.annex == row.annex; {
		case !fresh && (failed || unchanged):
			continue // an old copy proves nothing
		case unchanged:
			t.observe(row, st)
			return nil
		case row.Version == refused:
			return errLocked
		}
		next.Version = t.versionFor(row.Row, next.Row, st)
		swap := AnnexedSwap{Swap: Swap{Row: next.Row, Replaces: row.Version}}
		if next.annex != "" || row.annex != "" {
			swap.Annex = &next.annex
		}
		if s.retention > 0 {
			swap.Entries = st.entries(now)
		}
		arrive(requests)
		written, err := s.client.swap(swap, t.patience(requests, swap))
		if err != nil {
			return err
		}
		if refused = row.Version; written {
			row = s.client.copyOf(next.Row)
			row.annex, row.annexRead, row.written = next.annex, true, true
			if st.plan.Active() > 0 {
				t.running.version, t.running.row = next.Version, parsed
			}
			t.observe(row, st)
			t.session.expect(next.Row)
			return nil
		}
	}
}

func arrive(requests []*request) {
	for _, r := range requests {
		if r.arrive != nil {
			r.arrive()
		}
	}
}

// patience gives how long a swap may wait for others. One with an annex does not, since the next
// claims may be of its own shards, and those wait for it.
func (t *task) patience(requests []*request, swap AnnexedSwap) time.Duration {
	if len(requests) == 1 && requests[0].lingers && swap.Annex == nil && t.session.poller.backlog.Load() {
		return t.s.client.timing.Linger()
	}
	return 0
}

// decode spares a run's next write the parsing of its last, which costs more than all the rest.
func (t *task) decode(row copyOfRow, d *stored.Definition, now plan.Time) (*state, error) {
	parsed := t.running.row
	if t.running.row = nil; parsed != nil && t.running.version == row.Version {
		return parsed.state(row, d, now)
	}
	return decode(row, d, now)
}

// persist makes a request for as long as the store fails or the row is locked. It tries once
// even if ctx has ended. If the row is locked it calls delayed, unless that is nil.
func (t *task) persist(ctx context.Context, delayed func(), r *request) error {
	timing, began := t.s.client.timing, time.Now()
	// Most locks are another replica's write, and gone in a moment.
	for wait := time.Millisecond; ; wait = min(2*wait, timing.RetryEvery()) {
		switch err := t.try(r); {
		case errors.Is(err, errLocked):
			if delayed != nil {
				delayed()
			}
			if time.Since(began) > timing.CallTimeout() {
				t.complain(err)
			}
		case isStoreError(err):
			wait, began = timing.RetryEvery(), time.Now()
		default:
			return err
		}
		if !lease.Sleep(ctx, wait, nil) {
			return r.err
		}
	}
}

// tryOnce makes a request, waits out only a brief lock, and reports its events.
func (t *task) tryOnce(r *request) error {
	err := retryLocked(t.s.lifetime, func() error { return t.try(r) })
	t.report(r)
	return err
}

// report tells the task's hooks what came of a request, now that they are free to call back.
func (t *task) report(r *request) {
	events := r.landed
	if r.err == nil {
		events = append(events, r.events...)
	}
	for i, e := range events {
		if e.Kind == scheduling.EventError {
			events[i].Err = taskError(t.name, e.Err)
		}
	}
	t.tell(events...)
	t.closeIfOver()
}

func taskError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cluster: task %.255q: %w", name, err)
}
