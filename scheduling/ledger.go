package scheduling

import (
	"context"
	"time"

	plan "github.com/springtime/springtime/internal/oldplan"
	"github.com/springtime/springtime/trigger"
)

// A ledger is a task's past. It is made at the first run, so that a task that
// only waits stays small.
type ledger struct {
	past
	period     int64 // of a fixed rate; else 0
	runs       int64
	last       entry // the latest attempt
	extras     *extras
	dropped    int64
	active     int32
	generation uint16 // of the trigger, so that a run in flight does not undo a Reschedule
	busy       bool   // the pending occurrence is being run, or the trigger asked
	labelled   bool   // the task's parent context carries its profile label
}

// extras holds what a task in a crowded pool rarely needs.
type extras struct {
	ring        []entry // the history
	oldest      int
	failures    int64
	lastSuccess int64           // before the latest attempt, if that failed
	manual      int64           // when RunNow was asked for
	retries     []occurrence    // overlapping ones, which the schedule has left behind
	declared    trigger.Trigger // the definition's, while a Reschedule overrides it
	done        chan struct{}
	closed      bool
}

// An entry is a packed [Record], in wall time. A first attempt that succeeds needs
// no note.
type entry struct {
	scheduled, start, duration int64
	note                       *note
}

type note struct {
	attempt  int
	lateness time.Duration
	manual   bool
	outcome  Outcome
	err      error
	reason   DropReason
	count    int
}

func (e entry) failed() bool { return e.note != nil && e.note.err != nil }

func (r *ReschedulingRunnable) book() *ledger {
	if r.ledger == nil {
		r.ledger = &ledger{past: past{none, none, none}, period: r.ratePeriod()}
	}
	return r.ledger
}

func (r *ReschedulingRunnable) ratePeriod() int64 {
	if r.kind != kindRate {
		return 0
	}
	// No period that could overflow takes the shortcut.
	if period := trigger.Describe(r.trigger).Period; period < 50*365*24*time.Hour {
		return int64(period)
	}
	return 0
}

func (r *ReschedulingRunnable) extras() *extras {
	if r.ledger == nil {
		return nil
	}
	return r.ledger.extras
}

func (l *ledger) more() *extras {
	if l.extras == nil {
		l.extras = &extras{manual: none, lastSuccess: none}
	}
	return l.extras
}

func (l *ledger) lastSuccess() int64 {
	switch {
	case l.runs == 0:
		return none
	case l.last.failed():
		return l.extras.lastSuccess
	default:
		return l.last.start + l.last.duration
	}
}

func (r *ReschedulingRunnable) addAttempt(e entry) {
	l := r.ledger
	if e.failed() {
		x := l.more()
		x.failures, x.lastSuccess = x.failures+1, l.lastSuccess()
	}
	// Until there is a second record, last is all the history.
	if r.remembers() || (l.runs > 0 && r.host.roomy() || e.failed()) && r.openHistory() {
		l.extras.remember(e)
	}
	l.last = e
	l.runs++
}

func (r *ReschedulingRunnable) addDrop(m plan.Missed, reason DropReason, now int64) {
	if m.Count == 0 {
		return
	}
	r.book().dropped += int64(m.Count)
	if r.remembers() || (r.host.roomy() || reason != DropMisfire) && r.openHistory() {
		first := frame{}.nanos(m.First)
		why := &note{lateness: time.Duration(now - first), outcome: OutcomeDropped, reason: reason, count: m.Count}
		r.ledger.extras.remember(entry{scheduled: first, start: now, note: why})
	}
}

func (r *ReschedulingRunnable) remembers() bool {
	return r.ledger.extras != nil && r.ledger.extras.ring != nil
}

// openHistory reports false if the scheduler keeps none.
func (r *ReschedulingRunnable) openHistory() bool {
	if r.host.history == 0 {
		return false
	}
	x := r.book().more()
	if x.ring == nil {
		x.ring = make([]entry, 0, r.host.history)
		if r.ledger.runs > 0 {
			x.ring = append(x.ring, r.ledger.last)
		}
	}
	return true
}

func (x *extras) remember(e entry) {
	if len(x.ring) < cap(x.ring) {
		x.ring = append(x.ring, e)
		return
	}
	x.ring[x.oldest] = e
	x.oldest = (x.oldest + 1) % len(x.ring)
}

func (l *ledger) summarise(s *Status, r *ReschedulingRunnable) {
	s.Runs, s.Dropped, s.LastSuccess = l.runs, l.dropped, frame{zone: r.zone}.time(l.lastSuccess())
	if l.runs > 0 {
		s.Last = l.last.record(r)
	}
	if l.extras != nil {
		s.Failures = l.extras.failures
	}
}

func (e entry) record(r *ReschedulingRunnable) Record {
	n := e.note
	if n == nil {
		n = &note{attempt: 1, lateness: time.Duration(e.start - e.scheduled), outcome: OutcomeSucceeded}
	}
	f := frame{zone: r.zone}
	return Record{
		Run:   Run{Name: r.name, Scheduled: f.time(e.scheduled), Attempt: n.attempt, Lateness: n.lateness, Manual: n.manual},
		Start: f.time(e.start), Duration: time.Duration(e.duration),
		Outcome: n.outcome, Err: n.err, Reason: n.reason, Count: n.count,
	}
}

// History implements [Controller]. See [WithHistory].
func (r *ReschedulingRunnable) History(context.Context) ([]Record, error) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	if !r.openHistory() {
		return nil, nil
	}
	x := r.ledger.extras
	records := make([]Record, len(x.ring))
	for i := range records {
		records[i] = x.ring[(x.oldest+i)%len(x.ring)].record(r)
	}
	return records, nil
}
