package simulate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/test/simulate/check"
)

// This file has the steps that aim an edit at work which is due or running.

// selfWriting begins the keys whose runs put or delete their own instance.
const selfWriting = "s"

// awaitDue returns soon after the next point of a grid, when jitter or a busy fleet may still hold its
// run back. It gives a process that is alive then, or nil.
func (w *world) awaitDue(s check.Schedule, d dice) *process {
	if s.Period > 0 {
		w.wait(s.Period - (w.now()+s.Period-s.Offset)%s.Period + d.upTo(oneOf(d, 20*time.Millisecond, time.Second)))
	}
	return w.anyLive(d)
}

// anyLive gives nil if there is no process, or the disorder is over.
func (w *world) anyLive(d dice) *process {
	live := w.live()
	if len(live) == 0 || closed(w.calm) {
		return nil
	}
	return oneOf(d, live...)
}

// rescheduleWhenDue gives a task another schedule just as an occurrence has come.
func rescheduleWhenDue(w *world, _ *process, d dice) {
	task := w.current()[d.IntN(recurring)]
	if p := w.awaitDue(task.schedule, d); p != nil {
		p.control(check.Control{Kind: check.Reschedule, Task: task.name, Schedule: w.newSchedule(d, false)})
	}
}

// putWhenDue puts a recurring instance, and another schedule over it just as an occurrence has come.
func putWhenDue(w *world, p *process, d dice) {
	key, first := fmt.Sprint("e", d.IntN(1000)), recurringSchedule(d)
	p.callInstance(check.Control{Kind: check.Put, Key: key, Schedule: first})
	if p := w.awaitDue(first, d); p != nil {
		p.callInstance(check.Control{Kind: check.Put, Key: key, Schedule: w.instanceSchedule(d)})
	}
}

// raceOwnWrites puts an instance whose runs write their own key, and then puts and deletes it as they go on.
func raceOwnWrites(w *world, p *process, d dice) {
	key := fmt.Sprint(selfWriting, d.IntN(4))
	p.callInstance(check.Control{Kind: check.Put, Key: key, Schedule: check.Schedule{Kind: check.After, Offset: time.Millisecond}})
	for range d.IntN(4) {
		w.wait(d.upTo(2 * time.Second))
		if p := w.anyLive(d); p != nil {
			p.callInstance(w.someWrite(key, d))
		}
	}
}

func (w *world) someWrite(key string, d dice) check.Control {
	if d.chance(30) {
		return check.Control{Kind: check.Delete, Key: key}
	}
	return check.Control{Kind: check.Put, Key: key, Schedule: w.instanceSchedule(d)}
}

// writeOwnKey is the last thing that a run of a self-writing key does, most of the time.
func (p *process) writeOwnKey(ctx context.Context, r *check.Run, d dice) {
	if strings.HasPrefix(r.Key, selfWriting) && ctx.Err() == nil && !closed(p.w.calm) && d.chance(80) {
		c := p.w.someWrite(r.Key, d)
		c.By = r
		p.callInstanceWith(ctx, c)
	}
}
