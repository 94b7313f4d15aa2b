package memstore

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// A namespace's rows are replaced and never changed, so a clone can share them.
type namespace struct {
	rows    map[string]map[string]*store.Row // by name and key
	queues  lines
	groups  map[string]lines         // by queue
	history map[string][]store.Entry // by name, in the order of their positions
}

func newNamespace() *namespace {
	return &namespace{rows: map[string]map[string]*store.Row{}, queues: lines{}, groups: map[string]lines{}, history: map[string][]store.Entry{}}
}

func (n *namespace) clone() *namespace {
	clone := newNamespace()
	for name, rows := range n.rows {
		clone.rows[name] = maps.Clone(rows)
	}
	clone.queues = n.queues.clone()
	for queue, groups := range n.groups {
		clone.groups[queue] = groups.clone()
	}
	for name, entries := range n.history {
		clone.history[name] = slices.Clone(entries)
	}
	return clone
}

func (n *namespace) allows(s store.Swap, now time.Time) bool {
	return cmp.Or(n.rows[s.Name][s.Key], &store.Row{}).Version == s.Replaces && (s.Before.IsZero() || now.Before(s.Before))
}

func (n *namespace) swap(s store.Swap, now time.Time) bool {
	if !n.allows(s, now) {
		return false
	}
	if s.KeepData && s.Replaces != 0 {
		s.Data = n.rows[s.Name][s.Key].Data
	}
	s.ClaimedAt, s.Holder = time.Time{}, ""
	if s.Remove {
		n.remove(s.ID)
	} else {
		n.set(s.Row)
	}
	for _, e := range s.Entries {
		if i, found := search(n.history[s.Name], e.Position); !found {
			n.history[s.Name] = slices.Insert(n.history[s.Name], i, e)
		}
	}
	return true
}

func (n *namespace) set(row store.Row) {
	n.remove(row.ID)
	if n.rows[row.Name] == nil {
		n.rows[row.Name] = map[string]*store.Row{}
	}
	n.rows[row.Name][row.Key] = &row
	if row.Queue == "" || row.Due.IsZero() {
		return
	}
	n.queues.add(row.Queue, &row)
	if row.Group != "" {
		if n.groups[row.Queue] == nil {
			n.groups[row.Queue] = lines{}
		}
		n.groups[row.Queue].add(row.Group, &row)
	}
}

func (n *namespace) remove(id store.ID) {
	row := n.rows[id.Name][id.Key]
	if row == nil {
		return
	}
	delete(n.rows[id.Name], id.Key)
	n.queues.remove(row.Queue, row)
	n.groups[row.Queue].remove(row.Group, row)
}

func (n *namespace) countQueued(q store.CountQuery, now time.Time) (count int) {
	countIn := func(rows []*store.Row) int {
		due, later := splitAt(rows, now)
		if q.Later {
			return len(later)
		}
		return len(due)
	}
	if len(q.Groups) == 0 {
		return countIn(n.queues[q.Queue])
	}
	for _, group := range q.Groups {
		count += countIn(n.groups[q.Queue][group])
	}
	return count
}

// removeEntries removes up to limit of a name's entries that match, and gives their number.
func (n *namespace) removeEntries(name string, limit int, matches func(store.Entry) bool) (removed int) {
	n.history[name] = slices.DeleteFunc(n.history[name], func(e store.Entry) bool {
		goes := removed < limit && matches(e)
		if goes {
			removed++
		}
		return goes
	})
	return removed
}

func search(entries []store.Entry, p store.Position) (int, bool) {
	return slices.BinarySearchFunc(entries, p, func(e store.Entry, p store.Position) int { return e.Compare(p) })
}
