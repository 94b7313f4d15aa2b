package cluster

import (
	"slices"
	"time"

	plan "github.com/springtime/springtime/internal/oldplan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file has the rules for which schedule is in force, and for moving a task to it.

func (st *state) schedule() schedule {
	if st.Override != nil {
		return *st.Override
	}
	return st.declared()
}

func (st *state) declared() schedule {
	if len(st.Variants) == 0 {
		return schedule{}
	}
	return st.Variants[len(st.Variants)-1].Schedule
}

// settle moves the cursor to a changed schedule, unless the old one is still owed a
// run: that comes first, so that a deploy loses nothing.
func (st *state) settle(r rules, now time.Time) {
	c := st.Cursor
	owed := c.Scheduled != 0 && (c.Scheduled <= stampOf(now) || c.Attempt > 1) && !st.Paused && st.Override == nil
	if !st.Changed || st.Claim != nil || r.Trigger == nil || owed {
		return
	}
	st.Cursor.move(r.zone, func(p *plan.Cursor) { st.adopt(p, r, now) })
}

// declare notes that a member wants this schedule, and forgets the members that have
// left. The schedule that appeared last among those with members is in force: an old
// replica that restarts beside another changes nothing, and a rollback does.
func (st *state) declare(member int64, s schedule, since, now stamp, left func(int64) bool) {
	before := st.declared()
	for i := range st.Variants {
		v := &st.Variants[i]
		v.Members = slices.DeleteFunc(v.Members, func(m int64) bool { return left(m) || m == member && v.Schedule != s })
	}
	st.Variants = slices.DeleteFunc(st.Variants, func(v variant) bool { return len(v.Members) == 0 })
	switch i := slices.IndexFunc(st.Variants, func(v variant) bool { return v.Schedule == s }); {
	case i < 0:
		i = len(st.Variants)
		for i > 0 && st.Variants[i-1].Since > since {
			i--
		}
		st.Variants = slices.Insert(st.Variants, i, variant{s, since, []int64{member}})
	case !slices.Contains(st.Variants[i].Members, member):
		st.Variants[i].Members = append(st.Variants[i].Members, member)
	}

	after := st.declared()
	// Another delay does not make a one-time task that has run, or is due, a new one.
	ranOnce := before.Kind == trigger.KindOneTime && after.Kind == trigger.KindOneTime && after.At == 0 &&
		(st.Cursor.LastScheduled != 0 || st.Claim != nil || st.Cursor.Scheduled != 0 && st.Cursor.Scheduled <= now)
	if after != before && !ranOnce {
		if !st.Changed && st.Override == nil && before.Misfire == trigger.MisfireAll {
			st.Backlog = &backlog{before, now}
		}
		st.Override, st.Changed = nil, true
		if before != (schedule{}) {
			st.tell(scheduling.EventRescheduled)
		}
	}
}

// catchUp moves the cursor to the next occurrence that a replaced schedule is owed, if any.
func (st *state) catchUp(p *plan.Cursor, r rules, now time.Time) bool {
	if st.Backlog == nil || st.Override != nil {
		return false
	}
	var err error
	next := *p
	if r.Trigger, err = st.Backlog.Schedule.trigger(); err == nil {
		err = next.Ask(r.Rules, now)
	}
	if st.fail(err); err != nil || next.Ended() || stampOf(next.Scheduled) > st.Backlog.Until {
		return false
	}
	*p = next
	return true
}

// adopt moves the cursor to the schedule in force.
func (st *state) adopt(p *plan.Cursor, r rules, now time.Time) {
	if st.Backlog != nil && st.Override == nil && !st.Paused {
		now = st.Backlog.Until.in(r.zone) // it came into force then
	}
	st.Changed, st.Backlog = false, nil
	st.fail(p.Replace(r.Rules, now))
}
