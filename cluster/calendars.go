package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
)

// watchCalendars follows each method's calendars at its start, and whenever a replica comes or goes.
func (n *session) watchCalendars() {
	for {
		select {
		case <-n.calendars:
		case <-n.ctx.Done():
			return
		}
		for _, t := range n.methods() {
			if err := t.followCalendars(n.ctx); link.IsOutage(err) || errors.Is(err, link.ErrLocked) {
				lease.Sleep(n.ctx, n.s.link.Timing.PollEvery(), nil)
				lease.Signal(n.calendars)
			}
		}
	}
}

// followCalendars notes this replica's workdays in the method's row. If that leaves it to this replica, it
// then works out the instances' times again.
func (t *task) followCalendars(ctx context.Context) error {
	days := t.defined().Instances.CalendarDays()
	if days == "" {
		return nil
	}
	select {
	case <-t.session.joined:
	case <-t.done:
		return scheduling.ErrEnded
	case <-ctx.Done():
		return fmt.Errorf("it has not reached the store yet: %w", context.Cause(ctx))
	}
	var follows bool
	var changes int64
	err := t.editCalendars(ctx, func(c *stored.Calendars) {
		view := t.session.view()
		follows = c.Note(view.Self, days, view.Left)
		changes = c.Changes
	})
	if err != nil || !follows {
		return err
	}
	if err := t.recheckInstances(ctx); err != nil {
		return err
	}
	return t.editCalendars(ctx, func(c *stored.Calendars) { c.Followed = max(c.Followed, changes) })
}

func (t *task) editCalendars(ctx context.Context, change func(*stored.Calendars)) error {
	return link.Await(ctx, func() error {
		return t.tryOnce(&request{fresh: true, change: func(e *edit) error {
			change(&e.state.Calendars)
			return nil
		}})
	})
}

// recheckInstances works out again the next time of each instance that has a calendar. It reads them all.
func (t *task) recheckInstances(ctx context.Context) error {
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
		if err := cmp.Or(err, cmp.Or(failures...)); err != nil || len(rows) < query.Limit {
			return err
		}
	}
}
