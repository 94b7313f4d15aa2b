package scheduling

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// A turn is one visit of a worker to a task, in three steps: begin under the
// host's lock, perform without it, and settle under it again.
type turn struct {
	task       *ReschedulingRunnable
	rules      *rules
	timing     plan.Rules
	events     reporter
	frame      frame
	generation uint16

	// owner is set while the turn holds the task's pending occurrence, and so
	// must move it on. Manual runs and retries of overlapping runs do not.
	owner    bool
	cursor   plan.Cursor
	attempt  attempt
	start    instant
	end      instant
	missed   plan.Missed
	retrying bool
}

// begin takes what is due of r, whose next turn must have come.
func (t *turn) begin(r *ReschedulingRunnable, now instant) {
	*t = turn{
		task: r, rules: r.rules, timing: r.rules.with(r.trigger), events: r.reporter(),
		frame: r.frame(), generation: r.generation, start: now, end: now,
	}
	l, at, start := r.book(), r.next(), t.frame.now(now)
	manual := l.extras != nil && l.extras.manual == at
	switch {
	case manual:
		l.extras.manual = none
		t.cursor = plan.Cursor{Scheduled: t.frame.time(at), Attempt: 1}
	case !r.busy && r.due == at:
		t.owner, r.busy = true, true
		if r.scheduled != none && r.attempt == 1 {
			l.lastScheduled, l.lastStart = r.scheduled, start
		}
		t.cursor = r.cursor(t.frame)
	default:
		i := slices.IndexFunc(l.extras.retries, func(w retry) bool { return w.due == at })
		t.cursor = plan.Cursor{Scheduled: t.frame.time(l.extras.retries[i].scheduled), Attempt: l.extras.retries[i].attempt}
		l.extras.retries = slices.Delete(l.extras.retries, i, i+1)
	}
	if !t.cursor.Scheduled.IsZero() {
		if !r.labelled {
			r.parent, r.labelled = withLabel(r.parent, r.name), true
		}
		ctx := r.host.newContext()
		ctx.parent = r.parent
		ctx.run = Run{
			Name: r.name, Scheduled: t.cursor.Scheduled, Attempt: t.cursor.Attempt,
			Lateness: time.Duration(start - at), Manual: manual,
		}
		t.attempt = attempt{fn: r.run, hooks: r.rules.hooks, timeout: r.rules.Timeout, ctx: ctx}
	}
	l.active++
	r.host.flights = append(r.host.flights, flight{r, t.attempt.ctx})
}

// perform calls the task and then its trigger. Each later step is deferred, so that
// a runtime.Goexit in the task or a hook skips none of them.
func (t *turn) perform() {
	if t.attempt.ctx == nil {
		t.events.planned(plan.Missed{}, "", t.cursor.Ask(t.timing, t.at(t.start)))
		t.reportEnd()
		return
	}
	if t.owner && t.rules.AllowOverlap {
		t.release()
	}
	defer t.conclude()
	run := &t.attempt.ctx.run
	if t.rules.tooLate(run) {
		t.attempt.outcome = OutcomeDropped
		t.events.report(Event{Kind: EventDropped, Scheduled: run.Scheduled, Reason: DropLate, Count: 1})
		return
	}
	defer t.attempt.report()
	defer func() { t.end = t.task.host.clock.read() }()
	t.attempt.perform()
}

func (t *turn) at(now instant) time.Time { return t.frame.time(t.frame.now(now)) }

// release moves the schedule on before the run, so that the next may overlap it.
func (t *turn) release() {
	r, next := t.task, t.cursor
	var missed plan.Missed
	var err error
	defer func() {
		r.host.mu.Lock()
		t.handBack(&next)
		r.ledger.addDrop(missed.First, missed.Count, DropMisfire, t.start.wall, r.host.history)
		r.host.dispatcher.requeue(r)
		r.host.mu.Unlock()
		t.events.planned(missed, DropMisfire, err)
		if next.Ended() {
			t.events.report(Event{Kind: EventFinished})
		}
	}()
	missed, err = next.Advance(t.timing, t.at(t.start))
}

// conclude plans a retry, or else the next occurrence.
func (t *turn) conclude() {
	end := t.at(t.end)
	if a := &t.attempt; a.err != nil && t.rules.Retries > 0 && t.current() {
		result := Record{Run: a.ctx.run, Outcome: a.outcome, Err: a.err}
		if t.retrying = result.Retryable() && t.cursor.Retry(t.timing, end); t.retrying {
			t.events.report(Event{Kind: EventRetrying, Scheduled: t.cursor.Scheduled, Err: a.err})
			return
		}
	}
	if t.owner {
		var err error
		t.missed, err = t.cursor.Advance(t.timing, end)
		t.events.planned(t.missed, DropMisfire, err)
		t.reportEnd()
	}
}

func (t *turn) reportEnd() {
	if t.cursor.Ended() && len(t.rules.hooks.Observers) > 0 && t.current() {
		t.events.report(Event{Kind: EventFinished})
	}
}

// current reports that the task was neither cancelled nor rescheduled meanwhile.
func (t *turn) current() bool {
	t.task.host.mu.Lock()
	defer t.task.host.mu.Unlock()
	return !t.task.cancelled && t.task.generation == t.generation
}

func (t *turn) handBack(c *plan.Cursor) {
	t.owner, t.task.busy = false, false
	if t.task.generation == t.generation {
		t.task.expect(c, t.frame)
	}
}

// settle writes the turn's result to its task.
func (t *turn) settle() {
	r, h, l := t.task, t.task.host, t.task.ledger
	if ctx := t.attempt.ctx; ctx != nil {
		t.record()
		if !ctx.run.Manual && !t.retrying {
			l.lastCompletion = r.frame().now(t.end)
		}
	}
	if t.owner {
		t.handBack(&t.cursor)
	} else if t.retrying && r.generation == t.generation {
		waiting := retry{due: t.frame.nanos(t.cursor.Due), scheduled: t.frame.nanos(t.cursor.Scheduled), attempt: t.cursor.Attempt}
		l.more().retries = append(l.more().retries, waiting)
	}
	l.active--
	i := slices.Index(h.flights, flight{r, t.attempt.ctx})
	h.flights = slices.Delete(h.flights, i, i+1)
	t.task = nil
}

func (t *turn) record() {
	a, l, limit := &t.attempt, t.task.ledger, t.task.host.history
	run := &a.ctx.run
	e := entry{
		scheduled: frame{}.nanos(run.Scheduled), start: t.frame.now(t.start) + t.frame.shift,
		duration: t.end.steady - t.start.steady,
	}
	switch a.outcome {
	case "": // a trigger called runtime.Goexit before the attempt
	case OutcomeDropped:
		l.addDrop(run.Scheduled, 1, DropLate, e.start, limit)
	default:
		if a.err != nil || run.Attempt > 1 || run.Manual || int64(run.Lateness) != e.start-e.scheduled {
			e.note = &note{attempt: run.Attempt, lateness: run.Lateness, manual: run.Manual, outcome: a.outcome, err: a.err}
		}
		l.addAttempt(e, limit)
	}
	l.addDrop(t.missed.First, t.missed.Count, DropMisfire, e.start+e.duration, limit)
}
