package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// MySQL and SQLite cannot choose rows, write them and return them in one statement. So they take a
// few steps in a transaction, each for many rows: lock, decide, write.

// A stepDialect has the further phrases that the steps need.
type stepDialect interface {
	connections
	phrases
	// from is a table with the hint to use that index, and no other.
	from(index) query
	// hasID is the condition that a row has one of the IDs.
	hasID(namespace string, ids []store.ID) query
	// locking makes a statement from first or rows lock its rows.
	locking(statement query, locked onLocked) query
	// deleteRows deletes the rows that have those IDs, and touches no others.
	deleteRows(namespace string, ids []store.ID) query
	// overwrite ends an INSERT so that it makes assignments to a row that exists, and proposed is the
	// value that the INSERT has for a column.
	overwrite(assignments query) query
	proposed(column string) query
}

// steps is the part of a dialect that MySQL and SQLite share.
type steps struct{ d stepDialect }

func (steps) collation() string { return "" }

func (s steps) selectFirst(columns string, rows selection, limit int) query {
	return q(`SELECT `+columns+` FROM ? WHERE ? AND ? ORDER BY `+rows.index.order+` LIMIT ?`, s.d.from(rows.index), rows.condition(""), orTrue(rows.filter), limit)
}

func (steps) elapsed() query { return q(`0`) }

func (s steps) heads(namespace string, probes []probe) query {
	return join(" UNION ALL ", probes, func(p probe) query {
		return s.d.first("queue, due, 0", selection{index: byDue, prefix: []any{namespace, p.queue}}, 1)
	})
}

func (s steps) rows(columns, namespace string, ids []store.ID) query {
	return q(`SELECT `+columns+` FROM ? WHERE ?`, s.d.from(byID), s.d.hasID(namespace, ids))
}

func (s steps) inGroups(namespace, queue string, groups []string, due query, limit int) query {
	rows := selection{index: byGroup.across(""), prefix: []any{namespace, queue}, where: q(`group_key IN ? AND ?`, tuple(groups), due)}
	return s.selectFirst("1 AS one", rows, limit)
}

// lockDue gives the rows that a request takes.
func (s steps) lockDue(ctx context.Context, c conn, namespace string, r store.ClaimRequest) (a answer, err error) {
	now := s.d.now()
	first := func(rows selection, limit int) query {
		return s.d.locking(s.selectFirst(rowColumns, rows, limit), passOver)
	}
	if len(r.Groups) == 0 {
		due, later := claimable(namespace, r, now)
		return readRows(ctx, c, withTimes(first(due, r.Limit), now, s.selectFirst("due", later, 1)))
	}
	for groups := range slices.Chunk(r.Groups, s.d.chunk()) {
		more, err := readWithClock(ctx, c, s.d, join(" UNION ALL ", groups, func(g store.GroupClaim) query {
			return first(claimableIn(namespace, r.Queue, g.Group, g.From.UnixMicro(), now), g.Limit)
		}))
		if err != nil {
			return answer{}, err
		}
		a.now, a.rows = more.now, append(a.rows, more.rows...)
	}
	return a, nil
}

func (s steps) claim(ctx context.Context, namespace string, r store.ClaimRequest) (store.Claimed, error) {
	var a answer
	err := s.d.use(ctx, access{writes: true, atomic: true}, func(c conn) (err error) {
		a, err = s.lockDue(ctx, c, namespace, r)
		if err != nil {
			return err
		}
		ids := mapped(a.rows, func(row store.Row) store.ID { return row.ID })
		for chunk := range slices.Chunk(ids, s.d.chunk()) {
			err := c.exec(ctx, q(`UPDATE ? SET ? WHERE ?`, s.d.from(byID), claiming(r, q(`?`, a.now.UnixMicro())), s.d.hasID(namespace, chunk)))
			if err != nil {
				return err
			}
		}
		return nil
	})
	for i := range a.rows {
		row := &a.rows[i]
		row.Version, row.Holder, row.ClaimedAt = r.Version, r.Holder, a.now
		row.Queue, row.Group, row.Due = store.Running, "", a.now.Add(r.Lease.Truncate(time.Microsecond))
	}
	return store.Claimed{Rows: a.rows, Next: a.next}, err
}

func (steps) swapAccess() access { return access{writes: true, atomic: true} }

func (s steps) swap(ctx context.Context, c conn, namespace string, swaps []store.Swap, locked onLocked) ([]store.ID, error) {
	w := stepWriter{s.d, c, namespace, locked}
	allowed, err := w.allowed(ctx, swaps)
	if err != nil {
		return nil, err
	}
	inserted, err := w.insertNew(ctx, matching(allowed, func(s store.Swap) bool { return s.Replaces == 0 }))
	if err != nil {
		return nil, err
	}
	if inserted, err = w.undoLate(ctx, inserted); err != nil {
		return nil, err
	}
	replaced, err := w.replace(ctx, matching(allowed, func(s store.Swap) bool { return s.Replaces != 0 }))
	if err != nil {
		return nil, err
	}
	applied := slices.Concat(inserted, replaced)
	return mapped(applied, idOf), insertEntries(ctx, c, s.d, namespace, applied)
}

