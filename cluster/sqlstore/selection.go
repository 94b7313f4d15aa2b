package sqlstore

import (
	"strings"

	"github.com/springtime/springtime/cluster/store"
)

// An index is how the statements know one of the schema's.
type index struct {
	// Its name is the table's with the suffix. The primary key has no suffix.
	table, suffix string
	// prefix is the leading columns, for each of which a selection has one value.
	prefix []string
	// order is that in which the other columns are read.
	order string
	// where is the condition of a partial index, which a statement must repeat to use it.
	where string
}

var (
	byID     = index{schedulesTable, "", []string{"namespace", "name"}, "instance_key", ""}
	byFailed = index{schedulesTable, "_failed", []string{"namespace", "name"}, "instance_key", "failed = true"}
	byOwed   = index{schedulesTable, "_owed", []string{"namespace", "name"}, "owed_since", "owed_since IS NOT NULL"}
	// Only the statements that are meant for one of these two repeat its condition, so the other cannot serve them.
	byDue   = index{schedulesTable, "_due", []string{"namespace", "queue"}, "due", "due IS NOT NULL AND length(queue) > 0"}
	byGroup = index{schedulesTable, "_group", []string{"namespace", "queue", "group_key"}, "due", "length(group_key) > 0"}

	byPosition = index{historyTable, "", []string{"namespace", "name"}, "scheduled DESC, serial DESC, instance_key DESC", ""}
	byKey      = index{historyTable, "_key", []string{"namespace", "name", "instance_key"}, "scheduled DESC, serial DESC", "length(instance_key) > 0"}
	// Its condition always holds, and keeps statements that do not repeat it from using the index.
	byRecording = index{historyTable, "_recorded", []string{"namespace"}, "recorded", "length(outcome) >= 0"}
)

// columns is the index's own, with the collation after each of the prefix.
func (i index) columns(collation string) string {
	return strings.Join(i.prefix, collation+", ") + collation + ", " + strings.ReplaceAll(i.order, " DESC", "")
}

// across gives the index without the last column of its prefix, so that a selection may range over that.
func (i index) across(collation string) index {
	last := len(i.prefix) - 1
	i.order, i.prefix = i.prefix[last]+collation, i.prefix[:last]
	return i
}

// A selection is rows in the order of an index, so that the first few cost little to find
// however many follow.
type selection struct {
	index index
	// prefix has the values of the index's prefix, and where bounds its other columns.
	prefix []any
	where  query
	// filter, unless it is empty, is a further condition that the index does not help with.
	filter query
}

// condition is all but the filter. The collation, which may be empty, is that of the index's prefix.
func (s selection) condition(collation string) query {
	return q(`? AND ? AND ?`, s.hasPrefix(collation), orTrue(q(s.index.where)), orTrue(s.where))
}

func (s selection) hasPrefix(collation string) query {
	return q(strings.Join(s.index.prefix, ` = ?`+collation+` AND `)+` = ?`+collation, s.prefix...)
}

// orTrue gives the condition, or for an empty one a condition that always holds.
func orTrue(condition query) query {
	if condition.text == "" {
		return q(`true`)
	}
	return condition
}

// claimable selects the rows that a request may take, and then those that are due later.
func claimable(namespace string, r store.ClaimRequest, now query) (due, later selection) {
	queue := []any{namespace, r.Queue}
	due = selection{index: byDue, prefix: queue, where: q(`due BETWEEN ? AND ?`, r.From.UnixMicro(), now)}
	later = selection{index: byDue, prefix: queue, where: q(`due > ?`, now)}
	return due, later
}

// claimableIn selects the rows that a request may take of one group. The group and from are values or queries.
func claimableIn(namespace, queue string, group, from any, now query) selection {
	return selection{index: byGroup, prefix: []any{namespace, queue, group}, where: q(`due BETWEEN ? AND ?`, from, now)}
}

// claiming is the assignments of a claim.
func claiming(r store.ClaimRequest, now query) query {
	return q(`version = ?, holder = ?, claimed_at = ?, queue = ?, group_key = ?, due = ? + ?`,
		r.Version, r.Holder, now, store.Running, "", now, r.Lease.Microseconds())
}
