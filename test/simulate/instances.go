package simulate

import (
	"context"
	"fmt"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
	"github.com/springtime/springtime/trigger"
)

const method = "m"

func (w *world) firstInstances() release {
	task := definition{name: method, schedule: check.Schedule{Kind: check.Method}}
	task.policy, task.concurrency = methodPolicy(w.dice), oneOf(w.dice, 0, 0, 2)
	return release{task}
}

func methodPolicy(d dice) scheduling.Policy {
	p := newPolicy(d)
	p.MaxLateness = 0
	return p
}

func changeMethod(_ *world, d dice, task *definition) {
	if d.chance(25) {
		task.policy = methodPolicy(d)
	}
}

// someKey is often one of a few, so that calls meet each other and runs, and otherwise one that is left alone.
func someKey(d dice) string { return fmt.Sprint("k", oneOf(d, d.IntN(2), d.IntN(6), d.IntN(100))) }

func useInstance(w *world, p *process, d dice) {
	c := check.Control{Kind: oneOf(d, check.Put, check.Put, check.Put, check.Put, check.PutIfAbsent, check.Delete, check.RunNow), Key: someKey(d)}
	if c.Kind == check.Put || c.Kind == check.PutIfAbsent {
		delay := d.upTo(oneOf(d, time.Millisecond, lease))
		recurring := check.Schedule{Kind: check.Cron, Period: 10 * time.Second, Offset: oneOf(d, 0, 0, 3*time.Second), Misfire: trigger.MisfireAll}
		c.Schedule = oneOf(d, check.Schedule{Kind: check.After, Offset: delay}, check.Schedule{Kind: check.At, Offset: w.now() + delay}, recurring)
	}
	p.callInstance(c)
}

func pauseInstance(w *world, p *process, d dice) {
	key := fmt.Sprint("k", d.IntN(6))
	p.callInstance(check.Control{Kind: check.Pause, Key: key})
	w.wait(d.upTo(3 * lease))
	if live := w.live(); len(live) > 0 {
		oneOf(d, live...).callInstance(check.Control{Kind: check.Resume, Key: key})
	}
}

// callInstance gives each put its own number as its data, by which a run tells where it came from.
func (p *process) callInstance(c check.Control) {
	c.Task, c.Process, c.Call, c.Failed = method, p.Name, check.Span{From: p.w.now(), To: check.Forever}, true
	p.record(func(h *check.History) {
		h.Controls = append(h.Controls, &c)
		c.Data = len(h.Controls)
	})
	in, written := &p.instances, true
	err := withTimeout(func(ctx context.Context) (err error) {
		switch c.Kind {
		case check.Put:
			return in.Put(ctx, c.Key, p.w.trigger(c.Schedule), c.Data)
		case check.PutIfAbsent:
			written, err = in.PutIfAbsent(ctx, c.Key, p.w.trigger(c.Schedule), c.Data)
			return err
		case check.Delete:
			written, err = in.Delete(ctx, c.Key)
			return err
		case check.Pause:
			return in.Pause(ctx, c.Key)
		case check.Resume:
			return in.Resume(ctx, c.Key)
		default:
			return in.RunNow(ctx, c.Key)
		}
	})
	p.record(func(*check.History) { c.Call.To, c.Failed, c.Declined = p.w.now(), err != nil, err == nil && !written })
}

// recordInstances adds the instances that are left.
func (p *process) recordInstances() {
	health := withTimeout(p.registrar.Health)
	left := must(p.instances.List(context.Background(), scheduling.InstanceQuery{Limit: 1000}))
	p.record(func(h *check.History) {
		h.Statuses, h.Left = append(h.Statuses, check.Status{Task: method, Process: p.Name, Health: health}), nil
		for _, in := range left {
			h.Left = append(h.Left, check.Instance{Key: in.Key, Data: in.Data, State: in.Status.State})
		}
	})
}
