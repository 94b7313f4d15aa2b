// Timer uses the pool as a java.util.Timer, with no container and no tags. Two tasks
// are due after one second, and the first takes two seconds or panics.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func slow(context.Context) error { time.Sleep(2 * time.Second); return nil }

func panics(context.Context) error { panic("this would kill a JDK Timer") }

// secondStart gives how long after it was scheduled the second task began.
func secondStart(workers int, first func(context.Context) error) (began time.Duration, err error) {
	timer, err := scheduling.NewPoolScheduler(scheduling.WithPoolSize(workers),
		scheduling.WithErrorHandler(func(_ context.Context, run scheduling.Run, err error) { fmt.Printf("  %s: %v\n", run.Name, err) }))
	if err != nil {
		return 0, err
	}
	inOneSecond, err := trigger.After(time.Second)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if _, err = timer.Schedule(scheduling.Task{Name: "first", Run: first, Trigger: inOneSecond}); err != nil {
		return 0, err
	}
	second, err := timer.Schedule(scheduling.Task{Name: "second", Trigger: inOneSecond, Run: func(context.Context) error {
		began = time.Since(start)
		return nil
	}})
	if err != nil {
		return 0, err
	}
	<-second.Done()
	return began, timer.Shutdown(context.Background())
}

func main() {
	show := func(title string, workers int, first func(context.Context) error) {
		fmt.Println(title)
		began, err := secondStart(workers, first)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("  the second began after", began.Round(100*time.Millisecond))
	}
	show("One worker, and the first is slow:", 1, slow)
	show("Two workers:", 2, slow)
	show("One worker, and the first panics:", 1, panics)
}
