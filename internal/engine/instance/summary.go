package instance

import (
	"cmp"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// A Record is a record of the instance with that key.
type Record struct {
	Key string
	plan.Record
}

// A Summary is what the runs of all a method's instances add up to.
type Summary struct {
	Totals plan.Totals
	// Last is the latest attempt to have ended.
	Last    Record
	History []Record
	// Failing has the keys of the latest few instances that failed or were dropped. They may
	// still owe a success, although they wait for a time to come.
	Failing []string
}

const keptFailing = 8

func (s *Summary) noteFailing(key string) {
	s.Failing = Keep(slices.DeleteFunc(slices.Clone(s.Failing), func(k string) bool { return k == key }), keptFailing, key)
}

// Add counts an instance's records, and keeps the latest n of all.
func (s *Summary) Add(key string, records []plan.Record, n int) {
	for _, r := range records {
		if s.Totals.Add(&r, plan.FromRunNow); r.Outcome != plan.Dropped {
			s.Last = Record{key, r}
		}
		if r.Outcome != plan.Succeeded && r.Reason != plan.DropPaused {
			s.noteFailing(key)
		}
		s.History = Keep(s.History, n, Record{key, r})
	}
}

// Merge adds another replica's summary.
func (s *Summary) Merge(other *Summary, n int) {
	t, more := &s.Totals, &other.Totals
	t.Runs, t.Failures, t.Dropped = t.Runs+more.Runs, t.Failures+more.Failures, t.Dropped+more.Dropped
	t.LastSuccess = max(t.LastSuccess, more.LastSuccess)
	if other.Last.Outcome != "" && (s.Last.Outcome == "" || byEnd(other.Last, s.Last) >= 0) {
		s.Last = other.Last
	}
	for _, key := range other.Failing {
		s.noteFailing(key)
	}
	all := slices.Concat(s.History, other.History)
	slices.SortStableFunc(all, byEnd)
	s.History = Keep(all, n)
}

func byEnd(a, b Record) int { return cmp.Compare(a.Start.Add(a.Duration), b.Start.Add(b.Duration)) }

// A Pause is the state of the pause of a whole method.
type Pause struct {
	// Since is zero unless it is paused. Resumed is when the latest pause ended.
	Since, Resumed plan.Time
	Reason         string
}

// Begin pauses, and reports whether that is news. Pausing again changes only the reason.
func (p *Pause) Begin(reason string, now plan.Time) bool {
	news := p.Since == 0
	p.Since, p.Reason = cmp.Or(p.Since, now), cmp.Or(reason, p.Reason)
	return news
}

// End resumes, and reports whether that is news.
func (p *Pause) End(now plan.Time) bool {
	news := p.Since != 0
	if news {
		*p = Pause{Resumed: now}
	}
	return news
}

// Overdue gives a method's, from the earliest Due of its instances that wait and of those that have
// failed for good, either of which may be zero, and the most that one which is running or
// failing is overdue. A failure counts until it is retried or deleted, whatever
// other instances do, and what came due during a pause was not owed until that ended.
func (p *Pause) Overdue(waiting, failed plan.Time, owed time.Duration, now plan.Time) time.Duration {
	oldest := min(now, max(now.Add(-owed), p.Resumed))
	if waiting != 0 {
		oldest = min(oldest, max(waiting, p.Resumed))
	}
	if failed != 0 {
		oldest = min(oldest, failed.Add(-Retention))
	}
	return now.Sub(oldest)
}

// Phase tells what a method with that many runs in flight is doing.
func (p *Pause) Phase(active int) plan.Phase {
	switch {
	case p.Since != 0:
		return plan.PhasePaused
	case active > 0:
		return plan.PhaseRunning
	}
	return plan.PhaseScheduled
}
