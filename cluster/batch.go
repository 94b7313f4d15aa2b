package cluster

import (
	"context"
	"runtime"
	"sync"
)

// maxBatch bounds the rows of one call to the store.
const maxBatch = 1000

// A batcher turns concurrent calls into few: whatever arrives while one batch is on
// its way goes in the next. A lone call waits for nothing.
type batcher[In, Out any] struct {
	do func([]In) ([]Out, error)

	mu      sync.Mutex
	waiting []*batch[In, Out]
	running bool
}

type batch[In, Out any] struct {
	in   []In
	out  []Out
	err  error
	done chan struct{}
}

func (b *batcher[In, Out]) call(ctx context.Context, in In) (out Out, err error) {
	if ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	b.mu.Lock()
	if n := len(b.waiting); n == 0 || len(b.waiting[n-1].in) == maxBatch {
		b.waiting = append(b.waiting, &batch[In, Out]{done: make(chan struct{})})
	}
	mine := b.waiting[len(b.waiting)-1]
	i := len(mine.in)
	mine.in = append(mine.in, in)
	if !b.running {
		b.running = true
		go b.run()
	}
	b.mu.Unlock()

	select {
	case <-ctx.Done():
		return out, context.Cause(ctx)
	case <-mine.done:
	}
	if mine.err != nil {
		return out, mine.err
	}
	return mine.out[i], nil
}

func (b *batcher[In, Out]) run() {
	for {
		runtime.Gosched() // callers that are ready join this batch
		b.mu.Lock()
		if b.running = len(b.waiting) > 0; !b.running {
			b.mu.Unlock()
			return
		}
		next := b.waiting[0]
		b.waiting = b.waiting[1:]
		b.mu.Unlock()
		next.out, next.err = b.do(next.in)
		close(next.done)
	}
}
