package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/saved"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
)

// This file has what users do to many of a method's instances at once.

func (t *task) DeleteInstances(ctx context.Context, which instance.Selection) (deleted int, err error) {
	if t.s.lifetime.Err() != nil {
		return 0, scheduling.ErrShutdown
	}
	if err := t.readMethod(ctx, 0); err != nil {
		return 0, err
	}
	deletePage := func(rows []link.Copy) error {
		count, err := t.deleteRows(ctx, slices.DeleteFunc(slices.Clone(rows), isStub), which)
		deleted += count
		if err == nil && which.Forget { // A stub that has changed or is locked is one of a key that is being put again.
			_, err = t.s.link.Remove(slices.DeleteFunc(rows, func(row link.Copy) bool { return !isStub(row) }))
		}
		return err
	}
	names := t.names()
	if which.Forget {
		names = append(names, names[:len(names)-1]...) // Rows that were moved meanwhile have left stubs.
	}
	err = t.eachPageUnder(ctx, names, which, deletePage)
	if err == nil {
		err = saved.Erase(ctx, t.s.link, t.historyNames(), which.Prefix)
	}
	if err == nil && which.Forget {
		err = t.forgetRecords(ctx, which.Prefix)
	}
	return deleted, err
}

func (t *task) EachKey(ctx context.Context, which instance.Selection, visit func(keys []string) error) error {
	if err := t.readMethod(ctx, 0); err != nil {
		return err
	}
	return t.eachPageUnder(ctx, t.names(), which, func(rows []link.Copy) error {
		if err := t.readMethod(ctx, 0); err != nil { // Otherwise each of the changes that follow would read it.
			return err
		}
		var keys []string
		for _, row := range slices.DeleteFunc(rows, isStub) {
			keys = append(keys, row.Key)
		}
		return visit(keys)
	})
}

// eachPageUnder hands over the rows of a selection under each of the names in turn.
func (t *task) eachPageUnder(ctx context.Context, names []string, which instance.Selection, use func([]link.Copy) error) error {
	for _, name := range names {
		if err := t.s.eachPage(ctx, store.ListQuery{Name: name, From: which.From, Failed: which.Failed}, which.Prefix, use); err != nil {
			return err
		}
	}
	return nil
}

// eachPage hands over the rows of a query whose keys begin with prefix, one call's worth at a time.
func (s *Scheduler) eachPage(ctx context.Context, query store.ListQuery, prefix string, use func([]link.Copy) error) error {
	query.Limit = link.MaxRows
	for ctx.Err() == nil {
		rows, err := s.link.List(ctx, query)
		rows = slices.DeleteFunc(rows, func(row link.Copy) bool { return !strings.HasPrefix(row.Key, prefix) })
		if len(rows) == 0 {
			return err
		}
		query.From = instance.After(rows[len(rows)-1].Key)
		if err := use(rows); err != nil || len(rows) < query.Limit {
			return err
		}
	}
	return context.Cause(ctx)
}

// deleteRows makes all its writes at once, so that they share a call to the store.
func (t *task) deleteRows(ctx context.Context, rows []link.Copy, which instance.Selection) (deleted int, _ error) {
	found, failures := make([]bool, len(rows)), make([]error, len(rows))
	deletion := func(i int) func(*edit) error {
		return func(e *edit) (err error) {
			found[i], err = e.deleteSelected(which)
			return err
		}
	}
	var writes sync.WaitGroup
	for i, row := range rows {
		writes.Go(func() {
			n, r := t.entryFor(row.Key), &request{change: deletion(i), patience: t.s.link.Timing.Linger()}
			n.seen = row
			failures[i] = n.try(r)
			n.report(r)
		})
	}
	writes.Wait()
	var failure error
	for i, err := range failures {
		// A single write waits for a transaction that has the row, and replaces a damaged one.
		if failure == nil && (errors.Is(err, link.ErrLocked) || errors.Is(err, errDamaged)) {
			_, err = t.writeFor(caller{ctx: ctx, link: t.s.link}, rows[i].Key, mostlyThere, deletion(i))
		}
		if err == nil && found[i] {
			deleted++
		}
		failure = cmp.Or(failure, err)
	}
	return deleted, failure
}

// deleteSelected is the change for one row of a selection.
func (e *edit) deleteSelected(which instance.Selection) (found bool, _ error) {
	if which.Failed && !e.row.Failed {
		return false, errUnchanged
	}
	found, err := e.Write(0, e.deleteInstance)
	if !which.Forget {
		return found, err
	}
	for i := range e.Turns { // Even an instance that was deleted before may have a run in flight.
		if turn := &e.Turns[i]; turn.Claimed() {
			turn.Overtaken, e.state.ForgottenClaim, err = true, turn.Claim.ID, nil
		}
	}
	return found, err
}

// dropForgottenRecords keeps what a forgotten key's last run makes out of the row and the long history.
func (e *edit) dropForgottenRecords() {
	if e.state.ForgottenClaim == 0 {
		return
	}
	e.Records = nil
	if e.Turn(e.state.ForgottenClaim) == nil {
		e.state.ForgottenClaim = 0
	}
}

// forgetRecords removes what is left of deleted keys, in the method's row and in the long history.
func (t *task) forgetRecords(ctx context.Context, prefix string) error {
	err := t.request(ctx, func(e *edit) error {
		e.state.Summary.Forget(prefix)
		e.state.Summary.Mark(prefix, t.s.link.Clock.Latest())
		return nil
	})
	for _, name := range t.historyNames() {
		if err == nil {
			err = t.s.link.Erase(ctx, name, prefix)
		}
	}
	return err
}

func (t *task) CountInstances(ctx context.Context) (instance.Counts, error) {
	due, err := t.countDue(ctx)
	if err != nil {
		return instance.Counts{}, err
	}
	failed, failedErr := t.s.link.Count(ctx, store.CountQuery{FailedOf: t.name, Limit: instance.MaxCount})
	waiting, waitingErr := t.s.link.Count(ctx, store.CountQuery{Queue: stored.WaitingQueue(t.name), Later: true, Limit: instance.MaxCount})
	running, runningErr := t.running(ctx)
	return instance.Counts{Due: due, Running: len(running), Waiting: waiting, Failed: failed}, cmp.Or(failedErr, waitingErr, runningErr)
}
