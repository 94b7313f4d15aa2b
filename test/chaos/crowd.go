package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	crowdSize   = 10
	crowdPeriod = 2 * time.Second
)

// A crowd is a workload of like tasks, spread over their period. Whenever the store
// fails, some are about to finish and some about to be claimed, which a single task
// seldom is. Every other one has onCrash skip.
type crowd struct {
	specs
	recorder *recorder
}

func newCrowd() crowd {
	c := crowd{specs: specs{}}
	for i := range crowdSize {
		c.specs[crowdTask(i)] = spec{work: work{duration: crowdPeriod * 2 / 5}, next: every(crowdPeriod), skip: i%2 == 1}
	}
	return c
}

func crowdTask(i int) string { return fmt.Sprint("crowd", i) }

func (c crowd) provide(pp *postprocessor.PostProcessor, r *recorder) error {
	return pp.Provide(func() *crowd { return &crowd{c.specs, r} })
}

// ConfigureTasks adds the tasks.
func (c *crowd) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) (err error) {
	for i := range crowdSize {
		rate, rateErr := trigger.FixedRate(crowdPeriod,
			trigger.InitialDelay(crowdPeriod/crowdSize*time.Duration(i)), trigger.OnMisfire(trigger.MisfireAll))
		task := registrar.TriggerTask{Name: crowdTask(i), Trigger: rate, Run: c.runWith(c.recorder)}
		if c.specs[task.Name].skip {
			task.Policy.OnCrash = scheduling.CrashSkip
		}
		err = errors.Join(err, rateErr, r.Add(task))
	}
	return err
}
