// Scheduler shows a TaskScheduler of your own: this one gives each task a goroutine,
// as Spring's SimpleAsyncTaskScheduler gives it a thread.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

// GoroutinePerTask decides only when and where. Panics, timeouts, retries and the
// trigger are the runnable's business.
type GoroutinePerTask struct{ loops sync.WaitGroup }

// Schedule implements scheduling.TaskScheduler.
func (s *GoroutinePerTask) Schedule(task scheduling.Task) (scheduling.Future, error) {
	r, err := scheduling.NewReschedulingRunnable(task)
	if err != nil {
		return nil, err
	}
	s.loops.Go(func() {
		for r.Wait(context.Background()) {
			r.Run(context.Background())
		}
	})
	return r, nil
}

// Shutdown is called by Destroy, after it has cancelled and drained the tasks.
func (s *GoroutinePerTask) Shutdown(ctx context.Context) error {
	ended := make(chan struct{})
	go func() { s.loops.Wait(); close(ended) }()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Jobs has a slow task that would hold up the quick one on a single worker.
type Jobs struct {
	_ scheduling.Scheduled `method:"Slow" fixedDelay:"1m"`
	_ scheduling.Scheduled `method:"Quick" fixedRate:"1s"`

	report func(string)
}

// Slow takes two and a half seconds.
func (j *Jobs) Slow() {
	time.Sleep(2500 * time.Millisecond)
	j.report("slow")
}

// Quick takes no time.
func (j *Jobs) Quick() { j.report("quick") }

func newApp(report func(string)) (*postprocessor.PostProcessor, error) {
	pp := postprocessor.New(dig.New())
	return pp, errors.Join(
		pp.Provide(func() *GoroutinePerTask { return &GoroutinePerTask{} }), // the only scheduler is the default
		pp.Provide(func() *Jobs { return &Jobs{report: report} }),
	)
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 3500*time.Millisecond)
	pp, err := newApp(func(line string) { fmt.Println(line) })
	if err == nil {
		err = pp.Run(ctx)
	}
	if cancel(); err != nil {
		log.Fatal(err)
	}
}
