package main

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// delayTolerance allows for a replica's dating a run's end by the store's last
// answer, which a busy machine may be slow to read.
const delayTolerance = inTransit

// Tasks has a task for each kind of trigger.
type Tasks struct {
	_ scheduling.Scheduled `method:"Work" name:"cron" cron:"* * * * * *" misfire:"all"`
	_ scheduling.Scheduled `method:"Work" name:"rate" fixedRate:"400ms" misfire:"all"`
	_ scheduling.Scheduled `method:"Work" name:"skip" fixedRate:"1500ms" misfire:"all" onCrash:"skip"`
	_ scheduling.Scheduled `method:"Work" name:"delay" fixedDelay:"800ms"`
	_ scheduling.Scheduled `method:"Work" name:"long" fixedDelay:"300ms"`
	_ scheduling.Scheduled `method:"Work" name:"early" initialDelay:"500ms"`
	_ scheduling.Scheduled `method:"Work" name:"late" initialDelay:"4s"`

	run func(context.Context) error
}

// ConfigureTasks adds the task that no tag can declare.
func (t *Tasks) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	return r.AddTriggerTask("custom", t.Work, trigger.Func(func(c trigger.Context) (time.Time, bool) {
		if c.LastScheduled.IsZero() {
			return c.Now.Truncate(time.Second).Add(time.Second), true
		}
		return unevenStep(c.LastScheduled), true
	}))
}

// Work does what the task's spec says.
func (t *Tasks) Work(ctx context.Context) error { return t.run(ctx) }

// A spec is what a task does, and when it must. One with neither next nor delay runs once.
type spec struct {
	work
	next  func(time.Time) time.Time
	delay time.Duration
	skip  bool
}

// specs are tasks by name. They are the workload of [Tasks], and have the rules of [crowd] too.
type specs map[string]spec

func everyTrigger() specs {
	const ms = time.Millisecond
	return specs{
		"cron":   {work: work{duration: 100 * ms}, next: every(time.Second)},
		"rate":   {work: work{duration: 20 * ms}, next: every(400 * ms)},
		"skip":   {work: work{duration: 600 * ms}, next: every(1500 * ms), skip: true},
		"custom": {work: work{duration: 20 * ms}, next: unevenStep},
		"delay":  {work: work{duration: 800 * ms, ignoresContext: true}, delay: 800 * ms},
		"long":   {work: work{duration: lease * 5 / 4}, delay: 300 * ms},
		"early":  {work: work{duration: 100 * ms}},
		"late":   {work: work{duration: time.Second}},
	}
}

func every(period time.Duration) func(time.Time) time.Time {
	return func(t time.Time) time.Time { return t.Add(period) }
}

// unevenStep goes to 300 ms past each second, and from there to the next second.
func unevenStep(t time.Time) time.Time {
	if second := t.Truncate(time.Second); !second.Equal(t) {
		return second.Add(time.Second)
	}
	return t.Add(300 * time.Millisecond)
}

func (s specs) provide(pp *postprocessor.PostProcessor, r *recorder) error {
	return pp.Provide(func() *Tasks { return &Tasks{run: s.runWith(r)} })
}

func (s specs) runWith(r *recorder) func(context.Context) error {
	return func(ctx context.Context) error {
		run, _ := scheduling.RunFrom(ctx)
		return r.do(ctx, run.Name, s[run.Name].work)
	}
}

func (s specs) behind(h *history, since time.Time) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(task string) bool {
		return slices.ContainsFunc(h.byTask[task], func(r *run) bool {
			switch spec := s[task]; {
			case spec.next != nil:
				return r.completed && r.scheduled.After(since)
			case spec.delay != 0: // A hiccup is noted only afterwards, and must not take back what was shown.
				return r.completed && (r.crash == nil || r.crash.Kind == hiccup) && r.ended.After(since)
			}
			return r.completed
		})
	})
}

func (s specs) check(c *checker) {
	for _, task := range slices.Sorted(maps.Keys(s)) {
		spec, all := s[task], c.occurrencesOf(task)
		for _, o := range all {
			c.checkOccurrence(o, spec.skip, spec.next != nil)
		}
		spec.checkSchedule(c, all)
		if spec.next != nil || spec.delay != 0 {
			c.checkResumed(task)
		}
	}
}

func (s spec) checkSchedule(c *checker, all []occurrence) {
	spent := map[fault]bool{}
	for i := 1; i < len(all); i++ {
		before, r := all[i-1].last(), all[i][0]
		switch {
		case c.wipedBetween(before, r): // The task started afresh.
		case s.next != nil:
			due := s.next(before.scheduled)
			for ; due.Before(r.scheduled); due = s.next(due) {
				if s.skip && c.claimCrashed(due, before, r, spent) {
					c.givenUp++
				} else {
					c.fail(lost, "%s never ran for %s", r.task, due.Format(clockTime))
				}
			}
			if !due.Equal(r.scheduled) {
				c.fail(misplaced, "%s is not on the schedule", r)
			}
		case s.delay == 0:
			c.fail(repeated, "%s, of a one-time task", r)
		case before.erasedBy != nil || r.erasedBy != nil: // The delay counts from a run that the store kept.
		case r.began.Sub(before.ended) < s.delay-delayTolerance:
			c.fail(shortDelay, "%s only %v after %s ended", r, r.began.Sub(before.ended), before)
		}
	}
}
