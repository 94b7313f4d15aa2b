package sqlstore

import (
	"context"
	"slices"
	"strings"

	"github.com/springtime/springtime/cluster/store"
)

// chunk stays below the 1,000 values at which MariaDB turns a list into a subquery.
func (*mysql) chunk() int { return 500 }

func (m *mysql) table(name string) query {
	return q("`" + strings.ReplaceAll(m.database, "`", "``") + "`." + name)
}

func (m *mysql) from(i index) query {
	name := "PRIMARY"
	if i.suffix != "" {
		name = i.table + i.suffix
	}
	return q(`? FORCE INDEX (`+name+`)`, m.table(i.table))
}

// now does not go through UNIX_TIMESTAMP, which depends on the session's time zone.
func (*mysql) now() query { return q(`TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))`) }

func (m *mysql) first(columns string, rows selection, limit int) query {
	return q(`(?)`, m.selectFirst(columns, rows, limit))
}

// hasID has the whole primary key in each alternative, so that no plan reads a namespace or a name through.
func (*mysql) hasID(namespace string, ids []store.ID) query {
	var names []string
	keys := map[string][]string{}
	for _, id := range ids {
		if keys[id.Name] == nil {
			names = append(names, id.Name)
		}
		keys[id.Name] = append(keys[id.Name], id.Key)
	}
	return join(" OR ", names, func(name string) query {
		return q(`(namespace = ? AND name = ? AND instance_key IN ?)`, namespace, name, tuple(keys[name]))
	})
}

func (*mysql) locking(statement query, locked onLocked) query {
	return q(`(? `+string(locked)+`)`, statement)
}

// deleteFirst is a join, since a plain DELETE takes no hint, and may sort the whole namespace.
func (m *mysql) deleteFirst(rows selection, limit int) query {
	const key = `namespace, name, scheduled, serial, instance_key`
	return q(`DELETE ? FROM ? AS found STRAIGHT_JOIN ? USING (`+key+`)`, m.table(historyTable), m.first(key, rows, limit), m.from(byPosition))
}

// deleteRows is a join, which finds each row by its key. Given a list that covers much of the table,
// the optimizer would read all of it, and wait for rows that someone else has locked.
func (m *mysql) deleteRows(namespace string, ids []store.ID) query {
	listed := join(" UNION ALL ", ids, func(id store.ID) query {
		return q(`SELECT CAST(? AS BINARY) AS namespace, CAST(? AS BINARY) AS name, CAST(? AS BINARY) AS instance_key`, namespace, id.Name, id.Key)
	})
	return q(`DELETE ? FROM (?) AS listed STRAIGHT_JOIN ? USING (namespace, name, instance_key)`, m.table(schedulesTable), listed, m.from(byID))
}

// distinct has no condition on the time, which would keep the server from skipping through the index.
func (m *mysql) distinct(i index, prefix []any, after string, limit int) query {
	column, rows := i.prefix[len(prefix)], selection{index: i.across(""), prefix: prefix}
	return q(`SELECT `+column+` FROM ? WHERE ? AND `+column+` > ? GROUP BY `+strings.Join(i.prefix, ", ")+` ORDER BY `+column+` LIMIT ?`,
		m.from(i), rows.hasPrefix(""), after, limit)
}

// before is spelt out, since an index does not serve a comparison of row values.
func (*mysql) before(p store.Position) query {
	scheduled := p.Scheduled.UnixMicro()
	return q(`(scheduled < ? OR scheduled = ? AND (serial < ? OR serial = ? AND instance_key < ?))`, scheduled, scheduled, p.Serial, p.Serial, p.Key)
}

// ifAbsent takes the exclusive lock on a row that exists. INSERT IGNORE would take a shared one, and
// two transactions that then went on to replace the row would deadlock. It changes a column that
// means nothing, because under clientFoundRows an unchanged row counts as an inserted one does.
func (m *mysql) ifAbsent(table string) query {
	if table == historyTable {
		return m.overwrite(q(`serial = serial`))
	}
	return m.overwrite(q(`toggle = 1 - toggle`))
}

func (*mysql) overwrite(assignments query) query { return q(`ON DUPLICATE KEY UPDATE ?`, assignments) }

func (*mysql) proposed(column string) query { return q(`VALUES(` + column + `)`) }

// lock sees that each row exists, if only until it has been read. Under repeatable read, a look for
// a missing one would lock the gap where it belongs, and so hold up other keys.
func (m *mysql) lock(ctx context.Context, c conn, namespace string, ids []store.ID) (answer, error) {
	blanks := mapped(ids, func(id store.ID) []any { return writtenValues(store.Swap{Row: store.Row{ID: id}}) })
	if err := c.exec(ctx, q(`? ?`, insert(m.table(schedulesTable), writtenColumns, namespace, blanks), m.ifAbsent(schedulesTable))); err != nil {
		return answer{}, err
	}
	// Nothing more can wait, and a blank row must not be left for the caller to commit.
	ctx = context.WithoutCancel(ctx)
	a, err := readWithClock(ctx, c, m, m.locking(m.rows(rowColumns, namespace, ids), waitFor))
	if err != nil {
		return answer{}, err
	}
	var deletes []query
	a.rows = slices.DeleteFunc(a.rows, func(row store.Row) bool {
		if row.Version == 0 {
			deletes = append(deletes, q(`DELETE FROM ? WHERE ?`, m.table(schedulesTable), m.hasID(namespace, []store.ID{row.ID})))
		}
		return row.Version == 0
	})
	return a, c.exec(ctx, deletes...)
}
