package conformance

import (
	"context"
	"runtime"
	"sync"

	"github.com/springtime/springtime/scheduling"
)

func localOptions(r *replica) []scheduling.Option {
	if r.wall == nil {
		return nil
	}
	return []scheduling.Option{scheduling.WithWallClock(r.wall)}
}

func openPool(*fleet) starter {
	return func(r *replica) scheduler {
		opts := append(localOptions(r), scheduling.WithPoolSize(workers), scheduling.WithGracePeriod(r.grace))
		return must(scheduling.NewPoolScheduler(opts...))
	}
}

func openLone(*fleet) starter {
	return func(r *replica) scheduler {
		s := &goroutinePerTask{options: localOptions(r)}
		s.ctx, s.cancel = context.WithCancel(context.Background())
		return s
	}
}

// goroutinePerTask is the scheduler that docs/reference/extending.md shows how to write.
type goroutinePerTask struct {
	options []scheduling.Option
	ctx     context.Context
	cancel  context.CancelFunc
	loops   sync.WaitGroup
}

func (s *goroutinePerTask) Schedule(t scheduling.Task) (scheduling.Future, error) {
	r, err := scheduling.NewReschedulingRunnable(t, s.options...)
	if err != nil {
		return nil, err
	}
	s.loops.Go(func() {
		for r.Wait(s.ctx) {
			if t.AllowOverlap {
				s.loops.Go(func() { r.Run(s.ctx) })
				runtime.Gosched()
			} else {
				r.Run(s.ctx)
			}
		}
	})
	return r, nil
}

func (s *goroutinePerTask) Shutdown(context.Context) error {
	s.cancel()
	s.loops.Wait()
	return nil
}
