package scheduling

import "github.com/springtime/springtime/internal/plan"

// An outlook is all that the status of a method needs to know of one instance.
type outlook struct {
	// next is the time of its next attempt.
	next plan.Time
	// From overdueAt on, it counts as overdue since owedSince. Jitter sets the two apart.
	overdueAt, owedSince plan.Time
}

func outlookOf(p *progress) outlook {
	owed := (&plan.Step{State: &p.State, Totals: &p.totals, Now: plan.Never}).OldestOwed()
	o := outlook{next: p.NextAttempt(), overdueAt: owed, owedSince: owed}
	if owed == p.Next.Scheduled {
		o.overdueAt = p.Next.Due
	}
	return o
}

// outlooks has a slot for each instance of a method. They are side by side, so that a status need not visit the instances.
type outlooks struct {
	slots []outlook
	free  []int32
}

func (o *outlooks) add() (slot int32) {
	if last := len(o.free) - 1; last >= 0 {
		slot, o.free = o.free[last], o.free[:last]
		return slot
	}
	o.slots = append(o.slots, outlook{})
	return int32(len(o.slots) - 1)
}

func (o *outlooks) remove(slot int32) {
	o.slots[slot] = outlook{}
	o.free = append(o.free, slot)
}

// earliest gives the first attempt to come, and the oldest occurrence that is overdue. Either may be zero.
func (o *outlooks) earliest(now plan.Time) (next, owedSince plan.Time) {
	for _, each := range o.slots {
		next = plan.Earliest(next, each.next)
		if each.overdueAt <= now {
			owedSince = plan.Earliest(owedSince, each.owedSince)
		}
	}
	return next, owedSince
}
