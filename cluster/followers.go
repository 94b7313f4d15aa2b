package cluster

import (
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// outgoing is the notices in a row's outbox, and where they go.
type outgoing struct {
	notices   []plan.Notice
	followers []string
	zone      *time.Location
}

func (e *edit) outgoing() *outgoing {
	if notices := e.Outbox(); len(notices) > 0 {
		return &outgoing{notices, e.state.Followers(), e.Zone}
	}
	return nil
}

// deliver passes on the notices that the row was last seen to have. If that fails they stay
// in the outbox, and are delivered again.
func (n *entry) deliver() {
	if n.id.Key != "" {
		return
	}
	t := n.task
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
		_ = n.tryOnce(&request{change: func(e *edit) error { e.Delivered(out.notices); return nil }})
	} else if !link.IsOutage(failure) && !errors.Is(failure, link.ErrLocked) {
		n.complain(failure)
	}
}

func (t *task) deliverTo(name string, out *outgoing) error {
	after, err := trigger.AfterTask(t.name)
	if err != nil {
		return err
	}
	t.s.mu.Lock()
	follower := t.s.tasks[name]
	if follower == nil || follower.method != nil { // Only other replicas have it, and receiving takes none of its code.
		follower = t.session.foreignTask(store.ID{Name: name}, t.definition.Hooks)
	}
	t.s.mu.Unlock()
	return follower.tryOnce(&request{fresh: true, change: func(e *edit) error {
		if !e.state.Exists() {
			e.state.Variants = []stored.Variant{{Declaration: stored.Declaration{Schedule: stored.ScheduleOf(after)}, Since: stored.StampOf(e.Now)}}
			e.Trigger = after
			e.Start()
		}
		e.Receive(out.notices, out.zone)
		return nil
	}})
}
