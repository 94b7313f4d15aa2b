package plan

import (
	"time"

	"github.com/springtime/springtime/trigger"
)

// This file has the rules for a clock that is set back. No logical time runs twice, but
// what a clock that was wrongly ahead stepped over has not run, and still may.

const (
	// clockNoise is how far one replica's reading of a shared clock may be from another's.
	clockNoise = time.Second
	// notableMiss is the shortest stretch that is worth going back for.
	notableMiss = time.Minute
)

// Rewind follows a step back of the clock, which left the state's times in the future.
func (s *Step) Rewind() {
	for i := range s.Turns {
		if t := &s.Turns[i]; t.Retries > 0 && t.CutOffs == 0 {
			t.Due = min(t.Due, s.Now.Add(Backoff(s.Rules.Backoff, int(t.Retries))))
		} else {
			t.Due = min(t.Due, s.Now)
		}
	}
	if b := s.Batch(); b != nil {
		b.rewind(s.Now, s.Rules.Backoff)
	}
	d, before := trigger.Describe(s.Trigger), s.Next
	if s.Changing() || before.Scheduled <= s.Now {
		return
	}
	s.forgetFuture(&d)
	switch last := s.Last.Scheduled; {
	case d.Kind == trigger.KindCron:
		s.askAfter(s.Trigger, &d, max(last, s.Now), Never)
	case last == 0 || TimeOf(d.At) > last:
	case d.Kind == trigger.KindFixedRate:
		// The last run may have been of another schedule, so the grid is the pending occurrence's.
		periods := (before.Scheduled.Sub(max(last, s.Now)) + d.Period - 1) / d.Period
		s.askAfter(s.Trigger, &d, before.Scheduled.Add(-periods*d.Period), Never)
	case d.Kind == trigger.KindFixedDelay:
		s.askAfter(s.Trigger, &d, last, Never)
	}
	if s.Next.Scheduled == 0 || s.Next.Scheduled >= before.Scheduled {
		s.Next = before
	}
}

// rewind keeps the batch's work due, which it was before the clock was set back.
func (b *Batch) rewind(now Time, backoff time.Duration) {
	b.Split.Whole.Due, b.Backfill.Since = min(b.Split.Whole.Due, now), min(b.Backfill.Since, now)
	for i := range b.Split.Retrying {
		g := &b.Split.Retrying[i]
		g.Due = min(g.Due, now.Add(Backoff(backoff, int(g.Retries))))
	}
	b.Split.mergeGroups(now)
	for i := range b.Outbox {
		b.Outbox[i].At = min(b.Outbox[i].At, now)
	}
	for i := range b.Inbox {
		b.Inbox[i].rewind(now)
	}
	b.Move.Since, b.ErrandsAt = min(b.Move.Since, now), 0
}

// forgetFuture takes Last back to the present if the clock was set back since it ran.
func (s *Step) forgetFuture(d *trigger.Description) {
	last := &s.Last
	if max(last.Start, last.End) <= s.Now+Time(clockNoise) || d.Kind == trigger.KindCustom {
		return
	}
	last.Start, last.End = min(last.Start, s.Now), min(last.End, s.Now)
	switch n := s.Notes; {
	case d.Kind == trigger.KindFixedDelay:
		last.Scheduled = min(last.Scheduled, s.Now)
	case hasGrid(d) && n != nil && s.Now < n.Missed.Last && n.Missed.Last <= last.Scheduled:
		if n.Missed.Last < last.Scheduled {
			n.Ran = Span{Earliest(n.Ran.First, n.Missed.Last+1), max(n.Ran.Last, last.Scheduled)}
		}
		if last.Scheduled = max(n.Missed.First-1, s.Now); d.Kind == trigger.KindFixedRate {
			last.Scheduled = gridPointBy(n.Missed.First.Add(-d.Period), s.Now, d.Period)
		}
		n.Missed = Span{}
	}
}

// noteMissed keeps a stretch to go back for. A short one does not displace a recent long one.
func (s *Step) noteMissed(m Span) {
	length := m.Last.Sub(m.First)
	if length < notableMiss {
		return
	}
	if n := s.Note(); n.Missed.Last == 0 || length >= n.Missed.Last.Sub(n.Missed.First) || m.First.Sub(n.Missed.Last) > 24*time.Hour {
		n.Missed = m
	}
}

// ranAhead gives the occurrences to pass over, if next has reached them.
func (s *Step) ranAhead(next Time) (ran Span) {
	if n := s.Notes; n != nil && n.Ran.Last != 0 && next >= n.Ran.First {
		if next <= n.Ran.Last {
			ran = n.Ran
		}
		if s.Now > n.Ran.Last || s.Last.Scheduled > n.Ran.Last {
			n.Ran = Span{}
		}
	}
	return ran
}

// gridPointBy gives the last point at or before t of the grid that starts at anchor, or
// anchor if t is earlier.
func gridPointBy(anchor, t Time, period time.Duration) Time {
	return anchor.Add(max(t.Sub(anchor), 0) / period * period)
}
