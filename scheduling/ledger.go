package scheduling

import (
	"context"
	"time"
)

// A ledger is a task's past. It is made at the first run, so that a task that
// only waits stays small.
type ledger struct {
	lastScheduled, lastStart, lastCompletion int64 // in the task's frame

	runs        int64
	lastSuccess int64
	last        entry   // the latest attempt
	ring        []entry // the history; nil while that is only last
	oldest      int32
	active      int32
	extras      *extras
}

// extras holds what most tasks never need.
type extras struct {
	failures, dropped int64
	manual            int64   // when RunNow was asked for
	retries           []retry // of overlapping occurrences, which the schedule has left behind
	done              chan struct{}
	closed            bool
}

type retry struct {
	due, scheduled int64
	attempt        int
}

// An entry is a packed [Record], in wall time. A punctual first attempt that
// succeeds needs no note.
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

func (r *ReschedulingRunnable) book() *ledger {
	if r.ledger == nil {
		r.ledger = &ledger{lastScheduled: none, lastStart: none, lastCompletion: none, lastSuccess: none}
	}
	return r.ledger
}

func (r *ReschedulingRunnable) extras() *extras {
	if r.ledger == nil {
		return nil
	}
	return r.ledger.extras
}

func (l *ledger) more() *extras {
	if l.extras == nil {
		l.extras = &extras{manual: none}
	}
	return l.extras
}

func (l *ledger) addAttempt(e entry, limit int) {
	if l.runs > 0 || l.ring != nil {
		l.remember(e, limit)
	}
	l.last = e
	l.runs++
	if e.note == nil || e.note.outcome == OutcomeSucceeded {
		l.lastSuccess = e.start + e.duration
	} else {
		l.more().failures++
	}
}

func (l *ledger) addDrop(first time.Time, count int, reason DropReason, now int64, limit int) {
	if count == 0 {
		return
	}
	l.more().dropped += int64(count)
	e := entry{scheduled: frame{}.nanos(first), start: now, note: &note{outcome: OutcomeDropped, reason: reason, count: count}}
	e.note.lateness = time.Duration(e.start - e.scheduled)
	l.remember(e, limit)
}

func (l *ledger) remember(e entry, limit int) {
	if limit == 0 {
		return
	}
	if l.ring == nil {
		l.ring = make([]entry, 0, limit)
		if l.runs > 0 {
			l.ring = append(l.ring, l.last)
		}
	}
	if len(l.ring) < limit {
		l.ring = append(l.ring, e)
		return
	}
	l.ring[l.oldest] = e
	if l.oldest++; int(l.oldest) == limit {
		l.oldest = 0
	}
}

func (l *ledger) summarise(s *Status, r *ReschedulingRunnable) {
	s.Runs, s.LastSuccess = l.runs, frame{zone: r.zone}.time(l.lastSuccess)
	if l.runs > 0 {
		s.Last = l.last.record(r)
	}
	if l.extras != nil {
		s.Failures, s.Dropped = l.extras.failures, l.extras.dropped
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
	l := r.ledger
	if l == nil || r.host.history == 0 {
		return nil, nil
	}
	if l.ring == nil && l.runs > 0 {
		return []Record{l.last.record(r)}, nil
	}
	records := make([]Record, len(l.ring))
	for i := range records {
		records[i] = l.ring[(int(l.oldest)+i)%len(l.ring)].record(r)
	}
	return records, nil
}
