package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/compat"
	"github.com/springtime/springtime/trigger"
)

const pauseReason = `ticket "4711": größer`

// recordTasks fills the default namespace. A first replica makes the tasks' past and shuts down.
// A second has one worker, which the task Claimed keeps.
func (r *recording) recordTasks(ctx context.Context) {
	r.makePast(ctx)
	time.Sleep(4 * compat.BacklogPeriod)

	second := r.start(ctx, compat.Default, "second", 1)
	// On River, the job of a task that the replica lacks is put off, so this one gets its turn.
	second.add(block, compat.Claimed)
	second.await(compat.Claimed, stuckAfter(0))
	for _, task := range compat.Tasks() {
		if task.Name != compat.Claimed {
			second.add(succeed, task.Name)
			second.await(task.Name, func(s scheduling.Status) bool { return s.State != scheduling.StateNew })
		}
	}
	compat.Check(second.RunNow(ctx, compat.Manual))
	compat.Check(second.Reschedule(ctx, compat.Rescheduled, compat.Override()))
	if r.database.Engine != compat.River {
		second.add(succeed, compat.Orders)
		second.put(ctx, compat.Orders, compat.KeyDue, at(2))
	}
}

func (r *recording) makePast(ctx context.Context) {
	first := r.start(ctx, compat.Default, "first", 8)
	defer first.stop()
	// leave withdraws the replica from a task, whose row then stays as it is.
	leave := func(name string, runs int64) {
		first.await(name, ran(runs))
		compat.Check(first.Remove(ctx, name))
	}
	for _, name := range []string{compat.RanOnRate, compat.RanOnDelay, compat.Finished, compat.Paused} {
		first.add(succeed, name)
		first.await(name, ran(1))
	}
	compat.Check(first.PauseWithReason(ctx, compat.Paused, pauseReason))
	compat.Check(first.RunNow(ctx, compat.Paused))
	first.await(compat.Paused, func(s scheduling.Status) bool { return s.Last.Manual })

	first.add(misbehave(), compat.Eventful)
	leave(compat.Eventful, 12)
	first.add(func(context.Context, compat.Order) error { return errors.New("try again") }, compat.Retrying)
	leave(compat.Retrying, 1)
	rate := compat.Must(trigger.FixedRate(compat.BacklogPeriod, trigger.OnMisfire(trigger.MisfireAll)))
	compat.Check(first.Add(compat.Task{Name: compat.Backlog, Trigger: rate}.With(succeed)))
	leave(compat.Backlog, 2)
	first.add(block, compat.HandedOver)
	first.await(compat.HandedOver, stuckAfter(0))
}

// misbehave goes through the outcomes. The run that times out has occurrences dropped.
func misbehave() compat.Work {
	var runs atomic.Int64
	return func(ctx context.Context, order compat.Order) error {
		switch runs.Add(1) % 4 {
		case 1:
			return nil
		case 2:
			return block(ctx, order)
		case 3:
			panic("out of range")
		}
		return awkwardError()
	}
}

func awkwardError() error { return errors.New("it's \"broken\":\n\t5 € <short> \\ ") }
