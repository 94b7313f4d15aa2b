package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/drain"
)

// A link is a replica's way to the store: it bounds, batches and retries the calls,
// and keeps track of the store's clock.
type link struct {
	*config
	store  Store
	failed func(error)
	// abandoned is closed when Shutdown has returned: a call that fails is not tried again.
	abandoned chan struct{}

	loads batcher[string, Row]
	swaps batcher[Swap, bool]
	clock atomic.Pointer[reading]
}

// A reading is the store's time at some moment between two local ones.
type reading struct{ store, sent, received time.Time }

// storeError is a failure of the store, which is worth trying again.
type storeError struct{ error }

func (e storeError) Error() string { return "the store cannot be used: " + e.error.Error() }

func (e storeError) Unwrap() error { return e.error }

func newLink(c *config, store Store, failed func(error)) *link {
	l := &link{config: c, store: store, failed: failed, abandoned: make(chan struct{})}
	l.loads.do = func(names []string) ([]Row, error) { return l.load(context.Background(), names) }
	l.swaps.do = l.swap
	return l
}

// now is the store's time, never ahead of it. There must have been a poll.
func (l *link) now() time.Time {
	r := l.clock.Load()
	return r.store.Add(time.Since(r.received))
}

// surelyBefore gives how long the store's clock is certain not to reach t.
func (l *link) surelyBefore(t time.Time) time.Duration {
	r := l.clock.Load()
	return t.Sub(r.store) - time.Since(r.sent)
}

func (l *link) call(ctx context.Context, f func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, l.callTimeout())
	defer cancel()
	err := f(bounded)
	if err == nil || ctx.Err() != nil {
		return err
	}
	l.failed(storeError{err})
	return storeError{err}
}

func (l *link) poll(ctx context.Context, limit int, skip []string) (p Poll, err error) {
	err = l.call(ctx, func(ctx context.Context) error {
		sent := time.Now()
		if p, err = l.store.Poll(ctx, l.namespace, limit, skip); err != nil {
			return err
		}
		if time.Since(sent) > l.callTimeout() {
			return context.DeadlineExceeded // as after a freeze: its time says too little
		}
		l.clock.Store(&reading{p.Now, sent, time.Now()})
		return nil
	})
	return p, err
}

// load gives a row for each name, with version 0 if there is none.
func (l *link) load(ctx context.Context, names []string) ([]Row, error) {
	found := make(map[string]Row, len(names))
	err := l.call(ctx, func(ctx context.Context) error {
		rows, err := l.store.Load(ctx, l.namespace, names)
		for _, row := range rows {
			found[row.Name] = row
		}
		return err
	})
	rows := make([]Row, len(names))
	for i, name := range names {
		rows[i] = found[name]
		rows[i].Name = name
	}
	return rows, err
}

// swap counts a second write to one name as lost.
func (l *link) swap(swaps []Swap) ([]bool, error) {
	first, distinct := make(map[string]int, len(swaps)), make([]Swap, 0, len(swaps))
	for i, s := range swaps {
		if _, repeated := first[s.Name]; !repeated {
			first[s.Name], distinct = i, append(distinct, s)
		}
	}
	written := make([]bool, len(swaps))
	return written, l.call(context.Background(), func(ctx context.Context) error {
		answers, err := l.store.Swap(ctx, l.namespace, distinct)
		if err == nil && len(answers) != len(distinct) {
			return fmt.Errorf("it gave %d answers to %d swaps", len(answers), len(distinct))
		}
		for i, ok := range answers {
			written[first[distinct[i].Name]] = ok
		}
		return err
	})
}

func replacing(old, next Row) Swap {
	next.Version = 1 + rand.Int64N(1<<62)
	return Swap{Row: next, Replaces: old.Version}
}

// rewrite applies change to a row until a swap wins. It starts from row if that has
// a version, and otherwise loads it. With an error it gives the row as last seen.
func (l *link) rewrite(ctx context.Context, row Row, change func(Row) (Row, error)) (Row, error) {
	for fresh := row.Version == 0; ; fresh = true {
		if fresh {
			loaded, err := l.loads.call(ctx, row.Name)
			if err != nil {
				return row, err
			}
			row = loaded
		}
		next, err := change(row)
		if err != nil || fresh && next.Data == row.Data {
			return row, err
		}
		swap := replacing(row, next)
		if written, err := l.swaps.call(ctx, swap); err != nil {
			return row, err
		} else if written {
			return swap.Row, nil
		}
	}
}

// persist calls f for as long as it is the store that fails.
func (l *link) persist(ctx context.Context, f func() error) error {
	for {
		err := f()
		if err == nil || !errors.As(err, new(storeError)) || drain.Closed(l.abandoned) || !sleep(ctx, l.retryEvery(), l.abandoned) {
			return err
		}
	}
}

// sleep waits for d or a signal, and reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration, signal <-chan struct{}) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-signal:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
