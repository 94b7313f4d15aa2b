package memstore

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// lines are queues or groups by name. Each has its rows earliest first, and none is empty.
type lines map[string][]*store.Row

func (l lines) clone() lines {
	clone := lines{}
	for name, rows := range l {
		clone[name] = slices.Clone(rows)
	}
	return clone
}

func (l lines) add(name string, row *store.Row) {
	i, _ := slices.BinarySearchFunc(l[name], row, byDue)
	l[name] = slices.Insert(l[name], i, row)
}

func (l lines) remove(name string, row *store.Row) {
	rows := l[name]
	switch i, found := slices.BinarySearchFunc(rows, row, byDue); {
	case !found:
	case len(rows) == 1:
		delete(l, name)
	case i == 0: // Most leave from the front, and that need not move the rest.
		l[name] = rows[1:]
	default:
		l[name] = slices.Delete(rows, i, i+1)
	}
}

func byDue(a, b *store.Row) int {
	return cmp.Or(a.Due.Compare(b.Due), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
}

func splitAt(rows []*store.Row, now time.Time) (due, later []*store.Row) {
	i := sort.Search(len(rows), func(i int) bool { return rows[i].Due.After(now) })
	return rows[:i], rows[i:]
}

// appendFirst appends copies of up to limit rows.
func appendFirst(copies []store.Row, rows []*store.Row, limit int) []store.Row {
	for _, row := range rows[:min(limit, len(rows))] {
		copies = append(copies, *row)
	}
	return copies
}
