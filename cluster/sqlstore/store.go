package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/internal/annex"
)

type store struct {
	dialect
	batches schema
	// hasBatches is whether the tables of batches have been seen to exist.
	hasBatches atomic.Bool
}

var (
	_ cluster.ShareStore = (*store)(nil)
	_ cluster.BatchStore = (*store)(nil)
)

var errNoDB = errors.New("sqlstore: the *sql.DB is nil; pass an open one")

// open checks the format, and creates whichever of the first tables is missing.
func open(ctx context.Context, d dialect, first, batches schema) (cluster.Store, error) {
	s := &store{dialect: d, batches: batches}
	err := s.use(ctx, func(c conn) error {
		// A newer format may have other tables, so it is refused before any is created.
		if err := s.checkFormat(ctx, c); err != nil {
			return err
		}
		return s.ensure(ctx, c, first)
	})
	if err == nil {
		_, err = s.Poll(ctx, "", 0, nil) // A missing right or column shows now.
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *store) Poll(ctx context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	return s.poll(ctx, namespace, limit, skip, cluster.Share{Of: 1}, math.MaxInt64/2)
}

func (s *store) PollShare(ctx context.Context, namespace string, limit int, skip []string, share cluster.Share) (cluster.Poll, error) {
	return s.poll(ctx, namespace, limit, skip, share, 2*time.Second.Microseconds())
}

// poll looks for the share's next row as far ahead as the horizon, in microseconds.
func (s *store) poll(ctx context.Context, namespace string, limit int, skip []string, share cluster.Share, horizon int64) (p cluster.Poll, err error) {
	byDue := func(where query) selection {
		return selection{tasksTable, tasksTable + "_due", "due", q(`namespace = ? AND ?`, namespace, where)}
	}
	own := q(`version % ? = ?`, share.Of, share.Index)
	err = s.use(ctx, func(c conn) error {
		now := s.now()
		// The clock comes as a row with no name, whose version is the time and whose due is the next.
		statement := q(`SELECT NULL AS name, ? AS version, (?) AS due, '' AS data UNION ALL ?`, now,
			s.first("due", byDue(q(`due > ? AND due <= ? + ?`, now, now, horizon)), 1, own),
			s.first("name, version, due, data", byDue(q(`due <= ?`, now)), limit,
				q(`(? OR due <= ?)`, own, micros(share.Behind)), q(`NOT ?`, s.among("name", skip))))
		var r scannedRow
		p = cluster.Poll{}
		return c.each(ctx, statement, func() {
			if r.name.Valid {
				p.Rows = append(p.Rows, r.row(s))
			} else {
				p.Now, p.Next = time.UnixMicro(r.version), instant(r.due)
			}
		}, r.targets()...)
	})
	slices.SortStableFunc(p.Rows, func(a, b cluster.Row) int { return a.Due.Compare(b.Due) })
	return p, err
}

func (s *store) Load(ctx context.Context, namespace string, names []string) (rows []cluster.Row, err error) {
	err = s.use(ctx, func(c conn) error {
		var r scannedRow
		rows = nil
		return c.each(ctx, q(`SELECT name, version, due, data FROM ? WHERE namespace = ? AND ?`, s.table(tasksTable), namespace, s.among("name", names)),
			func() { rows = append(rows, r.row(s)) }, r.targets()...)
	})
	return rows, err
}

func (s *store) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	return s.SwapAnnexed(ctx, namespace, annex.None(swaps))
}

func (s *store) SwapAnnexed(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap) ([]bool, error) {
	written := make([]bool, len(swaps))
	if len(swaps) == 0 {
		return written, nil
	}
	// New rows are inserted in this order on every replica, which rules out deadlock.
	sorted := slices.Clone(swaps)
	slices.SortFunc(sorted, func(a, b cluster.AnnexedSwap) int { return strings.Compare(a.Name, b.Name) })
	names, err := s.swap(ctx, namespace, sorted)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	for i, swap := range swaps {
		_, written[i] = slices.BinarySearch(names, swap.Name)
	}
	return written, nil
}

func (s *store) Delete(ctx context.Context, namespace, name string) error {
	from := func(table string) query {
		return q(`DELETE FROM ? WHERE namespace = ? AND name = ?`, s.table(table), namespace, name)
	}
	switch annexed, err := s.batchesExist(ctx); {
	case err != nil:
		return err
	case annexed:
		return s.transact(ctx, func(c conn) error { return c.exec(ctx, from(tasksTable), from(annexesTable)) })
	}
	return s.use(ctx, func(c conn) error { return c.exec(ctx, from(tasksTable)) })
}

// A scannedRow receives name, version, due and data.
type scannedRow struct {
	name    sql.NullString
	version int64
	due     sql.NullInt64
	data    string
}

func (r *scannedRow) targets() []any { return []any{&r.name, &r.version, &r.due, &r.data} }

func (r *scannedRow) row(d dialect) cluster.Row {
	return cluster.Row{Name: r.name.String, Version: r.version, Due: instant(r.due), Data: d.decode(r.data)}
}
