package cluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// deliveryTime is how long the replica that ended an occurrence has to tell the followers.
// After that the row is due, so that another does if it has died.
const deliveryTime = time.Second

// outgoing is the notices in a row's outbox, and where they go.
type outgoing struct {
	notices   []plan.Notice
	followers []string
	zone      *time.Location
}

// followers names those that any live replica declares, so that one which lacks a follower
// does not stop it on the others.
func (st *state) followers() (names []string) {
	for _, v := range st.variants {
		names = append(names, v.Schedule.Followers()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (st *state) outgoing() *outgoing {
	if notices := st.plan.Outbox(); len(notices) > 0 {
		return &outgoing{notices, st.followers(), st.plan.Zone}
	}
	return nil
}

// due is when a replica should next look at the row.
func (st *state) due() plan.Time {
	due := st.plan.Due(false)
	if b := st.plan.Batch(); b != nil && len(b.Outbox) > 0 {
		if deliver := b.Outbox[0].At.Add(deliveryTime); due == 0 || deliver < due {
			return deliver
		}
	}
	return due
}

// deliver passes on the notices that the row was last seen to have. If that fails they stay
// in the outbox, and are delivered again.
func (t *task) deliver() {
	t.s.mu.Lock()
	out := t.outgoing
	t.s.mu.Unlock()
	if out == nil {
		return
	}
	var failure error
	for _, name := range out.followers {
		if err := t.deliverTo(name, out); err != nil {
			failure = fmt.Errorf("its follower %q cannot be told of its runs: %w", name, err)
		}
	}
	if failure == nil {
		_ = t.tryOnce(&request{change: func(e *edit) error { e.Delivered(out.notices); return nil }})
	} else if !isStoreError(failure) && !errors.Is(failure, errLocked) {
		t.complain(failure)
	}
}

func (t *task) deliverTo(name string, out *outgoing) error {
	after, err := trigger.AfterTask(t.name)
	if err != nil {
		return err
	}
	t.s.mu.Lock()
	follower := t.s.tasks[name]
	t.s.mu.Unlock()
	if follower == nil { // only other replicas have it, and receiving takes none of its code
		d, err := stored.Define(scheduling.Task{Name: name, Trigger: after, Hooks: t.defined().Hooks})
		if err != nil {
			return err
		}
		follower = t.s.newTask(d)
		follower.session, follower.cancelled = t.session, true
	}
	return follower.tryOnce(&request{fresh: true, change: func(e *edit) error {
		if len(e.variants) == 0 {
			e.variants = []variant{{Schedule: stored.ScheduleOf(after), Since: stored.StampOf(e.Now), Members: []int64{}}}
			e.Trigger = after
			e.Start()
		}
		e.Receive(out.notices, out.zone)
		return nil
	}})
}
