package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

var errDamaged = errors.New("is damaged")

// An edit is steps of the state machine on one copy of a row, whether that is a task's or an instance's.
type edit struct {
	plan.Step
	task       *task
	definition *stored.Definition
	row        link.Copy
	state      *stored.State

	// unfollowed says why the step has no Trigger, if the row has a schedule.
	unfollowed error
	// replacedUntil tells the change that was pending when the row was read from a later one.
	replacedUntil plan.Time

	// data, unless it is empty, replaces an instance's.
	data string
	// notBefore keeps a row that this replica cannot run from being due again at once.
	notBefore plan.Time
	// deadline, unless it is zero, is when a new row's first occurrence comes, after which it must not be written.
	deadline time.Time
	// refused is set if another replica may be able to run what this one has put off.
	refused bool
	// undecodable is set if this replica leaves an instance to one that can decode its data.
	undecodable bool
	// implied is set if the claim in the row stands for all that was changed, so that nothing need be written.
	implied bool
}

// decode gives the empty state for a row that does not exist.
func decode(row link.Copy) (*stored.State, error) {
	if row.Version == 0 {
		return &stored.State{}, nil
	}
	state, err := stored.Decode(row.State)
	// An instance always has a schedule, so without one it would be taken for one that is over.
	if err == nil && (row.Key == "" || len(state.Variants) > 0 || state.Plan.Deleted() || isStub(row)) {
		return state, nil
	}
	fix := "remove it with Forget, and restart"
	if row.Key != "" {
		fix = "put it again, or delete it"
	}
	return nil, fmt.Errorf("its stored row %.60q %w; %s", row.State, errDamaged, fix)
}

// open begins an edit of a row.
func (t *task) open(row link.Copy) (*edit, error) {
	state, err := decode(row)
	if err != nil {
		return nil, err
	}
	state.SpellOutClaim(row.Row)
	return t.newEdit(row, state), nil
}

func (t *task) newEdit(row link.Copy, state *stored.State) *edit {
	e := &edit{task: t, row: row, state: state}
	// The store's own word on the time may be a little ahead of this replica's estimate.
	now := t.s.link.Clock.Now()
	if claimedAt := plan.TimeOf(row.ClaimedAt); claimedAt > now && claimedAt.Sub(now) < time.Second {
		now = claimedAt
	}
	e.Step = plan.Step{State: &state.Plan, Totals: &state.Totals, Now: now, Seed: t.s.link.Random.Uint64()}
	t.s.mu.Lock()
	e.definition = t.definition
	if row.Key != "" {
		e.Method = t.method.shared
	}
	t.s.mu.Unlock()
	e.resolve()
	if state.Plan.Changing() {
		change := &state.Plan.Notes.Change
		e.replacedUntil = change.Until
		if state.Replaced != nil && !t.foreign {
			change.Old, _ = e.definition.TriggerFor(e.onThisHost(*state.Replaced)) // Without it, only what is pending is owed.
		}
	}
	return e
}

// resolve finds the trigger and the rules that are in force.
func (e *edit) resolve() {
	e.Trigger, e.Rules, e.unfollowed = nil, e.definition.RulesWith(e.state.Followers()), nil
	switch {
	case e.task.foreign || !e.state.Exists():
	case e.state.Declared().Sharded && e.definition.Shards == 0:
		e.unfollowed = errors.New("it has shards, and this replica's code would do the whole job in each")
	default:
		e.Trigger, e.unfollowed = e.definition.TriggerFor(e.onThisHost(e.state.InForce()))
	}
}

// swap gives the write that stores the edit, without a version.
func (e *edit) swap() store.Swap {
	swap := store.Swap{Row: store.Row{ID: e.row.ID, Data: e.data}, Replaces: e.row.Version, Before: e.deadline, KeepData: e.data == "" && e.row.Version != 0}
	e.dropForgottenRecords()
	if e.task.s.retention > 0 {
		swap.Entries = e.entries()
	}
	if !stored.Place(&swap.Row, &e.Step) {
		swap.Remove, swap.KeepData = true, false
		return swap
	}
	if e.state.WaitsFor != "" && !e.isDue() {
		e.state.WaitsFor = ""
	}
	if e.notBefore != 0 && !swap.Due.IsZero() {
		if swap.Key != "" {
			swap.OwedSince = cmp.Or(swap.OwedSince, swap.Due)
		}
		swap.Due = stored.Micros(max(e.notBefore, plan.TimeOf(swap.Due)))
	}
	if e.undecodable && swap.Queue != store.Running {
		swap.Queue = stored.RefusedQueue(swap.Name)
	}
	e.placeInLine(&swap.Row)
	if e.Changing() {
		if change := e.Notes.Change; change.Old != nil {
			old := stored.ScheduleOf(change.Old)
			e.state.Replaced = &old
		} else if change.Until != e.replacedUntil {
			e.state.Replaced = nil
		}
	}
	e.state.History.Add(e.Records...)
	swap.State = e.state.Encode()
	if swap.Queue == "" && !swap.Due.IsZero() {
		swap.Queue = e.route(swap.Row)
	}
	return swap
}

// changes reports that the swap is worth making.
func (e *edit) changes(swap *store.Swap) bool {
	old := &e.row
	if swap.Remove {
		return old.Version != 0
	}
	return swap.State != old.State || swap.Queue != old.Queue || swap.Group != old.Group || !swap.Due.Equal(old.Due) || !swap.KeepData && swap.Data != old.Data
}
