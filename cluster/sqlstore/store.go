package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// An sqlStore is the part of the contract that all databases share. This file has its reads.
type sqlStore struct {
	dialect
	floors floors
}

// mostDeadConnections bounds how often a call starts again because its connection had died, as all
// the idle ones of a pool have after the server's restart.
const mostDeadConnections = 10

// run calls f in the caller's transaction, or without one on a connection of the store's. It must
// be harmless to repeat f.
func (s *sqlStore) run(ctx context.Context, tx store.Tx, how access, f func(conn) error) error {
	if tx != nil {
		return s.runWithin(ctx, tx, how, f)
	}
	err := s.use(ctx, how, f)
	for dead := 1; dead < mostDeadConnections && errors.Is(err, driver.ErrBadConn); dead++ {
		err = s.use(ctx, how, f)
	}
	return err
}

func (s *sqlStore) read(ctx context.Context, f func(conn) error) error {
	return s.run(ctx, nil, access{}, f)
}

func (s *sqlStore) Get(ctx context.Context, namespace string, tx store.Tx, ids []store.ID) (now time.Time, rows []store.Row, err error) {
	if len(ids) == 0 {
		err = s.run(ctx, tx, access{}, func(c conn) error {
			var clock sql.NullInt64
			err := c.scan(ctx, q(`SELECT ?`, s.now()), &clock)
			now = instant(clock)
			return err
		})
		return now, nil, err
	}
	// Transactions that lock rows in the same order cannot deadlock.
	ids = slices.Compact(slices.SortedFunc(slices.Values(ids), compareIDs))
	err = s.run(ctx, tx, access{writes: tx != nil}, func(c conn) (err error) {
		rows = nil
		for chunk := range slices.Chunk(ids, s.chunk()) {
			var a answer
			if tx != nil {
				a, err = s.lock(ctx, c, namespace, chunk)
			} else {
				a, err = readWithClock(ctx, c, s, s.rows(rowColumns, namespace, chunk))
			}
			if err != nil {
				return err
			}
			now, rows = a.now, append(rows, a.rows...)
		}
		return nil
	})
	return now, rows, err
}

func readWithClock(ctx context.Context, c conn, p phrases, statement query) (answer, error) {
	return readRows(ctx, c, withTimes(statement, p.now(), q(`NULL`)))
}

func (s *sqlStore) List(ctx context.Context, namespace string, want store.ListQuery) ([]store.Row, error) {
	rows := selection{index: byID, prefix: []any{namespace, want.Name}, where: q(`instance_key >= ?`, want.From)}
	if want.Failed {
		rows.index = byFailed
	}
	return s.firstRows(ctx, rows, want.Limit)
}

func (s *sqlStore) Queued(ctx context.Context, namespace string, want store.QueueQuery) ([]store.Row, error) {
	if want.Queue == "" {
		return nil, nil
	}
	until := q(`true`)
	if !want.Until.IsZero() {
		until = q(`due <= ?`, want.Until.UnixMicro())
	}
	rows := s.inQueue(namespace, want.Queue, until)
	if want.Name != "" {
		rows.filter = q(`name = ?`, want.Name)
	}
	return s.firstRows(ctx, rows, want.Limit)
}

// inQueue selects the rows of a queue that meet a condition on their time.
func (s *sqlStore) inQueue(namespace, queue string, due query) selection {
	return selection{index: byDue, prefix: []any{namespace, queue}, where: q(`due >= ? AND ?`, s.floors.of(namespace, queue), due)}
}

func (s *sqlStore) firstRows(ctx context.Context, rows selection, limit int) ([]store.Row, error) {
	var a answer
	err := s.read(ctx, func(c conn) (err error) {
		a, err = readRows(ctx, c, s.first(rowColumns, rows, limit))
		return err
	})
	return a.rows, err
}

func (s *sqlStore) Queues(ctx context.Context, namespace, after string, limit int) ([]string, error) {
	return s.readTexts(ctx, s.distinct(byDue, []any{namespace}, after, limit))
}

func (s *sqlStore) Groups(ctx context.Context, namespace string, want store.GroupQuery) ([]string, error) {
	return s.readTexts(ctx, s.distinct(byGroup, []any{namespace, want.Queue}, want.After, want.Limit))
}

func (s *sqlStore) readTexts(ctx context.Context, statement query) (texts []string, err error) {
	err = s.read(ctx, func(c conn) error {
		var text sql.NullString
		texts = nil
		return c.each(ctx, statement, func() { texts = append(texts, c.decode(text)) }, &text)
	})
	return texts, err
}

// distinctByRecursion is [phrases.distinct] for the databases that do not skip through an index by themselves.
func distinctByRecursion(p phrases, i index, prefix []any, after string, limit int) query {
	column := i.prefix[len(prefix)]
	following := func(value query) query {
		return p.first(column, selection{index: i.across(p.collation()), prefix: prefix, where: q(column+` > ?`+p.collation(), value)}, 1)
	}
	return q(`WITH RECURSIVE seen (latest) AS (SELECT (?) UNION ALL SELECT (?) FROM seen WHERE latest IS NOT NULL)
SELECT latest FROM seen WHERE latest IS NOT NULL LIMIT ?`, following(q(`?`, after)), following(q(`seen.latest`)), limit)
}

func (s *sqlStore) Count(ctx context.Context, namespace string, want store.CountQuery) (total int, _ error) {
	due := q(`due <= ?`, s.now())
	if want.Later {
		due = q(`due > ?`, s.now())
	}
	switch {
	case want.Queue == "":
		return s.countRows(ctx, s.first("1 AS one", selection{index: byFailed, prefix: []any{namespace, want.FailedOf}}, want.Limit))
	case len(want.Groups) == 0:
		return s.countRows(ctx, s.first("1 AS one", s.inQueue(namespace, want.Queue, due), want.Limit))
	}
	for groups := range slices.Chunk(want.Groups, s.chunk()) {
		count, err := s.countRows(ctx, s.inGroups(namespace, want.Queue, groups, due, want.Limit-total))
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}

func (s *sqlStore) countRows(ctx context.Context, rows query) (count int, err error) {
	err = s.read(ctx, func(c conn) error { return c.scan(ctx, q(`SELECT count(*) FROM (?) AS counted`, rows), &count) })
	return count, err
}

func (s *sqlStore) Owed(ctx context.Context, namespace, name string) (time.Time, error) {
	rows := selection{index: byOwed, prefix: []any{namespace, name}}
	var since sql.NullInt64
	err := s.read(ctx, func(c conn) error { return c.scan(ctx, s.first("owed_since", rows, 1), &since) })
	return instant(since), err
}
