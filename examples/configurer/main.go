// Configurer sets a pool of 42 workers and adds a task with a trigger of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/trigger"
)

// Config is a registrar.SchedulingConfigurer.
type Config struct{ report func(string) }

// ConfigureTasks is called once, before any task is scheduled.
func (c *Config) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	start := time.Now()
	// Each wait is as long as all the time that has passed.
	doubling := trigger.Func(func(tc trigger.Context) (time.Time, bool) {
		if tc.LastScheduled.IsZero() {
			start = tc.Now
			return start.Add(250 * time.Millisecond), true
		}
		return tc.LastScheduled.Add(tc.LastScheduled.Sub(start)), true
	})
	probe := func(context.Context) error {
		c.report(fmt.Sprint("probe after ", time.Since(start).Round(50*time.Millisecond)))
		return nil
	}
	return errors.Join(r.SetPoolSize(42), r.AddTriggerTask("probe", probe, doubling))
}

func newApp(report func(string)) (*postprocessor.PostProcessor, error) {
	pp := postprocessor.New(dig.New())
	return pp, pp.Provide(func() *Config { return &Config{report} })
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	pp, err := newApp(func(line string) { fmt.Println(line) })
	if err == nil {
		err = pp.Run(ctx)
	}
	if cancel(); err != nil {
		log.Fatal(err)
	}
}
