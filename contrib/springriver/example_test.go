package springriver_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/riverqueue/river"

	"github.com/springtime/springtime/contrib/springriver"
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
