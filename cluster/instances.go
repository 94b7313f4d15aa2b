package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/saved"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file has what users do to single instances.

// A caller reaches the store for one call of a user's, within any transaction of theirs. It is bounded
// by their context alone, and says nothing of the store's health: it may wait for another transaction,
// or fail because of theirs.
type caller struct {
	ctx  context.Context
	link *link.Link
	tx   store.Tx
	// together, unless it is nil, takes its calls in place of the store.
	together callerStore
	// soon, unless it is nil, gets the rows that it has written and that are to be announced.
	soon dueSoon
}

// A callerStore is the part of a store that a caller uses.
type callerStore interface {
	Get(ctx context.Context, namespace string, tx store.Tx, ids []store.ID) (time.Time, []store.Row, error)
	Put(ctx context.Context, namespace string, tx store.Tx, swaps []store.Swap) ([]bool, error)
}

func (c caller) store() callerStore {
	if c.together != nil {
		return c.together
	}
	return c.link.Store
}

func (c caller) get(ids ...store.ID) ([]store.Row, error) {
	l, sent := c.link, time.Now()
	now, rows, err := c.store().Get(c.ctx, l.Namespace, c.tx, ids)
	if err == nil {
		l.ReadClock(now, sent)
	}
	return rows, err
}

func (c caller) Load(id store.ID) (link.Copy, error) {
	row := c.link.CopyOf(store.Row{ID: id})
	rows, err := c.get(id)
	if len(rows) > 0 {
		row.Row = rows[0]
	}
	return row, err
}

func (c caller) Swap(s store.Swap, _ time.Duration) (bool, error) {
	written, err := c.store().Put(c.ctx, c.link.Namespace, c.tx, []store.Swap{s})
	return err == nil && written[0], err
}

func (t *task) PutInstance(ctx context.Context, p instance.Put) (written bool, err error) {
	soon := dueSoon{}
	written, err = t.put(caller{ctx: ctx, link: t.s.link, tx: p.Tx, soon: soon}, p)
	if err == nil {
		err = t.announce(ctx, p.Tx, soon)
	}
	return written && err == nil, err
}

// mostDeadlines lets an instance be put whose occurrences come faster than the store answers.
const mostDeadlines = 3

// put first takes the key for a new one, which most are, and so needs one statement.
func (t *task) put(c caller, p instance.Put) (written bool, err error) {
	d := t.defined()
	if trigger.Describe(p.Trigger).Kind == trigger.KindCustom {
		return false, errors.New("a custom trigger cannot be stored; use one from package trigger, or have each run put the next with trigger.At")
	}
	schedule, err := d.Override(p.Trigger)
	if err != nil {
		return false, err
	}
	trace, deadlines := instance.TraceOf(c.ctx, d.Instances.TracePut), 0
	return t.writeFor(c, p.Key, mostlyNew, func(e *edit) error {
		if p.IfAbsent && e.state.Exists() {
			return errUnchanged
		}
		next, err := d.TriggerFor(e.onThisHost(schedule))
		if err != nil {
			return err
		}
		var before *trigger.Description
		if e.state.Exists() {
			described := e.describe(e.state.InForce())
			before = &described
		}
		old := e.Trigger
		e.Trigger = next
		if err := e.Put(before, old); err != nil {
			return err
		}
		e.state.Variants, e.state.RefusedBy = []stored.Variant{{Declaration: stored.Declaration{Schedule: schedule}}}, nil
		e.data, e.state.Trace = p.Data, trace
		if before == nil || before.Kind == trigger.KindOneTime || !plan.Same(*before, trigger.Describe(next)) {
			e.Distinguish()
		}
		// If the write is held up past the first occurrence, an instance that has been deleted since may have run that.
		if e.row.Version == 0 && e.Next.Scheduled > e.Now && schedule.Kind != trigger.KindOneTime && deadlines < mostDeadlines {
			e.deadline, deadlines = stored.Micros(e.Next.Scheduled), deadlines+1
		}
		return nil
	})
}

func (t *task) DeleteInstance(ctx context.Context, key string, o instance.Options) (found bool, err error) {
	return t.writeFor(caller{ctx: ctx, link: t.s.link, tx: o.Tx}, key, mostlyThere, (*edit).deleteInstance)
}

func (e *edit) deleteInstance() error {
	if !e.state.Exists() {
		return errUnchanged
	}
	e.Delete()
	e.state.Trace = ""
	e.state.History, e.data = nil, "null" // The row stays until a run in flight ends, but the user's data does not.
	return nil
}

