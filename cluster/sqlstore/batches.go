package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster"
)

func (s *store) PrepareBatches(ctx context.Context) error {
	if err := s.use(ctx, func(c conn) error { return s.ensure(ctx, c, s.batches) }); err != nil {
		return fmt.Errorf("sqlstore: %w", err)
	}
	s.hasBatches.Store(true)
	return nil
}

// batchesExist asks the database until it says yes, since any replica may create the tables.
func (s *store) batchesExist(ctx context.Context) (exist bool, err error) {
	if s.hasBatches.Load() {
		return true, nil
	}
	err = s.use(ctx, func(c conn) error {
		exist, err = s.has(ctx, c, annexesTable)
		return err
	})
	if exist {
		s.hasBatches.Store(true)
	}
	return exist, err
}

func (s *store) LoadAnnexed(ctx context.Context, namespace string, names []string) (rows []cluster.AnnexedRow, err error) {
	if !s.hasBatches.Load() {
		plain, err := s.Load(ctx, namespace, names)
		if err != nil {
			return nil, err
		}
		// A table that is missing now was missing when the rows were read.
		if exist, err := s.batchesExist(ctx); err != nil || !exist {
			for _, row := range plain {
				rows = append(rows, cluster.AnnexedRow{Row: row})
			}
			return rows, err
		}
	}
	statement := q(`SELECT name, version, due, data, coalesce((SELECT a.data FROM ? AS a WHERE a.namespace = t.namespace AND a.name = t.name), '')
FROM ? AS t WHERE namespace = ? AND ?`, s.table(annexesTable), s.table(tasksTable), namespace, s.among("name", names))
	err = s.use(ctx, func(c conn) error {
		var r scannedRow
		var annex string
		rows = nil
		return c.each(ctx, statement, func() { rows = append(rows, cluster.AnnexedRow{Row: r.row(s), Annex: s.decode(annex)}) }, append(r.targets(), &annex)...)
	})
	return rows, err
}

// extras gives what is inserted if the rows of these swaps are written: nothing, for plain ones.
func extras(swaps []cluster.AnnexedSwap) []insertion {
	annexes := insertion{table: annexesTable, columns: []string{"name", "data"}, keyColumns: 1, overwrites: true}
	history := insertion{table: historyTable, columns: []string{"name", "scheduled", "id", "recorded", "outcome", "data"}, keyColumns: 3}
	for _, s := range swaps {
		if s.Annex != nil {
			annexes.rows = append(annexes.rows, []any{s.Name, *s.Annex})
		}
		for _, e := range s.Entries {
			history.rows = append(history.rows, []any{s.Name, number(e.Scheduled.UnixMicro()), number(e.ID), number(e.Recorded.UnixMicro()), e.Outcome, e.Data})
		}
	}
	return slices.DeleteFunc([]insertion{annexes, history}, func(in insertion) bool { return in.rows == nil })
}

// named gives the swaps that have one of the names.
func named(swaps []cluster.AnnexedSwap, names []string) []cluster.AnnexedSwap {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Clone(swaps), func(s cluster.AnnexedSwap) bool {
		_, found := slices.BinarySearch(names, s.Name)
		return !found
	})
}

func (s *store) ReadHistory(ctx context.Context, namespace string, want cluster.HistoryEntryQuery) (page []cluster.HistoryEntry, err error) {
	before := want.Before.UnixMicro()
	rows := selection{historyTable, primaryKey, "scheduled DESC, id DESC",
		q(`namespace = ? AND name = ? AND scheduled BETWEEN ? AND ? AND (scheduled < ? OR id < ?)`,
			namespace, want.Name, want.From.UnixMicro(), before, before, want.BeforeID)}
	if want.Outcome != "" {
		rows.index, rows.where = historyTable+"_outcome", q(`? AND outcome = ?`, rows.where, want.Outcome)
	}
	err = s.use(ctx, func(c conn) error {
		var e cluster.HistoryEntry
		var scheduled, recorded int64
		page = nil
		return c.each(ctx, s.first("scheduled, id, recorded, outcome, data", rows, want.Limit), func() {
			e.Scheduled, e.Recorded, e.Data = time.UnixMicro(scheduled), time.UnixMicro(recorded), s.decode(e.Data)
			page = append(page, e)
		}, &scheduled, &e.ID, &recorded, &e.Outcome, &e.Data)
	})
	return page, err
}

func (s *store) PruneHistory(ctx context.Context, namespace string, before time.Time, limit int) (int, error) {
	n, err := s.deleteFirst(ctx, selection{historyTable, historyTable + "_recorded", "recorded",
		q(`namespace = ? AND recorded < ?`, namespace, before.UnixMicro())}, limit)
	return int(n), err
}
