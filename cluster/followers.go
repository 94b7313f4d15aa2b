package cluster

import (
	"cmp"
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

// errands are what a task's row needs done between it and other rows.
type errands struct {
	outgoing         *outgoing
	moving, pageable bool
}

// outgoing is the notices in a row's outbox, and where they go.
type outgoing struct {
	// from is the name of the row, which during a rename is not the one that this replica knows.
	from    string
	notices []plan.Notice
	// followers are all that are told, and declared those of them that a live replica declares.
	followers, declared []string
	zone                *time.Location
}

func (e *edit) errands() errands {
	todo := errands{moving: e.Moving(), pageable: e.Pageable()}
	if notices := e.Outbox(); len(notices) > 0 {
		todo.outgoing = &outgoing{e.row.Name, notices, e.state.Followers(), e.state.DeclaredFollowers(), e.Zone}
	}
	return todo
}

func (t *task) lastErrands() errands {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return t.errands
}

// runErrands does those that the row was last seen to have. One that fails stays in the row, and falls due again.
func (n *entry) runErrands() {
	if n.id.Key != "" {
		return
	}
	t := n.task
	var unmoved error
	if t.lastErrands().moving {
		unmoved = t.tryOnce(&request{fresh: true, change: func(e *edit) error { return e.moveFollower(false) }})
	}
	for _, err := range []error{unmoved, t.deliver(), t.turnPages()} {
		if err != nil && !link.IsOutage(err) && !errors.Is(err, link.ErrLocked) {
			n.complain(err)
		}
	}
}

// deliver passes on the notices in the outbox.
func (t *task) deliver() (failure error) {
	out := t.lastErrands().outgoing
	if out == nil {
		return nil
	}
	var left []string
	for _, name := range out.followers {
		follows, err := t.deliverTo(name, out)
		if err != nil {
			failure = fmt.Errorf("its follower %q cannot be told of its runs: %w", name, err)
		} else if !follows {
			left = append(left, name)
		}
	}
	if failure != nil {
		return failure
	}
	return t.tryOnce(&request{change: func(e *edit) error {
		if slices.ContainsFunc(e.state.Followers(), func(name string) bool { return !slices.Contains(out.followers, name) }) {
			return errUnchanged // A follower that has come meanwhile may count on these.
		}
		e.Delivered(out.notices)
		e.state.FormerFollowers = slices.DeleteFunc(e.state.FormerFollowers, func(name string) bool { return slices.Contains(left, name) })
		return nil
	}})
}

// deliverTo reports whether the task of that name still follows this one.
func (t *task) deliverTo(name string, out *outgoing) (follows bool, _ error) {
	after, err := trigger.AfterTask(t.name)
	if err != nil {
		return false, err
	}
	follower, declared, ownNames := t.neighbour(name), slices.Contains(out.declared, name), append(t.formerNames(), t.name, out.from)
	err = follower.tryOnce(&request{fresh: true, change: func(e *edit) error {
		follows = false
		if removed := !e.state.Exists() || follower.foreign && !e.Moving() && !hasMembers(e.row, t.session.view()); removed && !declared {
			return errUnchanged
		}
		if !e.state.Exists() {
			e.state.Variants = []stored.Variant{{Declaration: stored.Declaration{Schedule: stored.ScheduleOf(after)}, Since: stored.StampOf(e.Now)}}
			e.Trigger = after
			e.Start()
		}
		if e.Moving() {
			if err := e.moveFollower(slices.Contains(ownNames, e.Batch().Move.To)); err != nil && !errors.Is(err, errUnchanged) {
				return err
			}
		}
		follows = slices.Contains(ownNames, e.First())
		if follows {
			e.Receive(out.notices, out.zone)
		}
		return nil
	}})
	if err == nil {
		_ = follower.turnPages() // It has the notices, and the next delivery or run tries this again.
	}
	return follows, err
}

// neighbour gives another task of the chain. It may be one that only other replicas have, since errands take none of its code.
func (t *task) neighbour(name string) *task {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if other := t.s.tasks[name]; other != nil && other.method == nil {
		return other
	}
	return t.session.foreignTask(store.ID{Name: name}, t.definition.Hooks)
}

// moveFollower is the change that has a follower hear its new first task. The rows of a chain do not change at one
// instant, so unless it must be made now it waits for the others, but no longer than a lease.
func (e *edit) moveFollower(now bool) error {
	if !e.Moving() {
		return errUnchanged
	}
	b, links := e.Batch(), plan.Links{}
	if err := cmp.Or(e.task.readLinks(b.First, links), e.task.readLinks(b.Move.To, links)); err != nil {
		return err
	}
	if !now && !e.MayMove(e.row.Name, links) && e.Now.Sub(b.Move.Since) < e.task.s.lease {
		return errUnchanged
	}
	e.MakeMove(e.row.Name, links)
	return nil
}

// readLinks adds the task of that name and all before it. Each is read again after the one before it.
func (t *task) readLinks(name string, links plan.Links) error {
	if _, known := links[name]; known || name == "" {
		return nil
	}
	other := t.neighbour(name)
	found, err := other.readLink()
	links[name] = found
	if err != nil || found.State.First() == "" {
		return err
	}
	if err := t.readLinks(found.State.First(), links); err != nil {
		return err
	}
	links[name], err = other.readLink()
	if err == nil && links[name].State.First() != found.State.First() {
		return link.ErrLocked // It has moved meanwhile.
	}
	return err
}

// readLink takes a damaged row for an empty one. Its own task reports the damage.
func (t *task) readLink() (plan.Link, error) {
	row, err := t.follow()
	if err != nil {
		return plan.Link{}, err
	}
	state, err := decode(row)
	if err != nil {
		state = &stored.State{}
	}
	return plan.Link{Name: row.Name, State: &state.Plan, Tells: state.Followers()}, t.readAllPages(row, &state.Plan)
}
