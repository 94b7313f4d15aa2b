package main

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/compat"
	"github.com/springtime/springtime/trigger"
)

// record brings the tasks into their states and dumps the database. A first replica
// makes their past and shuts down. A second has one worker, which the task Claimed
// keeps, so all else that is due waits. To whoever opens the dump, it has died.
func record(ctx context.Context, d *compat.Database) (string, compat.Reports) {
	defer d.Close()
	makePast(ctx, d)
	time.Sleep(4 * compat.BacklogPeriod)

	second := d.NewReplica(ctx, "second", 1)
	defer second.Stop()
	second.Work()
	tasks := compat.Tasks()
	// On River, the job of a task that the replica lacks is put off, so this one gets its turn.
	claimed := schedule(second, compat.TaskNamed(compat.Claimed), block)
	await(claimed, running)
	futures := map[string]scheduling.Future{compat.Claimed: claimed}
	for _, task := range slices.DeleteFunc(tasks, func(t compat.Task) bool { return t.Name == compat.Claimed }) {
		futures[task.Name] = schedule(second, task, succeed)
		await(futures[task.Name], func(s scheduling.Status) bool { return s.State != scheduling.StateNew })
	}
	if manual, ok := futures[compat.Manual].(scheduling.Controller); ok {
		compat.Check(manual.RunNow(ctx))
		compat.Check(futures[compat.Rescheduled].(scheduling.Controller).Reschedule(ctx, compat.Override()))
	}
	time.Sleep(5 * time.Second) // for the retry and the override to fall due, and every status to be fresh

	reports := compat.Reports{Dumped: time.Now().UTC(), Tasks: map[string]compat.Report{}}
	for name, f := range futures {
		reports.Tasks[name] = compat.ReportOf(ctx, f)
	}
	return d.Dump(ctx), reports
}

func makePast(ctx context.Context, d *compat.Database) {
	first := d.NewReplica(ctx, "first", 8)
	defer first.Stop()
	first.Work()
	ran := func(times int64) func(scheduling.Status) bool {
		return func(s scheduling.Status) bool { return s.Runs >= times }
	}
	// leave withdraws the replica from a task, whose row then stays as it is.
	leave := func(f scheduling.Future, when func(scheduling.Status) bool) {
		await(f, when)
		f.Cancel()
		<-f.Done()
	}
	for _, name := range []string{compat.RanOnRate, compat.RanOnDelay, compat.Finished} {
		await(schedule(first, compat.TaskNamed(name), succeed), ran(1))
	}
	paused := schedule(first, compat.TaskNamed(compat.Paused), succeed)
	await(paused, ran(1))
	if c, ok := paused.(scheduling.Controller); ok {
		compat.Check(c.Pause(ctx))
		compat.Check(c.RunNow(ctx))
	}
	leave(paused, ran(2))
	leave(schedule(first, compat.TaskNamed(compat.Eventful), misbehave()), ran(12))
	leave(schedule(first, compat.TaskNamed(compat.Retrying), func(context.Context) error { return errors.New("try again") }), ran(1))
	rate := compat.Must(trigger.FixedRate(compat.BacklogPeriod, trigger.OnMisfire(trigger.MisfireAll)))
	leave(schedule(first, compat.Task{Name: compat.Backlog, Trigger: rate}, succeed), ran(2))
	await(schedule(first, compat.TaskNamed(compat.HandedOver), block), running)
}

func succeed(context.Context) error { return nil }

func block(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// misbehave goes through the outcomes. The run that times out has occurrences dropped.
func misbehave() func(context.Context) error {
	var runs atomic.Int64
	return func(ctx context.Context) error {
		switch runs.Add(1) % 4 {
		case 1:
			return nil
		case 2:
			return block(ctx)
		case 3:
			panic("out of range")
		}
		return errors.New("it's \"broken\":\n\t5 € <short> \\ ")
	}
}

func running(s scheduling.Status) bool { return s.State == scheduling.StateRunning }

func schedule(r compat.Replica, task compat.Task, run func(context.Context) error) scheduling.Future {
	given := task.With(run)
	given.Hooks = &scheduling.Hooks{Logger: slog.New(slog.DiscardHandler)}
	return compat.Must(r.Schedule(given))
}

func await(f scheduling.Future, reached func(scheduling.Status) bool) {
	for deadline := time.Now().Add(time.Minute); !reached(f.Status()); time.Sleep(60 * time.Millisecond) {
		if time.Now().After(deadline) {
			panic("a task did not reach its state: " + f.Status().Schedule.String())
		}
	}
}
