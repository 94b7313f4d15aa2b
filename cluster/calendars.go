package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
)

// followCalendars works out again the next time of each instance that has a calendar. It reads them all,
// and so does that only if the calendars' days differ from those by which it was last done on any replica.
func (t *task) followCalendars(ctx context.Context) error {
	days := t.defined().Instances.CalendarDays()
	if days == "" {
		return nil
	}
	if e, err := t.read(ctx); err != nil || e.state.CalendarDays == days {
		return errors.Unwrap(err)
	}
	recheck := func(e *edit) error {
		before := e.Next
		e.Recheck()
		if e.Next == before {
			return errUnchanged
		}
		return nil
	}
	for query := (store.ListQuery{Name: t.name, From: instance.After(""), Limit: link.MaxRows}); ; {
		rows, err := t.s.link.List(ctx, query)
		failures := make([]error, len(rows))
		var writes sync.WaitGroup
		for i, row := range rows {
			query.From = instance.After(row.Key)
			if state, err := decode(row); err == nil && state.InForce().Calendar != "" {
				n := t.entryFor(row.Key)
				n.seen = row
				writes.Go(func() { failures[i] = n.persist(ctx, func() {}, &request{change: recheck}) })
			}
		}
		writes.Wait()
		if err := cmp.Or(err, cmp.Or(failures...)); err != nil {
			return err
		}
		if len(rows) < query.Limit {
			return t.request(ctx, func(e *edit) error { e.state.CalendarDays = days; return nil })
		}
	}
}

// followCalendarsAtStart does that for the calendars that a deploy has brought, however long the store is away.
func (t *task) followCalendarsAtStart() {
	ctx := t.session.ctx
	if drain.Await(ctx, t.session.clocked) != nil {
		return
	}
	for link.IsOutage(t.followCalendars(ctx)) && t.live() && lease.Sleep(ctx, t.s.link.Timing.PollEvery(), nil) {
		continue
	}
}
