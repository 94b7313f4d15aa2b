package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const orderPrefix, reportKey = "order/", "report"

// instances is a workload in which every process keeps putting one-time instances, and keeps putting one
// recurring instance again. In the log, each key is a task.
type instances struct {
	recorder *recorder
	field    *scheduling.Instances[time.Duration]
}

func (instances) provide(pp *postprocessor.PostProcessor, r *recorder) error {
	return pp.Provide(func() *instances { return &instances{r, new(scheduling.Instances[time.Duration])} })
}

// ConfigureTasks adds the method, and begins to put.
func (w *instances) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	soon, soonErr := trigger.After(300 * time.Millisecond)
	eachSecond, cronErr := trigger.Cron("* * * * * *", trigger.OnMisfire(trigger.MisfireAll))
	go func() {
		for n := 0; ; n++ {
			time.Sleep(700 * time.Millisecond)
			key := fmt.Sprint(orderPrefix, w.recorder.self, "/", n)
			w.recorder.ask(key, func(ctx context.Context) error { return w.field.Put(ctx, key, soon, 400*time.Millisecond) })
			w.recorder.ask(reportKey, func(ctx context.Context) error { return w.field.Put(ctx, reportKey, eachSecond, 300*time.Millisecond) })
		}
	}()
	return errors.Join(soonErr, cronErr, r.Add(registrar.InstancesTask[time.Duration]{
		Name: "instances", Instances: w.field,
		Run: func(ctx context.Context, d time.Duration) error {
			run, _ := scheduling.RunFrom(ctx)
			return w.recorder.do(ctx, run.Key, work{duration: d})
		},
	}))
}

func (instances) behind(h *history, since time.Time) []string {
	return append(h.neverCompleted(orderPrefix, since), reportSpecs().behind(h, since)...)
}

func reportSpecs() specs { return specs{reportKey: {next: every(time.Second)}} }

func (instances) check(c *checker) {
	for _, key := range c.tasksUnder(orderPrefix) {
		c.checkKept(key)
		spec{}.checkSchedule(c, c.occurrencesOf(key))
	}
	c.checkKept(reportKey)
	kept := c.firstKeptPut(reportKey)
	reportSpecs()[reportKey].checkSchedule(c, slices.DeleteFunc(c.occurrencesOf(reportKey), func(o occurrence) bool { return o[0].began.Before(kept) }))
}

// firstKeptPut gives when a key was first put by a write that no restore or failover took back.
// Until then it may have started afresh at each put.
func (h *history) firstKeptPut(key string) (first time.Time) {
	for _, ask := range h.asks {
		lost := slices.ContainsFunc(h.faults, func(f fault) bool {
			return f.isLossy() && ask.At.After(f.LostFrom) && ask.At.Before(f.Until)
		})
		if ask.Task == key && !lost && (first.IsZero() || ask.At.Before(first)) {
			first = ask.At
		}
	}
	return first
}
