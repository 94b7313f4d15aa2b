package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/link"
)

// This file puts many instances by the code that puts one. Each put runs in a coroutine up to its next
// call to the store. Then one read and one write serve all of them, and they go on.

// roundBytes bounds the data of the puts that are under way together.
const roundBytes = 8 << 20

var errOtherPutFailed = errors.New("another put of the same call has failed")

func (t *task) PutInstances(ctx context.Context, puts []instance.Put) (failure error) {
	if len(puts) == 0 {
		return nil
	}
	tx, soon, largest := puts[0].Tx, dueSoon{}, 1
	for _, p := range puts {
		largest = max(largest, len(p.Data))
	}
	putEach := func(yield func(*sharedCall) bool) {
		c := caller{ctx: ctx, link: t.s.link, tx: tx, together: sharedCalls(yield), soon: soon}
		for len(puts) > 0 && failure == nil {
			p := puts[0]
			puts = puts[1:]
			if _, err := t.put(c, p); err != nil && failure == nil {
				failure = fmt.Errorf("instance %q: %w", p.Key, err)
			}
		}
	}
	// Two teams take turns, so that one prepares its calls while the store answers those of the other.
	var team, other []func() (*sharedCall, bool)
	for range min(len(puts), 2*link.MaxRows, roundBytes/largest) {
		resume, stop := iter.Pull(putEach)
		defer stop()
		if len(team) < link.MaxRows {
			team = append(team, resume)
		} else {
			other = append(other, resume)
		}
	}

	served := make(chan error, 1)
	served <- nil
	for otherHasCalls := true; ; team, other = other, team {
		var calls []*sharedCall
		for _, resume := range team {
			if call, waits := resume(); waits {
				calls = append(calls, call)
			}
		}
		if err := cmp.Or(<-served, failure); err != nil {
			failure = err
			return err
		}
		if len(calls) == 0 && !otherHasCalls {
			return t.announce(ctx, tx, soon)
		}
		otherHasCalls = len(calls) > 0
		go func() { served <- t.s.serve(ctx, tx, calls) }()
	}
}

// A sharedCall is a Put if it has swaps, and otherwise a Get. The fields after those are its answer.
type sharedCall struct {
	swaps []store.Swap
	ids   []store.ID

	written []bool
	now     time.Time
	rows    []store.Row
}

// sharedCalls is a [callerStore] that yields each call, and goes on once that has its answer.
type sharedCalls func(*sharedCall) bool

func (yield sharedCalls) Get(_ context.Context, _ string, _ store.Tx, ids []store.ID) (time.Time, []store.Row, error) {
	call := &sharedCall{ids: ids}
	if !yield(call) {
		return time.Time{}, nil, errOtherPutFailed
	}
	return call.now, call.rows, nil
}

func (yield sharedCalls) Put(_ context.Context, _ string, _ store.Tx, swaps []store.Swap) ([]bool, error) {
	call := &sharedCall{swaps: swaps}
	if !yield(call) {
		return nil, errOtherPutFailed
	}
	return call.written, nil
}

// serve answers calls that are about distinct keys.
func (s *Scheduler) serve(ctx context.Context, tx store.Tx, calls []*sharedCall) error {
	gets := slices.DeleteFunc(slices.Clone(calls), func(call *sharedCall) bool { return call.swaps != nil })
	if err := s.serveGets(ctx, tx, gets); err != nil {
		return err
	}
	swaps := make([]store.Swap, 0, len(calls))
	for _, call := range calls {
		swaps = append(swaps, call.swaps...)
	}
	if len(swaps) == 0 {
		return nil
	}
	written, err := s.link.Store.Put(ctx, s.link.Namespace, tx, swaps)
	if err != nil {
		return err
	}
	for _, call := range calls {
		call.written, written = written[:len(call.swaps)], written[len(call.swaps):]
	}
	return nil
}

func (s *Scheduler) serveGets(ctx context.Context, tx store.Tx, calls []*sharedCall) error {
	if len(calls) == 0 {
		return nil
	}
	var ids []store.ID
	askers := map[store.ID]*sharedCall{}
	for _, call := range calls {
		ids = append(ids, call.ids...)
		for _, id := range call.ids {
			askers[id] = call
		}
	}
	// The clock is read here too, since by the time that a caller has its answer the reading is a vague one.
	sent := time.Now()
	now, rows, err := s.link.Store.Get(ctx, s.link.Namespace, tx, ids)
	if err != nil {
		return err
	}
	s.link.ReadClock(now, sent)
	for _, call := range calls {
		call.now = now
	}
	for _, row := range rows {
		askers[row.ID].rows = append(askers[row.ID].rows, row)
	}
	return nil
}