// A stepWriter makes the steps of one batch of swaps. A step that has no swaps sends nothing.
type stepWriter struct {
	d         stepDialect
	c         conn
	namespace string
	locked    onLocked
}

// allowed leaves out the swaps that have lost already, so that a loser locks nothing and waits for nobody. A
// write that may wait keeps them all, since a plain read in a caller's transaction could give an old snapshot.
func (w stepWriter) allowed(ctx context.Context, swaps []store.Swap) ([]store.Swap, error) {
	if w.locked == waitFor {
		return swaps, nil
	}
	stored, err := w.versions(ctx, swaps, false)
	return matching(swaps, func(s store.Swap) bool { return stored[s.ID] == s.Replaces }), err
}

// versions gives those of the swaps' rows that exist, or that it could lock.
func (w stepWriter) versions(ctx context.Context, swaps []store.Swap, locks bool) (map[store.ID]int64, error) {
	versions := make(map[store.ID]int64, len(swaps))
	for chunk := range slices.Chunk(swaps, w.d.chunk()) {
		statement := w.d.rows(versionColumns, w.namespace, mapped(chunk, idOf))
		if locks {
			statement = w.d.locking(statement, w.locked)
		}
		found, err := readVersions(ctx, w.c, statement)
		if err != nil {
			return nil, err
		}
		maps.Copy(versions, found)
	}
	return versions, nil
}

// insertNew reads what it wrote if a rival has inserted some row first.
func (w stepWriter) insertNew(ctx context.Context, swaps []store.Swap) (applied []store.Swap, err error) {
	affected, err := w.insert(ctx, swaps, w.d.ifAbsent(schedulesTable))
	if err != nil || affected == int64(len(swaps)) {
		return swaps, err
	}
	stored, err := w.versions(ctx, swaps, true)
	return matching(swaps, func(s store.Swap) bool { return stored[s.ID] == s.Version }), err
}

// undoLate removes the new rows that came after their time, and gives the others. It reads the clock after
// they were inserted, since this process may be held up at any point before.
func (w stepWriter) undoLate(ctx context.Context, inserted []store.Swap) ([]store.Swap, error) {
	if !slices.ContainsFunc(inserted, func(s store.Swap) bool { return !s.Before.IsZero() }) {
		return inserted, nil
	}
	var now int64
	if err := w.c.scan(ctx, q(`SELECT ?`, w.d.now()), &now); err != nil {
		return nil, err
	}
	late := func(s store.Swap) bool { return !s.Before.IsZero() && now >= s.Before.UnixMicro() }
	return matching(inserted, func(s store.Swap) bool { return !late(s) }), w.remove(ctx, matching(inserted, late))
}

func (w stepWriter) replace(ctx context.Context, swaps []store.Swap) (applied []store.Swap, err error) {
	locked, err := w.versions(ctx, swaps, true)
	if err != nil {
		return nil, err
	}
	applied = matching(swaps, func(s store.Swap) bool { return locked[s.ID] == s.Replaces })
	// An INSERT is the one statement that gives each of many rows its own values.
	keepingData := overwriting(w.d.proposed)
	withData := q(`?, data = ?`, keepingData, w.d.proposed("data"))
	if _, err := w.insert(ctx, matching(applied, func(s store.Swap) bool { return !s.Remove && s.KeepData }), w.d.overwrite(keepingData)); err != nil {
		return nil, err
	}
	if _, err := w.insert(ctx, matching(applied, func(s store.Swap) bool { return !s.Remove && !s.KeepData }), w.d.overwrite(withData)); err != nil {
		return nil, err
	}
	return applied, w.remove(ctx, matching(applied, func(s store.Swap) bool { return s.Remove }))
}

func (w stepWriter) remove(ctx context.Context, swaps []store.Swap) error {
	for chunk := range slices.Chunk(swaps, w.d.chunk()) {
		if err := w.c.exec(ctx, w.d.deleteRows(w.namespace, mapped(chunk, idOf))); err != nil {
			return err
		}
	}
	return nil
}

func (w stepWriter) insert(ctx context.Context, swaps []store.Swap, onConflict query) (affected int64, _ error) {
	for chunk := range slices.Chunk(swaps, w.d.chunk()) {
		statement := insert(w.d.table(schedulesTable), writtenColumns, w.namespace, mapped(chunk, writtenValues))
		count, err := w.c.count(ctx, q(`? ?`, statement, onConflict))
		if err != nil {
			return 0, err
		}
		affected += count
	}
	return affected, nil
}

// versionColumns are what [readVersions] scans.
const versionColumns = `name, instance_key, version`

func readVersions(ctx context.Context, c conn, statement query) (map[store.ID]int64, error) {
	versions := map[store.ID]int64{}
	var name, key sql.NullString
	var version int64
	err := c.each(ctx, statement, func() { versions[store.ID{Name: c.decode(name), Key: c.decode(key)}] = version }, &name, &key, &version)
	return versions, err
}
