package harness

import (
	"context"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// Link gives the store as the replica reaches it, through its faults.
func (r *Replica) Link(s store.Store) store.Store {
	return relay(func(ctx context.Context, c call) error { return r.carry(ctx, s, c) })
}

// SetLatency has each call take up to d each way, even while all is well.
func (r *Replica) SetLatency(d time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latency = d
}

// TakeCalls counts the calls to each method of the store since it was last asked.
func (r *Replica) TakeCalls() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := r.calls
	r.calls = map[string]int{}
	return calls
}

// NextWrite is closed between the replica's next write and its reply, which is where a fault does
// most harm. A later call takes the place of an earlier one.
func (r *Replica) NextWrite() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.nextWrite = make(chan struct{})
	return r.nextWrite
}

func (r *Replica) wrote() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.nextWrite != nil {
		close(r.nextWrite)
		r.nextWrite = nil
	}
}

// luck is what chance has in store for one call.
type luck struct {
	latency, requestDelay, replyDelay time.Duration
	losesRequest, losesReply          bool
}

// begin counts a call and draws its luck. Every delay stays within the fault that causes it.
func (r *Replica) begin(c call) luck {
	slow, lossy := r.left(Slow), r.left(Lossy) > 0
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls[c.method]++
	l := luck{latency: r.upTo(r.latency), losesRequest: lossy && r.chance(20), losesReply: lossy && r.chance(40)}
	longest := MaxDelay
	if r.chance(50) {
		longest /= 10
	}
	delay := min(slow, r.upTo(longest))
	if r.chance(50) {
		l.requestDelay = delay
	} else {
		l.replyDelay = delay
	}
	return l
}

func (r *Replica) chance(percent int) bool { return r.random.IntN(100) < percent }

// upTo gives whole microseconds, as a store keeps them.
func (r *Replica) upTo(limit time.Duration) time.Duration {
	if limit < time.Microsecond {
		return 0
	}
	return time.Duration(r.random.Int64N(limit.Microseconds())+1) * time.Microsecond
}

// carry takes a request to the store and its reply back.
func (r *Replica) carry(ctx context.Context, s store.Store, c call) error {
	r.Awake()
	defer r.Awake()
	if err := ctx.Err(); err != nil {
		return err
	}
	// What a replica has sent arrives though the replica dies meanwhile.
	l, dead := r.begin(c), r.IsDead()
	deliver := func(ctx context.Context) error {
		switch {
		case dead || l.losesRequest || r.left(Down) > 0 || r.left(Hung) > 0:
			return ErrDown
		case c.writes && r.left(ReadOnly) > 0:
			return ErrReadOnly
		}
		return c.request(ctx, s)
	}

	arrival := time.Now().Add(l.latency + l.requestDelay)
	if !Sleep(time.Until(arrival), ctx.Done()) {
		// The caller has given up, and the request is still on its way.
		time.AfterFunc(time.Until(arrival), func() { _ = deliver(context.WithoutCancel(ctx)) })
		return ctx.Err()
	}
	err := deliver(ctx)
	if c.writes && err == nil {
		r.wrote()
		time.Sleep(l.latency)
	}

	hung := r.left(Hung)
	switch {
	case !Sleep(max(hung, l.replyDelay), ctx.Done()):
		return ctx.Err()
	case err != nil:
		return err
	case hung > 0 || l.losesReply || r.IsDead() || r.left(Down) > 0 || c.writes && r.left(Unanswered) > 0:
		return ErrLost
	}
	return nil
}
