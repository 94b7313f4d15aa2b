package sqlstore

import (
	"context"
	"database/sql"

	"github.com/springtime/springtime/cluster/store"
)

// A part of a swap's statement writes rows, and returns their names and keys.
type part struct {
	name      string
	statement query
}

// swapAccess asks for no transaction, since a swap is one statement.
func (*postgres) swapAccess() access { return access{writes: true} }

func (p *postgres) swap(ctx context.Context, c conn, namespace string, swaps []store.Swap, locked onLocked) (written []store.ID, err error) {
	var name, key sql.NullString
	err = c.each(ctx, p.swapping(namespace, swaps, locked), func() {
		written = append(written, store.ID{Name: c.decode(name), Key: c.decode(key)})
	}, &name, &key)
	return written, err
}

// swapping has only the parts that the swaps need, since each takes time to plan.
func (p *postgres) swapping(namespace string, swaps []store.Swap, locked onLocked) query {
	var parts []part
	add := func(name string, statement func(string, []store.Swap, onLocked) query, test func(store.Swap) bool) {
		if some := matching(swaps, test); some != nil {
			parts = append(parts, part{name, q(`? RETURNING t.name, t.instance_key`, statement(namespace, some, locked))})
		}
	}
	// An insert can always wait, so it comes before anything is locked.
	add("inserted", p.inserting, func(s store.Swap) bool { return s.Replaces == 0 })
	add("updated", p.updating, func(s store.Swap) bool { return s.Replaces != 0 && !s.Remove })
	add("removed", p.removing, func(s store.Swap) bool { return s.Replaces != 0 && s.Remove })
	entries := entriesOf(swaps)
	if len(parts) == 1 && entries == nil {
		return parts[0].statement
	}
	with := q(`WITH ?, written AS (?)`,
		join(", ", parts, func(p part) query { return q(p.name+` AS (?)`, p.statement) }),
		join(" UNION ALL ", parts, func(p part) query { return q(`SELECT * FROM ` + p.name) }))
	if entries != nil {
		with = q(`?, recorded AS (?)`, with, p.recording(namespace, entries))
	}
	return q(`? SELECT * FROM written`, with)
}

func (p *postgres) inserting(namespace string, swaps []store.Swap, locked onLocked) query {
	absent := q(`true`)
	if locked == passOver { // A conflict would wait for whoever is writing the row.
		absent = q(`(SELECT true ?) IS NULL`, p.fromRow(namespace))
	}
	source := unnest(writtenColumns+", deadline", mapped(swaps, func(s store.Swap) []any { return append(writtenValues(s), micros(s.Before)) }))
	return q(`INSERT INTO ? AS t (namespace, `+writtenColumns+`) SELECT ?, `+writtenColumns+` FROM ?
WHERE (? < deadline) IS NOT FALSE AND ? ON CONFLICT DO NOTHING`, p.table(schedulesTable), namespace, source, p.now(), absent)
}

// replaced is the ctid of the row that w replaces, which it locks. It cannot use [postgres.fromRow]: with a
// condition on the version the planner would expect to read all of a range.
func (p *postgres) replaced(namespace string, locked onLocked) query {
	return q(`(SELECT ctid FROM ? WHERE namespace = ? AND name = w.name AND instance_key = w.instance_key AND version = w.replaces `+string(locked)+`)`,
		p.table(schedulesTable), namespace)
}

func (p *postgres) updating(namespace string, swaps []store.Swap, locked onLocked) query {
	source := unnest(writtenColumns+", replaces, keeps", mapped(swaps, func(s store.Swap) []any { return append(writtenValues(s), s.Replaces, s.KeepData) }))
	return q(`WITH locked AS MATERIALIZED (SELECT *, ? AS place FROM ?)
UPDATE ? AS t SET ?, data = CASE WHEN w.keeps THEN t.data ELSE w.data END FROM locked AS w WHERE t.ctid = w.place`,
		p.replaced(namespace, locked), source, p.table(schedulesTable), overwriting(func(column string) query { return q("w." + column) }))
}

func (p *postgres) removing(namespace string, swaps []store.Swap, locked onLocked) query {
	source := unnest("name, instance_key, replaces", mapped(swaps, func(s store.Swap) []any { return []any{s.Name, s.Key, s.Replaces} }))
	return q(`DELETE FROM ? AS t WHERE ctid = ANY(ARRAY(SELECT ? FROM ?))`, p.table(schedulesTable), p.replaced(namespace, locked), source)
}

// recording has IS TRUE so that the written rows are hashed once, and not searched for each entry.
func (p *postgres) recording(namespace string, entries []entry) query {
	source := unnest(entryColumns+", row_key", mapped(entries, func(e entry) []any { return append(e.values(), e.row.Key) }))
	return q(`INSERT INTO ? (namespace, `+entryColumns+`) SELECT ?, `+entryColumns+` FROM ?
WHERE ((name, row_key) IN (SELECT * FROM written)) IS TRUE ON CONFLICT DO NOTHING`, p.table(historyTable), namespace, source)
}
