// Package lease keeps a claim alive while its attempt runs, and says when another
// process's claim may be taken over. The cluster and River share it.
//
// It measures only elapsed time in this process. The store's clock is the scheduler's concern.
package lease

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// ErrLost is the cause of an attempt that was cancelled because its lease may have ended.
var ErrLost = errors.New("the lease was lost")

// Timing is the length of a lease. All other times follow from it, so that there is one
// thing to set.
type Timing time.Duration

// RenewEvery is the time between renewals.
func (t Timing) RenewEvery() time.Duration { return time.Duration(t) / 3 }

// PollEvery is the longest time between two looks at the store.
func (t Timing) PollEvery() time.Duration { return min(time.Second, time.Duration(t)/5) }

// RetryEvery is the wait after a call to the store has failed.
func (t Timing) RetryEvery() time.Duration { return t.PollEvery() / 4 }

// Linger is how long, in a backlog, a result may wait to be written together with others.
func (t Timing) Linger() time.Duration { return t.PollEvery() / 50 }

// CallTimeout bounds a call to the store.
func (t Timing) CallTimeout() time.Duration { return max(2*time.Second, t.RenewEvery()) }

// safe is how long an attempt may go on after a renewal. The rest of the lease is the time
// that it has to stop before another process may begin.
func (t Timing) safe() time.Duration { return time.Duration(t) - time.Duration(t)/6 }

// A Lease is one claim as its holder sees it.
type Lease struct {
	Timing Timing
	// Since is a moment before the store began to count the lease.
	Since time.Time
	// Renew has the store count it afresh, and gives the new Since. It gives ErrLost if the claim is gone; after any
	// other error it is tried again. It returns soon after ctx ends.
	Renew func(ctx context.Context) (since time.Time, err error)

	lapsed atomic.Bool

	mu      sync.Mutex
	failure error // of the renewals since the last that succeeded
}

// Lapsed reports that the attempt was cancelled because its lease may have ended.
func (l *Lease) Lapsed() bool { return l.lapsed.Load() }

// Confirm renews a claim whose answer was slow, since it may have been taken over meanwhile.
// After an error the attempt must not begin.
func (l *Lease) Confirm(ctx context.Context) error {
	for time.Since(l.Since) > time.Duration(l.Timing)/2 {
		if err := l.renew(ctx); err != nil {
			return err
		}
	}
	return nil
}

// renew tries until the store answers or ctx ends.
func (l *Lease) renew(ctx context.Context) error {
	for {
		since, err := l.Renew(ctx)
		if ctx.Err() != nil && err != nil {
			return err
		}
		l.mu.Lock()
		l.failure = err
		l.mu.Unlock()
		if err == nil {
			l.Since = since
		}
		if err == nil || errors.Is(err, ErrLost) || !Sleep(ctx, l.Timing.RetryEvery(), nil) {
			return err
		}
	}
}

// keep renews the lease until stop is called. It calls lose when the claim is gone, or may be.
func (l *Lease) keep(lose func()) (stop func()) {
	left := func() time.Duration { return l.Timing.safe() - time.Since(l.Since) }
	untilRenewal := func() time.Duration { return l.Timing.RenewEvery() - time.Since(l.Since) }
	// A timer, not the store, ends the attempt: the store may be what hangs.
	lapse := time.AfterFunc(left(), lose)
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	// Most attempts end before their first renewal, and so never need this goroutine.
	renewals := time.AfterFunc(untilRenewal(), func() {
		defer close(stopped)
		err := l.renew(ctx)
		for ; err == nil; err = l.renew(ctx) {
			lapse.Reset(left())
			if !Sleep(ctx, untilRenewal(), nil) {
				return
			}
		}
		if errors.Is(err, ErrLost) {
			lose()
		}
	})
	return func() {
		if cancel(); !renewals.Stop() {
			<-stopped
		}
		lapse.Stop()
	}
}

// Sleep waits for d or a signal, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration, signal <-chan struct{}) bool {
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

// Signal ends a [Sleep] on c, now or at its next start. It never waits.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
