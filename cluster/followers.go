package cluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// outgoing is the notices in a row's outbox, and where they go.
type outgoing struct {
	// from is the name of the row, which during a rename is not the one that this replica knows.
	from    string
	notices []plan.Notice
	// followers are those of any live replica, and inForce those of the declaration in force.
	followers, inForce []string
	zone               *time.Location
}

func (e *edit) outgoing() *outgoing {
	if notices := e.Outbox(); len(notices) > 0 {
		return &outgoing{e.row.Name, notices, e.state.Followers(), e.state.Declared().Followers, e.Zone}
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
		if listed := slices.Contains(out.inForce, name); !e.follows(t.name, listed) && !e.follows(out.from, listed) {
			return errUnchanged
		}
		e.Receive(out.notices, out.zone)
		return nil
	}})
}

// follows reports that the task follows first by the declaration in force. The rows of a chain do not
// change at one instant, so for a lease after its own did, it still hears of a first whose row lists it.
func (e *edit) follows(first string, listed bool) bool {
	v := e.state.Variants[len(e.state.Variants)-1]
	return v.Schedule.Kind == trigger.KindAfterTask && v.Schedule.Expression == first || listed && e.Now.Sub(v.Since.Time()) < e.task.s.lease
}
