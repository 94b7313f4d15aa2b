package registrar_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func Example() {
	ctx := context.Background()
	warm := make(chan struct{})
	warmUp := func(context.Context) error { close(warm); return nil }

	r := registrar.New(scheduling.WithPoolSize(4))
	check(r.AddCronTask("report", work, "0 30 2 * * *", trigger.In(time.UTC)))
	check(r.AddOneTimeTask("warm-up", warmUp, 0))
	check(r.Start(ctx))
	<-warm
	check(r.Destroy(ctx))

	for _, task := range r.Tasks() {
		fmt.Println(task.Name+":", task.Status.Schedule)
	}
	// Output:
	// report: cron 0 30 2 * * * in UTC
	// warm-up: once after 0s
}

// The task types carry what the Add…Task methods leave out: a policy and a scheduler.
func ExampleScheduledTaskRegistrar_Add() {
	r := registrar.New()
	err := r.Add(registrar.CronTask{
		Name:       "export",
		Run:        work,
		Expression: "@hourly",
		Options:    []trigger.Option{trigger.OnMisfire(trigger.MisfireOnce)},
		Policy:     scheduling.Policy{Timeout: 10 * time.Minute, Retries: 3, Backoff: 30 * time.Second},
	})
	check(err)

	task, _ := r.Find("export")
	fmt.Println(task.Status.State, task.Timeout, task.Status.Schedule.Misfire)
	// Output: new 10m0s once
}

func ExampleScheduledTaskRegistrar_Pause() {
	ctx := context.Background()
	r := registrar.New()
	check(r.AddFixedRateTask("sync", work, time.Hour, trigger.InitialDelay(time.Hour)))
	check(r.Start(ctx))

	slower, err := trigger.FixedRate(6 * time.Hour)
	check(err)
	check(r.Pause(ctx, "sync"))
	check(r.Reschedule(ctx, "sync", slower))
	task, _ := r.Find("sync")
	fmt.Println(task.Status.State, task.Status.Schedule)

	check(r.Destroy(ctx))
	// Output: paused fixedRate 6h0m0s
}

func ExampleScheduledTaskRegistrar_RunNow() {
	ctx := context.Background()
	ran := make(chan scheduling.Run)
	r := registrar.New()
	check(r.AddFixedDelayTask("sync", func(ctx context.Context) error {
		run, _ := scheduling.RunFrom(ctx)
		ran <- run
		return nil
	}, time.Hour, trigger.InitialDelay(time.Hour)))
	check(r.Start(ctx))

	check(r.RunNow(ctx, "sync"))
	fmt.Println("manual:", (<-ran).Manual)
	check(r.Destroy(ctx))

	history, err := r.History(ctx, "sync")
	check(err)
	for _, record := range history {
		fmt.Println(record.Name, record.Outcome)
	}
	// Output:
	// manual: true
	// sync succeeded
}

func work(context.Context) error { return nil }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
