package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// rowColumns are what [readRows] scans.
const rowColumns = `version, due, claimed_at, owed_since, failed, name, instance_key, queue, group_key, holder, state, data`

// An answer is rows, and the times that [withTimes] adds to them.
type answer struct {
	rows      []store.Row
	now, next time.Time
}

// withTimes adds a row without a version to a statement, which carries two times and saves a round trip.
func withTimes(statement, now, next query) query {
	return q(`? UNION ALL SELECT NULL, (?), ?, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL`, statement, next, now)
}

func readRows(ctx context.Context, c conn, statement query) (a answer, err error) {
	var version, due, claimedAt, owedSince sql.NullInt64
	var failed sql.NullBool
	var name, key, queue, group, holder, state, data sql.NullString
	err = c.each(ctx, statement, func() {
		if !version.Valid {
			a.now, a.next = instant(claimedAt), instant(due)
			return
		}
		a.rows = append(a.rows, store.Row{
			ID:      store.ID{Name: c.decode(name), Key: c.decode(key)},
			Version: version.Int64, Queue: c.decode(queue), Due: instant(due), Group: c.decode(group),
			Failed: failed.Bool, OwedSince: instant(owedSince),
			ClaimedAt: instant(claimedAt), Holder: c.decode(holder),
			State: c.decode(state), Data: c.decode(data),
		})
	}, &version, &due, &claimedAt, &owedSince, &failed, &name, &key, &queue, &group, &holder, &state, &data)
	return a, err
}

func instant(n sql.NullInt64) time.Time {
	if !n.Valid {
		return time.Time{}
	}
	return time.UnixMicro(n.Int64)
}

// writtenColumns are those of [writtenValues].
const writtenColumns = `name, instance_key, version, queue, due, group_key, failed, owed_since, state, data`

func writtenValues(s store.Swap) []any {
	if s.KeepData {
		s.Data = ""
	}
	return []any{s.Name, s.Key, s.Version, s.Queue, micros(s.Due), s.Group, s.Failed, micros(s.OwedSince), s.State, s.Data}
}

// overwriting is the assignments of a swap to a row that exists, but for its data. The function
// gives a column's new value.
func overwriting(value func(column string) query) query {
	columns := []string{"version", "queue", "due", "group_key", "failed", "owed_since", "state"}
	return q(`claimed_at = NULL, holder = NULL, ?`, join(", ", columns, func(column string) query { return q(column+` = ?`, value(column)) }))
}

// insert writes rows of values into a namespace.
func insert(table query, columns, namespace string, rows [][]any) query {
	return q(`INSERT INTO ? (namespace, `+columns+`) VALUES ?`, table, join(", ", rows, func(values []any) query {
		return q(`(?`+strings.Repeat(", ?", len(values))+`)`, append([]any{namespace}, values...)...)
	}))
}

func compareIDs(a, b store.ID) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Key, b.Key))
}

func idOf(s store.Swap) store.ID { return s.ID }

// mapped gives what f makes of each value.
func mapped[T, U any](values []T, f func(T) U) []U {
	results := make([]U, len(values))
	for i, value := range values {
		results[i] = f(value)
	}
	return results
}

// matching gives the swaps that pass a test.
func matching(swaps []store.Swap, test func(store.Swap) bool) (passed []store.Swap) {
	if !slices.ContainsFunc(swaps, func(s store.Swap) bool { return !test(s) }) && len(swaps) > 0 {
		return swaps
	}
	for _, s := range swaps {
		if test(s) {
			passed = append(passed, s)
		}
	}
	return passed
}
