package simulate

import (
	"context"
	"errors"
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
		c.Schedule = w.instanceSchedule(d)
	}
	p.callInstance(c)
}

func (w *world) instanceSchedule(d dice) check.Schedule {
	delay := d.upTo(oneOf(d, time.Millisecond, lease))
	return oneOf(d, check.Schedule{Kind: check.After, Offset: delay}, check.Schedule{Kind: check.At, Offset: w.now() + delay}, recurringSchedule(d))
}

func recurringSchedule(d dice) check.Schedule {
	return check.Schedule{Kind: check.Cron, Period: 10 * time.Second, Offset: oneOf(d, 0, 0, 3*time.Second), Misfire: trigger.MisfireAll}
}

func pauseInstance(w *world, p *process, d dice) {
	key := fmt.Sprint("k", d.IntN(6))
	p.callInstance(check.Control{Kind: check.Pause, Key: key})
	w.wait(d.upTo(3 * lease))
	if live := w.live(); len(live) > 0 {
		oneOf(d, live...).callInstance(check.Control{Kind: check.Resume, Key: key})
	}
}

func (p *process) callInstance(c check.Control) { p.callInstanceWith(context.Background(), c) }

// callInstanceWith gives each put its own number as its data, by which a run tells where it came from.
func (p *process) callInstanceWith(ctx context.Context, c check.Control) {
	c.Task, c.Process, c.Call, c.Failed = method, p.Name, check.Span{From: p.w.now(), To: check.Forever}, true
	p.record(func(h *check.History) {
		h.Controls = append(h.Controls, &c)
		c.Data = len(h.Controls)
	})
	ctx, cancel := context.WithTimeout(ctx, 2*lease)
	defer cancel()
	written, err := p.sendCall(ctx, c)
	p.record(func(*check.History) { c.Call.To, c.Failed, c.Declined = p.w.now(), err != nil, err == nil && !written })
}

func (p *process) sendCall(ctx context.Context, c check.Control) (written bool, _ error) {
	in, found := p.registrar.Instances(p.name(c.Task))
	if !found {
		return false, errors.New("the process has not yet added its method")
	}
	switch c.Kind {
	case check.Put:
		return true, in.Put(ctx, c.Key, p.w.trigger(c.Schedule), p.encode(c))
	case check.PutIfAbsent:
		return in.PutIfAbsent(ctx, c.Key, p.w.trigger(c.Schedule), p.encode(c))
	case check.Delete:
		return in.Delete(ctx, c.Key)
	case check.Pause:
		return true, in.Pause(ctx, c.Key)
	case check.Resume:
		return true, in.Resume(ctx, c.Key)
	default:
		return true, in.RunNow(ctx, c.Key)
	}
}

// recordInstances adds the method's status, and the instances that are left.
func (p *process) recordInstances() {
	s := check.Status{Task: method, Process: p.Name, Health: withTimeout(p.registrar.Health), Overdue: p.registrar.Tasks()[0].Status.Overdue}
	all, _ := p.registrar.Instances(p.name(method))
	left := must(all.List(context.Background(), scheduling.InstanceQuery{Limit: 1000}))
	p.record(func(h *check.History) {
		h.Statuses, h.Left = append(h.Statuses, s), nil
		for _, in := range left {
			h.Left = append(h.Left, check.Instance{Key: in.Key, Data: decode(in.Data), State: in.Status.State})
		}
	})
}