// These say whether a write is first tried on a missing row, or begins with a read.
const mostlyNew, mostlyThere = true, false

// writeFor makes a user's Put or Delete, and reports whether it wrote.
func (t *task) writeFor(c caller, key string, likelyNew bool, write func(*edit) error) (made bool, err error) {
	ctx, s, n := c.ctx, t.s, t.entryFor(key)
	if s.lifetime.Err() != nil {
		return false, scheduling.ErrShutdown
	}
	var claim int64
	if own, ok := ctx.Value(runKey{}).(*run); ok && own.id == n.id && own.task.s == s {
		claim = own.claim
	}
	var ended []saved.Ref
	r := &request{fresh: !likelyNew || claim != 0, creates: likelyNew, mends: true, change: func(e *edit) (err error) {
		before := e.SavedWork()
		made, err = e.Write(claim, func() error { return write(e) })
		ended = e.endedOf(before)
		if !made {
			return cmp.Or(err, errUnchanged)
		}
		return nil
	}}
	if !r.fresh && s.link.Clock.Vague(s.lease) { // A delay counts by the store's clock.
		if _, err := c.get(); err != nil {
			return false, err
		}
	}
	n.rows, n.seen = c, s.link.CopyOf(store.Row{ID: n.id})
	err = link.RetryLocked(ctx, func() error { return n.try(r) })
	n.report(r)
	if err == nil {
		err = c.removeSaved(ended)
	}
	if made && err == nil && c.soon != nil {
		t.noteIfSoon(c.soon, n.seen.Row)
	}
	return made && err == nil, err
}

func (t *task) EditInstance(ctx context.Context, key string, change func(*plan.Step) error) error {
	if err := t.readMethod(ctx, methodAge); err != nil {
		return err
	}
	return t.entryFor(key).request(ctx, func(e *edit) error {
		switch {
		case !e.state.Exists():
			return instance.ErrNotFound
		case e.unfollowed != nil:
			return e.unfollowedError()
		}
		return change(&e.Step)
	})
}

func (e *edit) unfollowedError() error {
	return fmt.Errorf("this replica cannot follow its stored schedule %q; put it again, or delete it: %w", e.describe(e.state.InForce()), e.unfollowed)
}

func (t *task) ListInstances(ctx context.Context, q instance.Query) (views []instance.View, err error) {
	if err := t.readMethod(ctx, 0); err != nil {
		return nil, err
	}
	names := t.names()
	if !q.Exact {
		if names, err = t.namesInUse(ctx); err != nil {
			return nil, err
		}
	}
	// The method's own row has the empty key.
	query := store.ListQuery{From: max(q.From, instance.After("")), Failed: q.Failed, Limit: q.Limit}
	for {
		rows, last, err := t.s.listUnder(ctx, names, query)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if view, exists := t.view(row); exists && len(views) < q.Limit {
				views = append(views, view)
			}
		}
		if last == "" || q.Exact || len(views) == q.Limit {
			return views, nil
		}
		query.From, query.Limit = instance.After(last), min(2*query.Limit, link.MaxRows)
	}
}

// listUnder makes a query under each of the names, and gives one row for each key up to last, in order.
// Last is empty if no rows follow.
func (s *Scheduler) listUnder(ctx context.Context, names []string, query store.ListQuery) (rows []link.Copy, last string, _ error) {
	byKey := map[string]link.Copy{}
	for _, query.Name = range names {
		page, err := s.link.List(ctx, query)
		if err != nil {
			return nil, "", err
		}
		for _, row := range page {
			if !isStub(row) {
				byKey[row.Key] = row
			}
		}
		if len(page) == query.Limit {
			end := page[len(page)-1].Key
			last = min(cmp.Or(last, end), end)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if last == "" || key <= last {
			rows = append(rows, byKey[key])
		}
	}
	return rows, last, nil
}

func (t *task) view(row link.Copy) (_ instance.View, exists bool) {
	e, err := t.open(row)
	if err == nil && e.unfollowed != nil {
		err = e.unfollowedError()
	}
	if err != nil {
		return instance.View{Key: row.Key, Data: row.Data, Ended: true, Err: err}, true
	}
	history, err := e.state.History.Records()
	view := instance.ViewOf(&e.Step, row.Key, row.Data, history)
	view.Err, view.Group = err, e.definition.Instances.GroupOf(row.Data)
	return view, e.state.Exists()
}
