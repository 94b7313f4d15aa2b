package scheduling_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func ExamplePoolScheduler() {
	pool, err := scheduling.NewPoolScheduler(scheduling.WithPoolSize(4))
	check(err)
	soon, err := trigger.After(10 * time.Millisecond)
	check(err)

	future, err := pool.Schedule(scheduling.Task{Name: "greet", Trigger: soon, Run: func(context.Context) error {
		fmt.Println("hello")
		return nil
	}})
	check(err)
	<-future.Done()
	fmt.Println(future.Status().State)
	check(pool.Shutdown(context.Background()))
	// Output:
	// hello
	// finished
}

// A run that outlasts the grace period has its context cancelled, and is named.
func ExamplePoolScheduler_Shutdown() {
	pool, err := scheduling.NewPoolScheduler(scheduling.WithGracePeriod(10 * time.Millisecond))
	check(err)
	now, err := trigger.After(0)
	check(err)
	began := make(chan struct{})
	_, err = pool.Schedule(scheduling.Task{Name: "export", Trigger: now, Run: func(ctx context.Context) error {
		close(began)
		<-ctx.Done()
		return nil
	}})
	check(err)

	<-began
	fmt.Println(pool.Shutdown(context.Background()))
	// Output: scheduling: shutdown: task "export" had to be cancelled: context deadline exceeded
}

// The second failure is permanent, so four of the five retries are not used.
func ExamplePermanent() {
	pool, err := scheduling.NewPoolScheduler(scheduling.WithErrorHandler(
		func(_ context.Context, run scheduling.Run, err error) { fmt.Println(run.Name, run.Attempt, err) }))
	check(err)
	now, err := trigger.After(0)
	check(err)

	future, err := pool.Schedule(scheduling.Task{
		Name:    "upload",
		Trigger: now,
		Policy:  scheduling.Policy{Timeout: time.Minute, Retries: 5, Backoff: time.Millisecond},
		Run: func(ctx context.Context) error {
			if run, _ := scheduling.RunFrom(ctx); run.Attempt == 1 {
				return errors.New("connection reset")
			}
			return scheduling.Permanent(errors.New("no such bucket"))
		},
	})
	check(err)
	<-future.Done()
	check(pool.Shutdown(context.Background()))
	// Output:
	// upload 1 connection reset
	// upload 2 no such bucket
}

// The logical time stays the same however late the run is.
func ExampleRunFrom() {
	closeBooks := func(ctx context.Context) error {
		run, _ := scheduling.RunFrom(ctx)
		fmt.Println("closing", run.Scheduled.AddDate(0, 0, -1).Format(time.DateOnly))
		return nil
	}

	pool, err := scheduling.NewPoolScheduler()
	check(err)
	longAgo, err := trigger.At(time.Date(2020, time.March, 1, 0, 0, 0, 0, time.UTC))
	check(err)
	future, err := pool.Schedule(scheduling.Task{Name: "books", Trigger: longAgo, Run: closeBooks})
	check(err)
	<-future.Done()
	check(pool.Shutdown(context.Background()))
	// Output: closing 2020-02-29
}

// This is the whole loop of a scheduler of your own.
func ExampleReschedulingRunnable() {
	now, err := trigger.After(0)
	check(err)
	task := scheduling.Task{Name: "fragile", Trigger: now, Run: func(context.Context) error { panic("oops") }}
	r, err := scheduling.NewReschedulingRunnable(task, scheduling.WithErrorHandler(
		func(_ context.Context, _ scheduling.Run, err error) { fmt.Println(err) }))
	check(err)

	ctx := context.Background()
	for r.Wait(ctx) {
		r.Run(ctx)
	}
	fmt.Println(r.Status().Last.Outcome)
	// Output:
	// panic: oops
	// panicked
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
