package simulate

import (
	"context"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
	"github.com/springtime/springtime/trigger"
)

// firstBatches gives a task with fixed times, a chain of two after it, and sometimes a second follower.
func (w *world) firstBatches() release {
	d := w.dice
	first := check.Schedule{Kind: check.Cron, Period: oneOf[time.Duration](d, 6, 10, 15) * time.Second, Misfire: trigger.MisfireAll}
	after := func(name string) check.Schedule { return check.Schedule{Kind: check.Follower, After: name} }
	r := release{{name: "a", schedule: first}, {name: "b", schedule: after("a")}, {name: "c", schedule: after("b")}, {name: "d", schedule: after("a")}}
	r = r[:oneOf(d, 2, 3, 3, 4)]
	for i := range r {
		r[i].policy = batchPolicy(d)
	}
	return r
}

func batchPolicy(d dice) scheduling.Policy {
	p := newPolicy(d)
	p.Jitter, p.MaxLateness, p.Retries, p.Shards = 0, 0, oneOf(d, 0, 1, 2, 2), oneOf(d, 0, 0, 1, 2, 3, 5)
	return p
}

func changeBatch(_ *world, d dice, task *definition) {
	if d.chance(50) {
		task.policy = batchPolicy(d)
	}
}

// backfill asks for a few occurrences from before the history began. Some ranges overlap.
func backfill(w *world, p *process, d dice) {
	if d.chance(5) {
		period := w.current()[0].schedule.Period
		from := -period * time.Duration(4+d.IntN(20))
		p.control(check.Control{Kind: check.Backfill, Task: "a", Range: check.Span{From: from, To: from + period*time.Duration(1+d.IntN(3))}})
	}
}

func cancelBackfill(_ *world, p *process, _ dice) {
	p.control(check.Control{Kind: check.CancelBackfill, Task: "a"})
}

// recordBatches adds each task's progress and long history.
func (p *process) recordBatches() {
	health, first := withTimeout(p.registrar.Health), len(p.w.history.Statuses) == 0
	for _, task := range p.registrar.Tasks() {
		s := check.Status{Task: task.Name, Process: p.Name, State: task.Status.State, Backfill: task.Status.Backfill, Overdue: task.Status.Overdue, Health: health}
		p.record(func(h *check.History) { h.Statuses = append(h.Statuses, s) })
		if !first {
			continue
		}
		page := must(p.registrar.SearchHistory(context.Background(), task.Name, scheduling.HistoryQuery{Limit: 1000}))
		p.record(func(h *check.History) {
			for _, r := range page.Records {
				h.Records = append(h.Records, check.Record{
					Task: task.Name, Process: r.Replica, Scheduled: r.Scheduled.Sub(p.w.epoch), Start: r.Start.Sub(p.w.epoch), Attempt: r.Attempt,
					Manual: r.Manual, Backfill: r.Backfill, Shard: r.Shard, Shards: r.Shards, Outcome: r.Outcome, Reason: r.Reason,
				})
			}
		})
	}
}
