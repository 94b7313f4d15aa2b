package limit

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// insistAfter is how often work may be sent from one of its limits to another before it keeps a place
// in all of them. Until then its waiting costs the users of the others nothing.
const insistAfter = 2

// A Request asks for places for Want runs, in each of its bounds.
type Request struct {
	// Who is the name of the task or the method.
	Who    string
	Bounds []Bound
	Want   int
	// Urgent is set for manual runs of instances, which must not wait behind their own method's backlog.
	Urgent bool
	// Patience is the longest wait before asking again, where nothing tells when a place will be free.
	Patience time.Duration
	// Refusals are the earlier ones of the same work.
	Refusals
}

// Refusals are what waiting work remembers.
type Refusals struct {
	// Latest is the bound that refused it last, and Changes how often that was another than before.
	Latest  Bound
	Changes int
}

// Refused reports that there has been one.
func (r Refusals) Refused() bool { return r.Latest.Max != 0 }

// An Answer grants some of the places that were asked for, or says when to ask again.
type Answer struct {
	Granted int
	RetryAt plan.Time
	Refusals
}

// Admit decides a request by the ledgers of its bounds, which have been expired. It notes in them who waits.
// The caller adds what is granted to its holds.
//
// Work gets a place in all its bounds or in none, and the one that has waited longest yields to no other.
// So it can neither deadlock nor starve. Grace is how late a waiter may ask again and still have its place.
func Admit(r Request, ledgers []*Ledger, now plan.Time, grace time.Duration) Answer {
	who, since := r.Waiter(), now
	for _, l := range ledgers {
		since = l.waitingSince(who, since)
	}
	granted, refuser := r.Want, -1
	for i, l := range ledgers {
		share := l.share(r.Bounds[i].Max, who, since)
		granted = min(granted, share)
		if share == 0 && (refuser < 0 || r.Bounds[i] == r.Latest) {
			refuser = i
		}
	}
	if refuser < 0 {
		for _, l := range ledgers {
			l.Withdraw(who)
		}
		return Answer{Granted: granted}
	}

	answer := Answer{RetryAt: now.Add(r.Patience), Refusals: Refusals{r.Bounds[refuser], r.Changes}}
	if r.Refused() && answer.Latest != r.Latest {
		answer.Changes++
	}
	insists := answer.Changes >= insistAfter
	if free, certain := ledgers[refuser].nextFree(answer.Latest.Max); certain && !insists {
		answer.RetryAt = free
	} else {
		answer.RetryAt = plan.Earliest(answer.RetryAt, free)
	}
	for i, l := range ledgers {
		switch b := r.Bounds[i]; {
		case i != refuser && !insists, b.Name == "" && !r.Urgent: // A task's own limit has no other user to keep a place from.
			l.Withdraw(who)
		case b.PerGroup: // Groups that took their times from each other would keep the oldest for ever.
			l.keepPlace(Waiter{who, l.waitingSince(who, now), answer.RetryAt}, grace)
		default:
			l.keepPlace(Waiter{who, since, answer.RetryAt}, grace)
		}
	}
	return answer
}

// Waiter gives the name under which the request waits in a ledger.
func (r Request) Waiter() string {
	if r.Urgent {
		return "urgent:" + r.Who
	}
	return "due:" + r.Who
}

// waitingSince gives when that waiter began to wait, if it does and that is before latest. Otherwise it gives latest.
func (l *Ledger) waitingSince(who string, latest plan.Time) plan.Time {
	if i := slices.IndexFunc(l.Waiters, func(w Waiter) bool { return w.Who == who }); i >= 0 {
		return min(latest, l.Waiters[i].Since)
	}
	return latest
}

// share gives how many places one who has waited since then may take. It leaves one for each who has
// waited longer, and takes no more than an even part.
func (l *Ledger) share(most int, who string, since plan.Time) int {
	free := most - l.Taken()
	rivals, earlier := l.Rivals(who, since)
	return max(min(free-earlier, (free+rivals)/(rivals+1)), 0)
}

// nextFree gives when the earliest start stops counting, or zero. It is certain if no place can be free before.
func (l *Ledger) nextFree(most int) (at plan.Time, certain bool) {
	for _, s := range l.Starts {
		at = plan.Earliest(at, s.Until)
	}
	return at, len(l.Holds) == 0 && l.Taken() >= most
}

// keepPlace notes a waiter that asks again at w.Until. It leaves an entry that lasts long enough as it is,
// so that not each refusal costs a write.
func (l *Ledger) keepPlace(w Waiter, grace time.Duration) {
	lasts := func(old Waiter) bool {
		return old.Who == w.Who && old.Since == w.Since && old.Until >= w.Until.Add(grace)
	}
	if !slices.ContainsFunc(l.Waiters, lasts) {
		l.Withdraw(w.Who)
		w.Until = w.Until.Add(2 * grace)
		l.Waiters = append(l.Waiters, w)
	}
}
