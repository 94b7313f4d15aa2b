// Package link is a replica's way to its store. It bounds and combines the calls, and keeps track of
// the store's clock and health. It knows nothing of what the rows mean.
package link

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/lease"
)

// A Link reaches one namespace of a store. Set its exported fields before the first call.
type Link struct {
	Store     store.Store
	Namespace string
	Timing    lease.Timing
	// Failed hears of the start of an outage, and reports whether it had anyone to tell.
	Failed func(error) (told bool)
	// Stepped hears of a step of the store's clock.
	Stepped func(time.Duration)

	Clock  Clock
	Watch  lease.Watch
	Random Random

	health health
	// order numbers reads and writes, to tell which of two copies of a row is the newer.
	order atomic.Uint64
	loads Combiner[*load]
	swaps Combiner[*swap]
}

// A Copy is a row as it was at some moment. Its Version is 0 if there was none.
type Copy struct {
	store.Row
	// Order is greater in the newer of two copies.
	Order uint64
	At    time.Time
}

// An outage is a failure of the store, which is worth trying again.
type outage struct{ error }

func (e outage) Error() string { return "the store cannot be used: " + e.error.Error() }
func (e outage) Unwrap() error { return e.error }

// IsOutage reports a failure of the store. After one, a write may have been applied all the same.
func IsOutage(err error) bool { return err != nil && errors.As(err, new(outage)) }

// Read bounds one call that reads, and notes how it went.
func (l *Link) Read(ctx context.Context, f func(context.Context) error) error {
	return l.call(ctx, reading, f)
}

func (l *Link) call(ctx context.Context, kind callKind, f func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, l.Timing.CallTimeout())
	defer cancel()
	err := f(bounded)
	if err != nil && ctx.Err() != nil {
		return err
	}
	return l.note(kind, err)
}

// CopyOf dates a row that was just written, or that a read is about to fetch.
func (l *Link) CopyOf(row store.Row) Copy {
	return Copy{Row: row, Order: l.order.Add(1), At: time.Now()}
}

func copies(rows []store.Row, dated Copy) []Copy {
	all := make([]Copy, len(rows))
	for i, row := range rows {
		all[i] = Copy{Row: row, Order: dated.Order, At: dated.At}
	}
	return all
}

// ReadClock takes in the store's answer to a call that was sent at that time.
func (l *Link) ReadClock(now, sent time.Time) {
	if step := l.Clock.observe(now, sent, time.Now()); step != 0 {
		l.Stepped(step)
	}
}

// Peek reads the clock, and gives the earliest time in each of the queues.
func (l *Link) Peek(ctx context.Context, queues []string) (first []time.Time, err error) {
	var now time.Time
	sent := time.Now()
	err = l.Read(ctx, func(ctx context.Context) (err error) {
		now, first, err = l.Store.Peek(ctx, l.Namespace, queues)
		switch {
		case err != nil:
			return err
		case len(first) != len(queues):
			return fmt.Errorf("it gave %d answers for %d queues", len(first), len(queues))
		case time.Since(sent) > l.Timing.CallTimeout():
			return context.DeadlineExceeded // As after a freeze, its time says too little.
		}
		return nil
	})
	if err == nil {
		l.ReadClock(now, sent)
	}
	return first, err
}

// Claim takes due rows, and gives the time of the next that is not due yet.
func (l *Link) Claim(request store.ClaimRequest) (rows []Copy, next time.Time, err error) {
	var claimed store.Claimed
	err = l.call(context.Background(), writing, func(ctx context.Context) (err error) {
		claimed, err = l.Store.Claim(ctx, l.Namespace, request)
		return err
	})
	if err != nil {
		return nil, time.Time{}, err
	}
	return copies(claimed.Rows, l.CopyOf(store.Row{})), claimed.Next, nil
}

// Queued gives rows of a queue.
func (l *Link) Queued(ctx context.Context, query store.QueueQuery) ([]Copy, error) {
	return l.fetch(ctx, func(ctx context.Context) ([]store.Row, error) { return l.Store.Queued(ctx, l.Namespace, query) })
}

// List gives rows of one name.
func (l *Link) List(ctx context.Context, query store.ListQuery) ([]Copy, error) {
	return l.fetch(ctx, func(ctx context.Context) ([]store.Row, error) { return l.Store.List(ctx, l.Namespace, query) })
}

func (l *Link) fetch(ctx context.Context, read func(context.Context) ([]store.Row, error)) ([]Copy, error) {
	var rows []store.Row
	dated := l.CopyOf(store.Row{})
	err := l.Read(ctx, func(ctx context.Context) (err error) {
		rows, err = read(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return copies(rows, dated), nil
}

// Prune removes some of the history's entries that were recorded before that time.
func (l *Link) Prune(ctx context.Context, before time.Time, limit int) (removed int, err error) {
	err = l.call(ctx, writing, func(ctx context.Context) (err error) {
		removed, err = l.Store.Prune(ctx, l.Namespace, before, limit)
		return err
	})
	return removed, err
}

// Erase removes all the entries of a name whose keys begin with prefix.
func (l *Link) Erase(ctx context.Context, name, prefix string) (err error) {
	for removed := MaxRows; err == nil && removed == MaxRows; {
		err = l.call(ctx, writing, func(ctx context.Context) (err error) {
			removed, err = l.Store.Erase(ctx, l.Namespace, name, prefix, MaxRows)
			return err
		})
	}
	return err
}

// Count counts rows.
func (l *Link) Count(ctx context.Context, query store.CountQuery) (count int, err error) {
	err = l.Read(ctx, func(ctx context.Context) (err error) {
		count, err = l.Store.Count(ctx, l.Namespace, query)
		return err
	})
	return count, err
}

// Groups names those that have rows in a queue.
func (l *Link) Groups(ctx context.Context, query store.GroupQuery) (groups []string, err error) {
	err = l.Read(ctx, func(ctx context.Context) (err error) {
		groups, err = l.Store.Groups(ctx, l.Namespace, query)
		return err
	})
	return groups, err
}

// Queues names the first few queues that have rows.
func (l *Link) Queues(ctx context.Context, limit int) (queues []string, err error) {
	err = l.Read(ctx, func(ctx context.Context) (err error) {
		queues, err = l.Store.Queues(ctx, l.Namespace, "", limit)
		return err
	})
	return queues, err
}
