package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	splitTask, followerTask, refillTask = "split", "follower", "refill"

	shards      = 3
	batchPeriod = 2 * time.Second
	// backfillSize is how many occurrences each process asks for.
	backfillSize = 3
)

// batches is a workload of two tasks. One runs in shards and has a follower, and the other is
// backfilled. In the log, each shard and each backfill is a task of its own.
type batches struct{ recorder *recorder }

func (batches) provide(pp *postprocessor.PostProcessor, r *recorder) error {
	return pp.Provide(func() *batches { return &batches{r} })
}

// ConfigureTasks adds the tasks.
func (b *batches) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	task := func(name string) registrar.CronTask {
		return registrar.CronTask{Name: name, Run: b.run, Expression: "*/2 * * * * *", Options: []trigger.Option{trigger.OnMisfire(trigger.MisfireAll)}}
	}
	split := task(splitTask)
	split.Policy.Shards = shards
	after, err := trigger.AfterTask(splitTask)
	if err != nil {
		return err
	}
	go b.askForBackfill(r)
	return r.Add(task(refillTask), split, registrar.TriggerTask{Name: followerTask, Run: b.run, Trigger: after})
}

// askForBackfill asks for one in an hour that is this process's own.
func (b *batches) askForBackfill(r *registrar.ScheduledTaskRegistrar) {
	self := b.recorder.self
	from := time.Date(2020, 1, 1, self.Start*workers+self.Worker, 0, 0, 0, time.UTC)
	for !started(r.Tasks()) {
		time.Sleep(pollInterval)
	}
	b.recorder.ask(backfillTask(from), func(ctx context.Context) error {
		return r.Backfill(ctx, refillTask, from, from.Add(backfillSize*batchPeriod))
	})
}

func (b *batches) run(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	return b.recorder.do(ctx, logName(run), work{duration: 250 * time.Millisecond})
}

func logName(run scheduling.Run) string {
	switch {
	case run.Shards > 0:
		return shardTask(run.Shard)
	case run.Backfill:
		return backfillTask(run.Scheduled)
	}
	return run.Name
}

func shardTask(shard int) string { return fmt.Sprint(splitTask, "/", shard) }

// backfillTask names a backfill by the hour that it is in.
func backfillTask(t time.Time) string { return refillTask + "/" + t.UTC().Format("2006-01-02T15") }

func (batches) behind(h *history, since time.Time) (tasks []string) {
	ran := func(task string) bool {
		return slices.ContainsFunc(h.byTask[task], func(r *run) bool { return r.completed && r.scheduled.After(since) })
	}
	for _, ask := range h.owed(refillTask+"/", since) {
		if all := h.occurrencesOf(ask.Task); len(all) < backfillSize || !all[len(all)-1].completed() {
			tasks = append(tasks, ask.Task)
		}
	}
	return append(tasks, slices.DeleteFunc([]string{refillTask, followerTask}, ran)...)
}

func (b batches) check(c *checker) {
	specs{refillTask: {next: every(batchPeriod)}}.check(c)
	for _, task := range c.tasksUnder(refillTask + "/") {
		c.checkKept(task)
	}
	c.checkApart(refillTask, func(a, b *run) bool { return a.task != b.task })
	c.checkApart(splitTask, func(a, b *run) bool { return a.task != b.task && !a.scheduled.Equal(b.scheduled) })

	byTime := map[time.Time]map[string]occurrence{}
	for _, task := range append(c.tasksUnder(splitTask), followerTask) {
		c.checkKept(task)
		for _, o := range c.occurrencesOf(task) {
			t := o.scheduled().UTC()
			if byTime[t] == nil {
				byTime[t] = map[string]occurrence{}
			}
			byTime[t][task] = o
		}
	}
	for t, parts := range byTime {
		if next := t.Add(batchPeriod); byTime[next] == nil && next.Before(c.faultsOver) && !c.mayBeErased(next) {
			c.fail(lost, "%s never ran for %s", splitTask, next.Format(clockTime))
		}
		b.checkSplit(c, t, parts)
	}
}

// checkSplit takes the runs for one time: those of each shard, and of the follower.
func (batches) checkSplit(c *checker, t time.Time, parts map[string]occurrence) {
	if whole := parts[splitTask]; whole != nil {
		c.fail(misplaced, "%s is not in shards", whole[0])
	}
	follower, done := parts[followerTask], 0
	for shard := range shards {
		o := parts[shardTask(shard)]
		if o == nil {
			continue
		}
		if follower == nil && o.completed() || follower != nil && slices.ContainsFunc(o, func(r *run) bool { return r.completed && r.ended.Before(follower[0].began) }) {
			done++
		}
	}
	switch {
	case follower != nil && done < shards:
		c.fail(misplaced, "%s began when only %d shards were done", follower[0], done)
	case c.mayBeErased(t) || t.After(c.faultsOver):
	case done < shards || follower == nil:
		c.fail(lost, "for %s, %d shards were done and the follower had %d runs", t.Format(clockTime), done, len(follower))
	}
}

// checkApart sees that no two runs of the tasks under a prefix are live at once, if they are rivals.
func (c *checker) checkApart(prefix string, rivals func(a, b *run) bool) {
	runs := slices.DeleteFunc(slices.Clone(c.runs), func(r *run) bool { return !strings.HasPrefix(r.task, prefix) })
	for _, r := range runs {
		until := r.liveUntil(c.faults)
		for _, later := range runs {
			if later.began.After(r.began) && later.began.Before(until) && rivals(r, later) && r.erasedBy == nil {
				c.fail(overlap, "%s while %s was live", later, r)
			}
		}
	}
}
