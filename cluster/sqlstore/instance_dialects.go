package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"github.com/springtime/springtime/cluster"
)

func (*postgres) instanceSchema() schema {
	return schema{"PostgresInstanceSchema", PostgresInstanceSchema(), []string{instancesTable}}
}

func (p *postgres) within(tx any) counter {
	switch tx := tx.(type) {
	case *sql.Tx:
		return p.over(tx).count
	case pgxTx:
		return func(ctx context.Context, statement query) (int64, error) {
			text, args := p.over(nil).render(statement)
			result, err := tx.tx.Exec(ctx, text, args...)
			return result.RowsAffected(), err
		}
	}
	return nil
}

func (*postgres) put(ctx context.Context, in counter, w instanceWrite) (bool, error) {
	return w.onConflict(ctx, in)
}

// claim hides its limit from the planner, as first does.
func (p *postgres) claim(ctx context.Context, m method, rows selection, limit int, assignments query) ([]cluster.InstanceRow, error) {
	table := p.table(instancesTable)
	return m.fetch(ctx, q(`UPDATE ? SET ? WHERE ctid = ANY(ARRAY(
SELECT ctid FROM ? WHERE ? ORDER BY due LIMIT (SELECT ?::bigint) FOR UPDATE SKIP LOCKED)) RETURNING `+instanceColumns,
		table, assignments, table, rows.where, limit))
}

// swapInstances makes one statement for the rows to remove, and one for the rest.
func (p *postgres) swapInstances(ctx context.Context, m method, swaps []cluster.InstanceSwap) (keys []string, err error) {
	type swap = cluster.InstanceSwap
	table := p.table(instancesTable)
	for _, remove := range []bool{true, false} {
		swaps := slices.DeleteFunc(slices.Clone(swaps), func(s swap) bool { return s.Remove != remove })
		if len(swaps) == 0 {
			continue
		}
		names := texts(swaps, func(s swap) string { return s.Key })
		locked := q(`t.ctid = ANY(ARRAY(SELECT (SELECT ctid FROM ? WHERE ? AND name = r.name AND version = r.version FOR UPDATE SKIP LOCKED)
FROM unnest(?, ?) AS r (name, version)))`, table, m.rows(), names, bigints(swaps, func(s swap) *int64 { return &s.Replaces }))
		statement := q(`DELETE FROM ? AS t WHERE ? RETURNING name`, table, locked)
		if !remove {
			statement = q(`UPDATE ? AS t SET version = w.version, phase = w.phase, due = w.due, state = w.state
FROM unnest(?, ?, ?, ?, ?) AS w (name, version, phase, due, state) WHERE ? AND t.name = w.name RETURNING t.name`, table, names,
				bigints(swaps, func(s swap) *int64 { return &s.Version }), bigints(swaps, func(s swap) *int64 { return number(int64(s.Phase)) }),
				bigints(swaps, func(s swap) *int64 { return micros(s.Due) }), texts(swaps, func(s swap) string { return p.encode(s.State) }), locked)
		}
		var written []string
		if err := p.use(ctx, func(c conn) error { written, err = c.texts(ctx, statement); return err }); err != nil {
			return nil, err
		}
		keys = append(keys, written...)
	}
	return keys, nil
}

func (sqlite) instanceSchema() schema {
	return schema{"SQLiteInstanceSchema", SQLiteInstanceSchema(), []string{instancesTable}}
}

func (sqlite) encode(data string) string { return data }

func (sqlite) within(tx any) counter {
	if tx, ok := tx.(*sql.Tx); ok {
		return conn{to: tx}.count
	}
	return nil
}

func (sqlite) put(ctx context.Context, in counter, w instanceWrite) (bool, error) {
	return w.onConflict(ctx, in)
}

func (s sqlite) claim(ctx context.Context, m method, rows selection, limit int, assignments query) ([]cluster.InstanceRow, error) {
	return m.fetch(ctx, q(`UPDATE ? SET ? WHERE rowid IN (?) RETURNING `+instanceColumns, s.table(instancesTable), assignments, s.first("rowid", rows, limit)))
}

func (s sqlite) swapInstances(ctx context.Context, m method, swaps []cluster.InstanceSwap) (keys []string, err error) {
	err = s.transact(ctx, func(c conn) error {
		keys, err = m.swapEach(ctx, c, swaps)
		return err
	})
	return keys, err
}

func (*mysql) instanceSchema() schema {
	return schema{"MySQLInstanceSchema", MySQLInstanceSchema(), []string{instancesTable}}
}

func (*mysql) encode(data string) string { return data }

func (d *mysql) within(tx any) counter {
	if tx, ok := tx.(*sql.Tx); ok {
		return d.over(tx).count
	}
	return nil
}

// put sees that the row exists before it writes on a condition. Under repeatable read, a look for a
// missing one would lock the gap where it belongs, and so hold up other keys.
func (d *mysql) put(ctx context.Context, in counter, w instanceWrite) (written bool, err error) {
	if in == nil {
		err = d.transact(ctx, func(c conn) error {
			written, err = d.put(ctx, c.count, w)
			return err
		})
		return written, err
	}
	if w.Schedule != "" && !w.IfAbsent {
		_, err = in(ctx, q(`? ON DUPLICATE KEY UPDATE ?`, w.insert(), w.assignments()))
		return true, err
	}
	empty := w
	empty.Schedule, empty.Data = "", ""
	if _, err = in(ctx, q(`? ON DUPLICATE KEY UPDATE version = version`, empty.insert())); err != nil {
		return false, err
	}
	if w.Schedule == "" {
		return w.delete(ctx, in)
	}
	n, err := in(ctx, q(`UPDATE ? SET ? WHERE ? AND schedule = ''`, d.table(instancesTable), w.assignments(), w.row(w.Key)))
	return n > 0, err
}

func (d *mysql) claim(ctx context.Context, m method, rows selection, limit int, assignments query) (claimed []cluster.InstanceRow, err error) {
	table := d.table(instancesTable)
	err = d.transact(ctx, func(c conn) error {
		claimed = nil
		keys, err := c.texts(ctx, q(`SELECT name FROM ? FORCE INDEX (?) WHERE ? ORDER BY due LIMIT ? FOR UPDATE SKIP LOCKED`, table, q(rows.index), rows.where, limit))
		if len(keys) == 0 || err != nil {
			return err
		}
		locked := q(`? AND ?`, m.rows(), d.among("name", keys))
		if err := c.exec(ctx, q(`UPDATE ? FORCE INDEX (PRIMARY) SET ? WHERE ?`, table, assignments, locked)); err != nil {
			return err
		}
		claimed, err = m.read(ctx, c, q(`SELECT `+instanceColumns+` FROM ? FORCE INDEX (PRIMARY) WHERE ?`, table, locked))
		return err
	})
	return claimed, err
}

func (d *mysql) swapInstances(ctx context.Context, m method, swaps []cluster.InstanceSwap) (keys []string, err error) {
	names := make([]string, len(swaps))
	for i, s := range swaps {
		names[i] = s.Key
	}
	err = d.transact(ctx, func(c conn) error {
		locked, err := c.texts(ctx, q(`SELECT name FROM ? FORCE INDEX (PRIMARY) WHERE ? AND ? FOR UPDATE SKIP LOCKED`, d.table(instancesTable), m.rows(), d.among("name", names)))
		if err == nil {
			keys, err = m.swapEach(ctx, c, slices.DeleteFunc(slices.Clone(swaps), func(s cluster.InstanceSwap) bool { return !slices.Contains(locked, s.Key) }))
		}
		return err
	})
	return keys, err
}
