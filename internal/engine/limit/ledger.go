package limit

import (
	"slices"

	"github.com/springtime/springtime/internal/plan"
)

// exactStarts is how many times of beginning a ledger tells apart. Further ones are counted with the one
// before if that is within this part of the period, so that a rate of any size takes little space.
const exactStarts = 128

// A Ledger has the places of one bound that are taken, and the work that waits for one.
type Ledger struct {
	// Holds are the places that schedulers have now, and Starts those that past attempts keep under a rate.
	Holds   []Hold
	Starts  []Start
	Waiters []Waiter
}

// A Hold is Count places, which are free at Until unless their holder renews it.
type Hold struct {
	Holder int64
	Count  int
	Until  plan.Time
}

// A Start is Count attempts that count until that time.
type Start struct {
	Count int
	Until plan.Time
}

// A Waiter has a place kept for it, ahead of all that began to wait after Since. It must ask again before Until.
type Waiter struct {
	Who          string
	Since, Until plan.Time
}

// Clone gives a copy that no change of l affects.
func (l *Ledger) Clone() Ledger {
	return Ledger{slices.Clone(l.Holds), slices.Clone(l.Starts), slices.Clone(l.Waiters)}
}

// Equal reports that the two are the same in every part.
func (l *Ledger) Equal(other *Ledger) bool {
	return slices.Equal(l.Holds, other.Holds) && slices.Equal(l.Starts, other.Starts) && slices.Equal(l.Waiters, other.Waiters)
}

// Until gives the time after which the ledger is empty. It is zero if it is so now.
func (l *Ledger) Until() (until plan.Time) {
	for _, h := range l.Holds {
		until = max(until, h.Until)
	}
	for _, s := range l.Starts {
		until = max(until, s.Until)
	}
	for _, w := range l.Waiters {
		until = max(until, w.Until)
	}
	return until
}

// Taken counts the places that are not free.
func (l *Ledger) Taken() (n int) {
	for _, h := range l.Holds {
		n += h.Count
	}
	for _, s := range l.Starts {
		n += s.Count
	}
	return n
}

// UsedUpAt reports that the starts which the ledger still has left no place under the rule at that time.
func (l *Ledger) UsedUpAt(at plan.Time, rule Rule) bool {
	counted := 0
	for _, s := range l.Starts {
		if s.Until > at && s.Until <= at.Add(rule.Period) {
			counted += s.Count
		}
	}
	return counted >= rule.Max
}

// Expire forgets the starts and the waiters whose time has passed.
func (l *Ledger) Expire(now plan.Time) {
	l.Starts = slices.DeleteFunc(l.Starts, func(s Start) bool { return s.Until <= now })
	l.Waiters = slices.DeleteFunc(l.Waiters, func(w Waiter) bool { return w.Until <= now })
}

// ExpireHolds takes the holders that have not renewed in time for dead.
func (l *Ledger) ExpireHolds(now plan.Time) {
	l.Holds = slices.DeleteFunc(l.Holds, func(h Hold) bool { return h.Until <= now })
}

// Rewind brings the times that a step back of the clock has left too far off to the latest that any may have.
func (l *Ledger) Rewind(latest plan.Time) {
	for i := range l.Holds {
		l.Holds[i].Until = min(l.Holds[i].Until, latest)
	}
	for i := range l.Starts {
		l.Starts[i].Until = min(l.Starts[i].Until, latest)
	}
	l.Waiters = slices.DeleteFunc(l.Waiters, func(w Waiter) bool { return w.Until > latest })
}

// Held gives the holder's hold, whose count is zero if it has none.
func (l *Ledger) Held(holder int64) Hold {
	for _, h := range l.Holds {
		if h.Holder == holder {
			return h
		}
	}
	return Hold{Holder: holder}
}

// Set replaces the hold of h's holder.
func (l *Ledger) Set(h Hold) {
	i := slices.IndexFunc(l.Holds, func(other Hold) bool { return other.Holder == h.Holder })
	switch {
	case i >= 0 && h.Count > 0:
		l.Holds[i] = h
	case i >= 0:
		l.Holds = slices.Delete(l.Holds, i, i+1)
	case h.Count > 0:
		l.Holds = append(l.Holds, h)
	}
}

// AddStart counts attempts that have begun under a rate.
func (l *Ledger) AddStart(s Start, rule Rule) {
	n := len(l.Starts)
	if n > 0 && l.Starts[n-1].Until == s.Until || n >= exactStarts && s.Until.Sub(l.Starts[n-2].Until) < rule.Period/exactStarts {
		last := &l.Starts[n-1]
		last.Count += s.Count
		last.Until = max(last.Until, s.Until)
		return
	}
	l.Starts = append(l.Starts, s)
}

// Withdraw gives up the place that is kept for a waiter.
func (l *Ledger) Withdraw(who string) {
	l.Waiters = slices.DeleteFunc(l.Waiters, func(w Waiter) bool { return w.Who == who })
}

// Rivals counts the other waiters, and those of them that began to wait before that time.
func (l *Ledger) Rivals(who string, since plan.Time) (all, earlier int) {
	for _, w := range l.Waiters {
		if w.Who == who {
			continue
		}
		all++
		if w.Since < since {
			earlier++
		}
	}
	return all, earlier
}
