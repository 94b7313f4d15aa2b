package springriver

import (
	"context"
	"sync"
)

// A waker has River's clients fetch from a queue when a job in it falls due. Left
// alone they would find the job at their next poll, up to a second later.
type waker struct {
	mu     sync.Mutex
	queues map[string]bool
	signal chan struct{}
}

func newWaker() *waker { return &waker{queues: map[string]bool{}, signal: make(chan struct{}, 1)} }

// wake never blocks. Calls that come together make one notification.
func (w *waker) wake(queue string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queues[queue] = true
	select {
	case w.signal <- struct{}{}:
	default:
	}
}

func (w *waker) run(ctx context.Context, s *store) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.signal:
		}
		w.mu.Lock()
		queues := w.queues
		w.queues = map[string]bool{}
		w.mu.Unlock()
		for queue := range queues {
			call, cancel := context.WithTimeout(ctx, minTransactionTime)
			_ = s.announce(call, queue) // River's poll makes up for a lost one
			cancel()
		}
	}
}
