package simulate

import (
	"context"
	"errors"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/harness"
	"github.com/springtime/springtime/test/simulate/check"
)

var errWork = errors.New("the work failed")

// work is what one run will do.
type work struct {
	length time.Duration
	result check.Result
	panics bool
	// stubborn work ignores its context, and succeeds.
	stubborn bool
}

func newWork(d dice) work {
	w := work{length: d.upTo(oneOf(d, time.Millisecond, time.Second, time.Second, 3*time.Second, 2*lease)), result: check.Succeeded}
	switch {
	case d.chance(10):
		w.stubborn = true
	case d.chance(20):
		w.result = oneOf(d, check.Failed, check.Failed, check.Failed, check.GaveUp)
	}
	w.panics = d.chance(10)
	return w
}

// run is the function of every task.
func (p *process) run(ctx context.Context) error { return p.runWith(ctx, 0) }

// runWith is that of a method of instances.
func (p *process) runWith(ctx context.Context, data int) error {
	info, _ := scheduling.RunFrom(ctx)
	token, _ := cluster.TokenFrom(ctx)
	r := &check.Run{
		Task: firstName(info.Name), Process: p.Name, Scheduled: info.Scheduled.Sub(p.w.epoch), Attempt: info.Attempt, Manual: info.Manual,
		Key: info.Key, Data: data, Shard: info.Shard, Shards: info.Shards, Backfill: info.Backfill, Previous: info.Previous.Sub(p.w.epoch),
		Token: token, Span: check.Span{From: p.w.now(), To: check.Forever}, Result: check.Unfinished,
	}
	job := work{length: time.Millisecond, result: check.Succeeded}
	d := newDice(p.w.seed+uint64(r.Task[0])<<32+uint64(r.Shard+r.Data)<<40, uint64(r.From/time.Second)<<8+uint64(r.Attempt))
	p.record(func(h *check.History) {
		h.Runs = append(h.Runs, r)
		if !closed(p.w.calm) {
			job = newWork(d)
			if p.w.poison.strikes(p, r) {
				job.length = lease
			}
		}
	})
	noteCancellation := func() {
		p.record(func(*check.History) {
			if ctx.Err() != nil && r.Cause == "" && r.Result == check.Unfinished {
				r.Cause, r.Cancelled = causeOf(ctx), p.w.now()
			}
		})
	}
	defer context.AfterFunc(ctx, noteCancellation)()

	if p.w.history.Workload == check.Resumes {
		return p.resume(ctx, r, d)
	}
	if job.stubborn {
		harness.Sleep(job.length, p.replica.Dead())
	} else if !harness.Sleep(job.length, ctx.Done()) {
		job.result = check.Failed
	}
	p.writeOwnKey(ctx, r, d)
	p.replica.Awake()
	noteCancellation()
	p.record(func(*check.History) { r.To, r.Result = p.w.now(), job.result })

	switch {
	case job.result == check.Succeeded:
		return nil
	case job.result == check.GaveUp:
		return scheduling.Permanent(errWork)
	case job.panics && (ctx.Err() == nil || causeOf(ctx) == check.Interrupted):
		panic(errWork)
	}
	return errWork
}

func causeOf(ctx context.Context) check.Cause {
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, scheduling.ErrInterrupted):
		return check.Interrupted
	case errors.Is(cause, cluster.ErrLeaseLost):
		return check.LeaseLost
	case errors.Is(cause, context.DeadlineExceeded):
		return check.TimedOut
	}
	return check.ShutDown
}
