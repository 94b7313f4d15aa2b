package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
)

// This file finds a row whose name is changing, both for replicas with the old name and for those with
// the new. A key has one row at a time, and the old name has either that row or a stub that leads to it.

// formerNames lists those that may have rows of this task's.
func (t *task) formerNames() []string { return t.formerNamesWithin(0) }

// formerNamesWithin lists the declared ones, and those that the task's row remembers if what was
// written under them is kept for that long.
func (t *task) formerNamesWithin(kept time.Duration) (names []string) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	add := func(name string) {
		if t.s.tasks[name] == nil && name != t.name && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range t.definition.Formerly {
		add(name)
	}
	for _, takeover := range t.takeovers {
		if takeover.Lasts(t.s.link.Clock.Now(), kept) {
			add(takeover.Name)
		}
	}
	return names
}

// home gives the name under which the task's own row was last seen.
func (t *task) home() string { return cmp.Or(t.lastSeen().Name, t.name) }

// names lists all that the task may have rows under. Rows move towards the last.
func (t *task) names() []string { return t.withPresentNames(t.formerNames()) }

// historyNames lists all that its long history may be under, since entries stay where they were written.
func (t *task) historyNames() []string { return t.withPresentNames(t.formerNamesWithin(t.s.retention)) }

func (t *task) withPresentNames(former []string) []string {
	home := t.home()
	others := slices.DeleteFunc(append(former, t.name), func(name string) bool { return name == home })
	return append(others, home)
}

// namesInUse is names, without the former ones that have nothing but stubs.
func (t *task) namesInUse(ctx context.Context) (inUse []string, _ error) {
	names := t.names()
	for _, name := range names[:len(names)-1] {
		heads, err := t.s.headsOf(ctx, stored.MethodQueues(name))
		var running []link.Copy
		if err == nil && len(heads) == 0 {
			running, err = t.s.link.Queued(ctx, store.QueueQuery{Queue: store.Running, Name: name, Limit: 1})
		}
		if err != nil {
			return nil, err
		}
		if len(heads)+len(running) > 0 {
			inUse = append(inUse, name)
		}
	}
	return append(inUse, names[len(names)-1]), nil
}

// follow reads the row that the entry's ID leads to.
func (n *entry) follow() (link.Copy, error) {
	var stubs []link.Copy
	for id := n.id; ; {
		row, err := n.rows.Load(id)
		id.Name = stored.MovedTo(row.Row)
		if err != nil || id.Name == "" || n.task.isBeside(id.Name) {
			return row, err
		}
		// Two takeovers at once can leave a ring of stubs. Everyone then takes the same one for an empty row.
		if i := slices.IndexFunc(stubs, func(stub link.Copy) bool { return stub.ID == row.ID && stub.Version == row.Version }); i >= 0 {
			return slices.MinFunc(stubs[i:], func(a, b link.Copy) int { return cmp.Compare(a.Name, b.Name) }), nil
		}
		stubs = append(stubs, row)
	}
}

// isBeside reports that this replica has both the task and another with that name. The task then is
// not the other's past, but a new one that was given its old name.
func (t *task) isBeside(name string) bool {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return name != t.name && t.s.tasks[name] != nil && t.s.tasks[t.name] == t
}

// locate is follow, but also finds an instance that is still under a former name. Where a key has a row
// under several, the newest name's replaces the others, as its Put would have. For a write that may
// create the instance, it first leaves the stubs by which older replicas will find that.
func (n *entry) locate(creates bool) (link.Copy, error) {
	if n.id.Key == "" {
		return n.follow()
	}
	var former []link.Copy
	for _, name := range n.task.formerNames() {
		row, err := n.rows.Load(store.ID{Name: name, Key: n.id.Key})
		if err != nil {
			return row, err
		}
		former = append(former, row)
	}
	found, err := n.follow()
	if err != nil {
		return found, err
	}
	if i := slices.IndexFunc(former, func(row link.Copy) bool { return stored.Occupied(row.Row) }); i >= 0 && !stored.Occupied(found.Row) {
		found = former[i]
	}
	for _, row := range former {
		if row.ID != found.ID && (stored.Occupied(row.Row) || row.Version == 0 && creates) {
			if written, err := n.rows.Swap(n.task.s.stubOver(row, found.Name), 0); !written {
				return found, cmp.Or(err, link.ErrLocked)
			}
		}
	}
	return found, nil
}

// stubOver gives the swap that replaces a row with a stub which leads to that name.
func (s *Scheduler) stubOver(row link.Copy, to string) store.Swap {
	swap := store.Swap{Row: stored.Stub(row.ID, to, s.link.Clock.Now()), Replaces: row.Version}
	swap.Version = s.link.Random.Version()
	return swap
}

func isStub(row link.Copy) bool { return stored.MovedTo(row.Row) != "" }

// forwarded reports that the row is under another name than this replica knows the task by.
func (e *edit) forwarded() bool { return e.row.Name != e.task.name }
