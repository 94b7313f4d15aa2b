package main

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
)

const changedTask = "changed"

// changedSchedule is a workload whose schedule changes with the deploy. Old
// processes declare the even seconds, and new ones the odd.
type changedSchedule struct{ recorder *recorder }

func (changedSchedule) provide(pp *postprocessor.PostProcessor, r *recorder) error {
	return pp.Provide(func() *changedSchedule { return &changedSchedule{r} })
}

// ConfigureTasks adds the task.
func (w *changedSchedule) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	expression := "1/2 * * * * *"
	if w.recorder.self.Old {
		expression = "0/2 * * * * *"
	}
	return r.AddCronTask(changedTask, func(ctx context.Context) error {
		return w.recorder.do(ctx, changedTask, work{duration: 20 * time.Millisecond})
	}, expression)
}

// onOwnSchedule reports whether a run is for a time that its own process declares.
func onOwnSchedule(r *run) bool { return r.process.Old == (r.scheduled.Second()%2 == 0) }

func (changedSchedule) behind(h *history, since time.Time) []string {
	if slices.ContainsFunc(h.byTask[changedTask], func(r *run) bool { return r.completed && r.scheduled.After(since) && onOwnSchedule(r) }) {
		return nil
	}
	return []string{changedTask}
}

// check allows the other version's schedule only until the fleet has had time to notice
// that the last process with it has gone.
func (changedSchedule) check(c *checker) {
	for _, o := range c.occurrencesOf(changedTask) {
		c.checkOccurrence(o, false, false)
		changing := slices.ContainsFunc(c.faults, func(f fault) bool {
			return f.isRoll() && o.scheduled().After(f.At) && o.scheduled().Before(f.Until.Add(recovery))
		})
		if o.scheduled().Nanosecond() != 0 || !changing && !onOwnSchedule(o[0]) {
			c.fail(misplaced, "%s is not on the schedule in force", o[0])
		}
	}
	c.checkResumed(changedTask)
}
