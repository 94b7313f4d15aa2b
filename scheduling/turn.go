package scheduling

import (
	"slices"
	"time"

	plan "github.com/springtime/springtime/internal/oldplan"
	"github.com/springtime/springtime/trigger"
)

// A turn is one visit of a worker to a task, in three steps: begin under the
// host's lock, perform without it, and settle under it again.
type turn struct {
	task       *ReschedulingRunnable
	rules      *rules
	trigger    trigger.Trigger
	period     int64
	frame      frame
	generation uint16

	// owner is set while the turn holds the task's pending occurrence, and so
	// must move it on. Manual runs and retries of overlapping runs do not.
	owner   bool
	pending occurrence
	past    past
	attempt attempt
	start   instant
	end     instant

	prompt   bool // nothing slow happened after end
	retrying bool
	missed   plan.Missed
}

// begin takes what is due of r, whose next turn must have come.
func (t *turn) begin(r *ReschedulingRunnable, now instant) {
	l, at := r.book(), r.next()
	*t = turn{
		task: r, rules: r.rules, trigger: r.trigger, period: l.period,
		frame: r.frame(), generation: l.generation, start: now, end: now,
	}
	start, manual := t.frame.now(now), l.extras != nil && l.extras.manual == at
	switch {
	case manual:
		l.extras.manual = none
		t.pending = occurrence{scheduled: at, zone: r.zone}
	case !l.busy && r.due == at:
		t.owner, l.busy = true, true
		if r.scheduled != none && r.attempt == 1 {
			l.lastScheduled, l.lastStart = r.scheduled, start
		}
		t.pending, t.past = r.occurrence, l.past
	default:
		i := slices.IndexFunc(l.extras.retries, func(o occurrence) bool { return o.due == at })
		t.pending = l.extras.retries[i]
		l.extras.retries = slices.Delete(l.extras.retries, i, i+1)
	}
	r.prepare()
	if t.pending.scheduled != none {
		ctx := r.host.newContext()
		ctx.task, ctx.zone, ctx.attempt = r, t.pending.zone, t.pending.attempt
		ctx.scheduled, ctx.lateness = t.pending.scheduled+t.frame.shift, time.Duration(start-at)
		t.attempt = attempt{fn: r.run, hooks: r.rules.hooks, timeout: r.rules.Timeout, ctx: ctx}
	}
	l.active++
	r.host.flights = append(r.host.flights, flight{r, t.attempt.ctx})
}

// perform calls the task and then its trigger. Each later step is deferred, so that
// a runtime.Goexit in the task or a hook skips none of them.
func (t *turn) perform() {
	ctx := t.attempt.ctx
	if ctx == nil {
		t.advance(t.start)
		return
	}
	if t.owner && t.rules.AllowOverlap {
		t.release()
	}
	defer t.conclude()
	if t.rules.tooLate(ctx) {
		t.attempt.outcome = OutcomeDropped
		t.events().report(Event{Kind: EventDropped, Scheduled: ctx.describe().Scheduled, Reason: DropLate, Count: 1})
		return
	}
	defer func() {
		t.end = t.task.host.clock.readAfter(t.start)
		t.attempt.report()
	}()
	t.attempt.perform()
}

func (t *turn) events() reporter { return t.task.reporterWith(t.rules) }

// release moves the schedule on before the run, so that the next may overlap it.
func (t *turn) release() {
	r, running := t.task, t.pending
	defer func() {
		r.host.mu.Lock()
		defer r.host.mu.Unlock()
		t.handBack()
		r.addDrop(t.missed, DropMisfire, t.start.wall)
		t.pending, t.missed = running, plan.Missed{}
		r.host.dispatcher.requeue(r)
	}()
	t.advance(t.start)
}

// conclude plans a retry, or else the next occurrence.
func (t *turn) conclude() {
	a, end := &t.attempt, t.frame.now(t.end)
	if a.err != nil && t.rules.Retries > 0 && t.current() {
		c, result := t.pending.cursor(t.past, t.frame), Record{Run: a.ctx.describe(), Outcome: a.outcome, Err: a.err}
		if t.retrying = result.Retryable() && c.Retry(t.rules.with(t.trigger), t.frame.time(end)); t.retrying {
			t.pending = pendingOf(&c, t.frame)
			t.events().report(Event{Kind: EventRetrying, Scheduled: c.Scheduled, Err: a.err})
			return
		}
	}
	switch scheduled := t.pending.scheduled; {
	case !t.owner:
	case t.period > 0 && end-scheduled < t.period && end >= scheduled && t.rules.Jitter == 0:
		// A fixed rate that has missed nothing: every misfire policy gives this answer,
		// and asking the trigger would double the cost of a firing.
		t.pending = occurrence{due: scheduled + t.period, scheduled: scheduled + t.period, zone: t.pending.zone, attempt: 1}
		t.prompt = a.outcome == OutcomeSucceeded
	default:
		t.advance(t.end)
	}
}

// advance asks the trigger for the next occurrence.
func (t *turn) advance(now instant) {
	c, at := t.pending.cursor(t.past, t.frame), t.frame.time(t.frame.now(now))
	defer func() { t.pending = pendingOf(&c, t.frame) }()
	var err error
	if c.Asking() {
		err = c.Ask(t.rules.with(t.trigger), at)
	} else {
		t.missed, err = c.Advance(t.rules.with(t.trigger), at)
	}
	t.events().planned(t.missed, DropMisfire, err)
	if c.Ended() && len(t.rules.hooks.Observers) > 0 && t.current() {
		t.events().report(Event{Kind: EventFinished})
	}
}

// current reports that the task was neither cancelled nor rescheduled meanwhile.
func (t *turn) current() bool {
	t.task.host.mu.Lock()
	defer t.task.host.mu.Unlock()
	return !t.task.cancelled && t.task.ledger.generation == t.generation
}

func (t *turn) handBack() {
	t.owner, t.task.ledger.busy = false, false
	if t.task.ledger.generation == t.generation {
		t.task.occurrence = t.pending
	}
}

// settle writes the turn's result to its task.
func (t *turn) settle() {
	r, h, l := t.task, t.task.host, t.task.ledger
	if ctx := t.attempt.ctx; ctx != nil {
		t.record()
		if !ctx.manual() && !t.retrying {
			l.lastCompletion = r.frame().now(t.end)
		}
	}
	if t.owner {
		t.handBack()
	} else if t.retrying && l.generation == t.generation {
		l.more().retries = append(l.more().retries, t.pending)
	}
	l.active--
	i := slices.Index(h.flights, flight{r, t.attempt.ctx})
	h.flights = slices.Delete(h.flights, i, i+1)
	t.task = nil
}

func (t *turn) record() {
	r, a, ctx := t.task, &t.attempt, t.attempt.ctx
	e := entry{scheduled: ctx.scheduled, start: t.frame.now(t.start) + t.frame.shift, duration: t.end.steady - t.start.steady}
	switch a.outcome {
	case "": // a trigger called runtime.Goexit before the attempt
	case OutcomeDropped:
		r.addDrop(plan.Missed{First: ctx.describe().Scheduled, Count: 1}, DropLate, e.start)
	default:
		if a.err != nil || ctx.attempt != 1 || int64(ctx.lateness) != e.start-e.scheduled {
			e.note = &note{attempt: max(int(ctx.attempt), 1), lateness: ctx.lateness, manual: ctx.manual(), outcome: a.outcome, err: a.err}
		}
		r.addAttempt(e)
	}
	if t.missed.Count > 0 {
		r.addDrop(t.missed, DropMisfire, e.start+e.duration)
	}
}
