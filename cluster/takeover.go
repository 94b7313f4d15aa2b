package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/roster"
	"github.com/springtime/springtime/internal/engine/saved"
	"github.com/springtime/springtime/internal/engine/stored"
)

// This file moves a task's or a method's own row from one name to another. Replicas with the old name
// then begin no more runs. When none with the new name is left, as after a rollback, they take it back.

// takeOver brings the row under the task's name: from each former name that it has not tried yet, and
// from a name that no live replica has. Only one goroutine calls it for a task.
func (t *task) takeOver(ctx context.Context) error {
	for _, name := range t.defined().Formerly {
		if slices.Contains(t.takenOver, name) || t.isBeside(name) {
			continue
		}
		if err := t.takeRowFrom(ctx, name, false); err != nil {
			return err
		}
		t.takenOver = append(t.takenOver, name)
	}
	if home := t.home(); home != t.name {
		return t.takeRowFrom(ctx, home, true)
	}
	return nil
}

// takeRowFrom leaves a stub under that name even if it has no row, so that a replica with the old name
// which starts later does not begin afresh.
func (t *task) takeRowFrom(ctx context.Context, name string, onlyIfAbandoned bool) error {
	s := t.s
	rows, err := s.link.LoadAll(ctx, []store.ID{{Name: name}, t.id})
	if err != nil {
		return err
	}
	from, to := rows[0], rows[1]
	if isStub(from) && (stored.MovedTo(from.Row) != t.name || !isStub(to)) {
		return nil
	}
	if onlyIfAbandoned {
		if view, err := roster.Read(ctx, s.link); err != nil || hasMembers(from, view) {
			return err
		}
	}
	merged, err := t.merge(from, to)
	if errors.Is(err, errDamaged) {
		t.complain(fmt.Errorf("it cannot take over from %q: %w", name, err))
		return nil
	}
	merged.ID, merged.Version = t.id, s.link.Random.Version()
	applied, err := s.link.SwapPairs(ctx, [][2]store.Swap{{s.stubOver(from, t.name), {Row: merged, Replaces: to.Version}}})
	if err != nil {
		return err
	}
	if applied == 0 {
		return link.ErrLocked
	}
	t.session.poller.expect(merged.Queue, merged.Due)
	return s.refresh(ctx, []*task{t})
}

// merge makes one row of those under a former name and the present one. Either may be missing.
func (t *task) merge(from, to link.Copy) (store.Row, error) {
	older, err := t.open(from)
	if err != nil {
		return store.Row{}, err
	}
	newer, err := t.open(to)
	if err != nil {
		return store.Row{}, err
	}
	kept := newer
	if t.method != nil {
		mergeMethods(newer.state, older.state)
	} else {
		kept = mergeTasks(older, newer)
		kept.MixNonces(saved.Renaming(kept.row.Name, t.name))
	}
	// The rows of the names that the former one had taken over are this task's too.
	kept.state.Takeovers = slices.DeleteFunc(slices.Concat(older.state.Takeovers, newer.state.Takeovers), func(one stored.Takeover) bool {
		return !one.Lasts(kept.Now, t.s.retention) || one.Name == t.name || one.Name == from.Name
	})
	kept.state.Takeovers = append(kept.state.Takeovers, stored.Takeover{Name: from.Name, At: stored.StampOf(kept.Now)})

	row := store.Row{State: kept.state.Encode()}
	if kept.state.Exists() {
		row.Queue, row.Due = kept.row.Queue, kept.row.Due
	}
	if _, routed := stored.MemberOf(row.Queue); routed && kept == older {
		row.Queue = stored.MemberQueue(t.session.view().Self)
	}
	return row, nil
}

// mergeTasks gives the one whose place is kept. That is the older, unless the task has run under its
// new name, and would repeat those runs. It is paused if either was, and has the history of both.
func mergeTasks(older, newer *edit) (kept *edit) {
	kept, other := older, newer
	if !older.state.Exists() || newer.Totals.Runs > 0 || newer.Active() > 0 {
		kept, other = newer, older
	} else {
		// Its members have the old name, and would not know the row.
		inForce := older.state.Variants[len(older.state.Variants)-1]
		inForce.Members = []int64{older.task.session.view().Self}
		older.state.Variants = []stored.Variant{inForce}
	}
	if other.Paused() && !kept.Paused() {
		kept.Pause(other.Notes.PauseReason)
	}
	kept.state.History = instance.Keep(older.state.History, instance.KeptRecords, newer.state.History...)
	kept.state.Token = max(kept.state.Token, other.state.Token)
	kept.Totals.Merge(other.Totals)
	return kept
}

func mergeMethods(into, older *stored.State) {
	resumed, resumedAfter := max(into.Method.Resumed, older.Method.Resumed), max(into.Method.ResumedAfter, older.Method.ResumedAfter)
	if !into.Method.Paused() {
		into.Method = older.Method
	}
	into.Method.Resumed, into.Method.ResumedAfter = resumed, resumedAfter
	into.Summary.Marks = slices.Concat(older.Summary.Marks, into.Summary.Marks)
	into.Summary.Merge(&older.Summary, instance.KeptRecords)
	into.Writes = slices.Concat(older.Writes, into.Writes)
}
