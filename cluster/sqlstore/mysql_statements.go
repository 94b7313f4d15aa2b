package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/springtime/springtime/cluster"
)

// swap reads what it wrote, since the count of affected rows depends on clientFoundRows and
// does not say which they were.
func (m *mysql) swap(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap) (names []string, err error) {
	err = m.transact(ctx, func(c conn) error {
		stored, err := m.versions(ctx, c, namespace, swaps, ``)
		if err != nil {
			return err
		}
		// Only rows that can be written are locked, so that a loser is in nobody's way.
		locked, err := m.versions(ctx, c, namespace, where(swaps, stored, allowed), `FOR UPDATE SKIP LOCKED`)
		if err != nil {
			return err
		}
		writes := where(swaps, locked, func(s cluster.AnnexedSwap, version int64) bool { return allowed(s, version) || stored[s.Name] == 0 })
		if err := m.insert(ctx, c, namespace, tasks(writes), `version IN (VALUES(replaces), VALUES(version))`); err != nil {
			return err
		}
		// A rival may have inserted a missing row first.
		inserted, err := m.versions(ctx, c, namespace, where(writes, stored, func(_ cluster.AnnexedSwap, version int64) bool { return version == 0 }), ``)
		if err != nil {
			return err
		}
		names = nil
		for _, s := range writes {
			if locked[s.Name] != 0 || inserted[s.Name] == s.Version {
				names = append(names, s.Name)
			}
		}
		for _, in := range extras(named(swaps, names)) {
			if err := m.insert(ctx, c, namespace, in, strconv.FormatBool(in.overwrites)); err != nil {
				return err
			}
		}
		return nil
	})
	return names, err
}

func allowed(s cluster.AnnexedSwap, stored int64) bool {
	return stored != 0 && (stored == s.Replaces || stored == s.Version)
}

// where gives the swaps that pass a test of their row's version, which is 0 if it is missing.
func where(swaps []cluster.AnnexedSwap, versions map[string]int64, test func(cluster.AnnexedSwap, int64) bool) []cluster.AnnexedSwap {
	return slices.DeleteFunc(slices.Clone(swaps), func(s cluster.AnnexedSwap) bool { return !test(s, versions[s.Name]) })
}

func (m *mysql) versions(ctx context.Context, c conn, namespace string, swaps []cluster.AnnexedSwap, locking string) (map[string]int64, error) {
	versions := make(map[string]int64, len(swaps))
	if len(swaps) == 0 {
		return versions, nil
	}
	var name string
	var version int64
	return versions, c.each(ctx, q(`SELECT name, version FROM ? FORCE INDEX (PRIMARY) WHERE namespace = ? AND name IN (?) ?`,
		m.table(tasksTable), namespace, join(", ", swaps, func(s cluster.AnnexedSwap) query { return q(`?`, s.Name) }), q(locking)),
		func() { versions[name] = version }, &name, &version)
}

// insert overwrites a row that exists if the condition holds. Each assignment sees those
// before it, so a column that the condition reads must come last.
func (m *mysql) insert(ctx context.Context, c conn, namespace string, in insertion, condition string) error {
	assignments := join(", ", in.columns[in.keyColumns:], func(column string) query {
		return q(fmt.Sprintf(`%[1]s = IF(%[2]s, VALUES(%[1]s), %[1]s)`, column, condition))
	})
	// A statement has a limit on its parameters and on its size.
	for rows := range slices.Chunk(in.rows, 250) {
		values := join(", ", rows, func(row []any) query {
			return q(`(?`+strings.Repeat(", ?", len(row))+`)`, append([]any{namespace}, row...)...)
		})
		if err := c.exec(ctx, q(`INSERT INTO ? (namespace, ?) VALUES ? ON DUPLICATE KEY UPDATE ?`,
			m.table(in.table), q(strings.Join(in.columns, ", ")), values, assignments)); err != nil {
			return err
		}
	}
	return nil
}

func (m *mysql) deleteFirst(ctx context.Context, rows selection, limit int) (n int64, err error) {
	err = m.transact(ctx, func(c conn) error {
		n, err = c.count(ctx, q(`DELETE FROM ? WHERE ? ORDER BY ? LIMIT ?`, m.table(rows.table), rows.where, q(rows.order), limit))
		return err
	})
	return n, err
}

func (m *mysql) table(name string) query {
	return q("`" + strings.ReplaceAll(m.database, "`", "``") + "`." + name)
}

// now does not go through UNIX_TIMESTAMP, which depends on the session's time zone.
func (*mysql) now() query { return q(`TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))`) }

// among writes the values in hexadecimal, since there may be more than the 65,535 parameters
// that a statement can have.
func (*mysql) among(column string, values []string) query {
	if len(values) == 0 {
		return q(`false`)
	}
	return q(`(? IN (?))`, q(column), join(", ", values, func(value string) query { return q(fmt.Sprintf(`X'%x'`, value)) }))
}

func (m *mysql) first(columns string, rows selection, limit int, filters ...query) query {
	return q(`(SELECT ? FROM ? FORCE INDEX (?) WHERE ? AND ? ORDER BY ? LIMIT ?)`,
		q(columns), m.table(rows.table), q(rows.index), rows.where, all(filters...), q(rows.order), limit)
}

func (*mysql) decode(stored string) string { return stored }
