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
	queues  map[string][]*store.Row          // earliest first
	history map[string][]store.Entry         // by name, in the order of their positions
}

func newNamespace() *namespace {
	return &namespace{rows: map[string]map[string]*store.Row{}, queues: map[string][]*store.Row{}, history: map[string][]store.Entry{}}
}

func (n *namespace) clone() *namespace {
	clone := newNamespace()
	for name, rows := range n.rows {
		clone.rows[name] = maps.Clone(rows)
	}
	for name, rows := range n.queues {
		clone.queues[name] = slices.Clone(rows)
	}
	for name, entries := range n.history {
		clone.history[name] = slices.Clone(entries)
	}
	return clone
}

func (n *namespace) allows(s store.Swap) bool {
	return cmp.Or(n.rows[s.Name][s.Key], &store.Row{}).Version == s.Replaces
}

func (n *namespace) swap(s store.Swap) bool {
	if !n.allows(s) {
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
	if row.Queue != "" && !row.Due.IsZero() {
		i, _ := slices.BinarySearchFunc(n.queues[row.Queue], &row, byDue)
		n.queues[row.Queue] = slices.Insert(n.queues[row.Queue], i, &row)
	}
}

func (n *namespace) remove(id store.ID) {
	row := n.rows[id.Name][id.Key]
	if row == nil {
		return
	}
	delete(n.rows[id.Name], id.Key)
	queue := n.queues[row.Queue]
	switch i, found := slices.BinarySearchFunc(queue, row, byDue); {
	case !found:
	case i == 0: // Most leave from the front, and that need not move the rest.
		n.queues[row.Queue] = queue[1:]
	default:
		n.queues[row.Queue] = slices.Delete(queue, i, i+1)
	}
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

func byDue(a, b *store.Row) int {
	return cmp.Or(a.Due.Compare(b.Due), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
}

func search(entries []store.Entry, p store.Position) (int, bool) {
	return slices.BinarySearchFunc(entries, p, func(e store.Entry, p store.Position) int { return e.Compare(p) })
}
