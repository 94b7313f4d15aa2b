package simulate

import (
	"context"
	"errors"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/harness"
	"github.com/springtime/springtime/test/simulate/check"
	"github.com/springtime/springtime/trigger"
)

// This file has the workload in which runs save checkpoints, snooze, hand over and complete.

func resumesWorkload() workload {
	return workload{
		firstRelease: (*world).firstResumes, change: changeResumable, read: (*process).recordStatuses, traffic: putOnce,
		ownSteps: []step{pause, control(check.Interrupt), rename}, mainSteps: []step{crash, freeze, deploy},
	}
}

// firstResumes gives a task with shards, one without, and a method.
func (w *world) firstResumes() release {
	cron := check.Schedule{Kind: check.Cron, Period: 15 * time.Second, Misfire: trigger.MisfireAll}
	r := release{{name: "a", schedule: cron}, {name: "b", schedule: cron}, {name: method, schedule: check.Schedule{Kind: check.Method}}}
	for i := range r {
		r[i].policy = methodPolicy(w.dice)
	}
	r[0].policy.Shards = 3
	return r
}

func changeResumable(w *world, d dice, task *definition) {
	shards := task.policy.Shards
	changeMethod(w, d, task)
	task.policy.Shards = shards
}

// resume is the work of a run of this workload. It ignores the end of its context, so that an attempt
// which has lost its claim still tries to write.
func (p *process) resume(ctx context.Context, r *check.Run, d dice) error {
	stopping := scheduling.Stopping(ctx)
	ctx = context.WithoutCancel(ctx)
	found, _, err := scheduling.LastCheckpoint[int](ctx)
	resumed := &check.Resumed{Run: r, Found: found}
	info, _ := scheduling.RunFrom(ctx)
	resumed.Snoozes = info.Snoozes
	p.record(func(h *check.History) { h.Resumed = append(h.Resumed, resumed) })

	for err == nil && !closed(p.w.calm) && d.chance(60) {
		handsOver := !harness.Sleep(d.upTo(oneOf(d, time.Second, time.Second, lease)), stopping)
		err = p.save(ctx, r, false)
		scheduling.Progress(ctx, int64(p.w.now()), 0)
		if err == nil && handsOver {
			err = scheduling.Snooze(0)
		}
	}
	if err == nil && d.chance(30) {
		err = p.save(ctx, r, true)
	}
	if err == nil && !closed(p.w.calm) {
		harness.Sleep(d.upTo(time.Second), p.replica.Dead())
		err = oneOf(d, nil, nil, errWork, scheduling.Snooze(d.upTo(lease)), scheduling.Snooze(d.upTo(lease)))
	}
	p.replica.Awake()
	p.record(func(*check.History) {
		resumed.Wait, resumed.Snoozed = scheduling.Snoozed(err)
		r.To, r.Result = p.w.now(), check.Succeeded
		if err != nil {
			r.Result = check.Failed
		}
		if resumed.Snoozed {
			r.Result = check.Snoozed
		}
	})
	return err
}

// save writes a completion, or a checkpoint whose value is its own place in the history.
func (p *process) save(ctx context.Context, r *check.Run, completes bool) error {
	p.replica.Awake()
	save, number := &check.Save{By: r, Completes: completes, Call: check.Span{From: p.w.now(), To: check.Forever}}, 0
	p.record(func(h *check.History) {
		h.Saves = append(h.Saves, save)
		number = len(h.Saves)
	})
	if number == 0 {
		return errors.New("the process is dead")
	}
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	var err error
	if completes {
		err = scheduling.Complete(ctx)
	} else {
		err = scheduling.Checkpoint(ctx, number)
	}
	p.record(func(*check.History) { save.Call.To, save.Stored = p.w.now(), err == nil })
	return err
}
