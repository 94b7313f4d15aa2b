package springriver_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/riverqueue/river"

	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// Tasks can be checked before there is a database. To run them, make the River
// client from workers and call Connect, as examples/river does.
func Example() {
	workers := river.NewWorkers()
	s, err := springriver.NewScheduler(workers, springriver.WithTaskQueue("export", "heavy"))
	if err != nil {
		log.Fatal(err)
	}
	hourly, err := trigger.FixedRate(time.Hour)
	if err != nil {
		log.Fatal(err)
	}
	task := scheduling.Task{Name: "export", Trigger: hourly, Run: func(context.Context) error { return nil }}
	fmt.Println(s.Validate(task))
	task.AllowOverlap = true
	fmt.Println(s.Validate(task))
	// Output:
	// <nil>
	// springriver: task "export": overlap cannot be allowed, since a stored task has one occurrence open at a time; remove it, or use a pool scheduler
}

// A control is stored in the task's row, so any process can give it.
func Example_controls() {
	ctx, tasks := context.Background(), registrar.New() // in an application, the post-processor's
	err := errors.Join(
		tasks.PauseWithReason(ctx, "Reports.Export", "the warehouse is being moved"),
		tasks.RunNow(ctx, "Reports.Export"), // a manual run works during a pause
	)
	fmt.Println(err)
}
