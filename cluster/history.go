package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/paging"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// This file is the long history: every record, written with the row that made it, and kept
// apart from it.

const (
	minRetention = time.Minute
	pruneEvery   = time.Minute
	// pruneRows bounds one call, and pruneCalls the calls in one second.
	pruneRows, pruneCalls = 500, 20
	// farthest, in microseconds, is within what every store can compare.
	farthest = 1 << 53
)

// WithLongHistory keeps every record of every task for that long, for the registrar's
// SearchHistory. It takes a [BatchStore]. Give all replicas the same retention: the shortest holds.
func WithLongHistory(retention time.Duration) Option {
	return func(c *config) { c.retention, c.longHistory = retention, true }
}

// entries gives the long history the records that the state has gained.
func (st *state) entries(now plan.Time) []HistoryEntry {
	recorded := now.In(nil).Truncate(time.Microsecond)
	entries := make([]HistoryEntry, len(st.recorded))
	for i, r := range st.recorded {
		// The count of all records keeps apart those that are written at one instant.
		serial := st.totals.Runs + st.totals.Dropped - int64(len(entries)-i)
		entries[i] = HistoryEntry{
			Scheduled: r.Scheduled.In(nil).Truncate(time.Microsecond), ID: recorded.UnixMilli()<<20 | serial&(1<<20-1),
			Recorded: recorded, Outcome: string(r.Outcome), Data: stored.EncodeRecord(r),
		}
	}
	return entries
}

// SearchHistory gives a page of the long history, latest logical time first.
func (t *task) SearchHistory(ctx context.Context, q scheduling.HistoryQuery) (page scheduling.HistoryPage, err error) {
	c := t.s.client
	if t.s.retention == 0 {
		return page, taskError(t.name, fmt.Errorf("%w: no long history is kept; pass WithLongHistory", errors.ErrUnsupported))
	}
	query, err := entryQuery(t.name, q)
	if err != nil {
		return page, taskError(t.name, err)
	}
	entries, err := c.store.(BatchStore).ReadHistory(ctx, c.namespace, query)
	if err != nil {
		return page, taskError(t.name, storeError{err})
	}
	if len(entries) == query.Limit {
		entries = entries[:len(entries)-1]
		last := entries[len(entries)-1]
		page.Next = fmt.Sprintf("%d_%d", last.Scheduled.UnixMicro(), last.ID)
	}
	row, d := t.lastSeen()
	zone := time.Local
	if st, err := decode(row, d, c.clock.now()); err == nil && st.plan.Zone != nil {
		zone = st.plan.Zone
	}
	for _, e := range entries {
		r, err := stored.DecodeRecord(e.Data)
		if err != nil {
			return page, taskError(t.name, fmt.Errorf("its record for %v is damaged: %w", e.Scheduled, err))
		}
		page.Records = append(page.Records, stored.Record(t.name, r, zone))
	}
	return page, nil
}

// entryQuery asks for one entry more than the page holds, to learn whether it is the last.
func entryQuery(name string, q scheduling.HistoryQuery) (HistoryEntryQuery, error) {
	query := HistoryEntryQuery{Name: name, From: time.UnixMicro(-farthest), Before: time.UnixMicro(farthest), Outcome: string(q.Outcome), Limit: max(q.Limit, 1) + 1}
	if q.From.After(query.From) {
		query.From = q.From.Truncate(time.Microsecond)
	}
	if !q.To.IsZero() && q.To.Before(query.Before) {
		query.Before = q.To.Truncate(time.Microsecond)
	}
	if q.Page != "" {
		var before int64
		if _, err := fmt.Sscanf(q.Page, "%d_%d", &before, &query.BeforeID); err != nil {
			return query, paging.Error(q.Page)
		}
		query.Before = time.UnixMicro(before)
	}
	return query, nil
}

// prune removes some of the records that are past the retention, and reports whether any are left.
func (s *Scheduler) prune(ctx context.Context) (more bool) {
	c, before := s.client, s.client.clock.now().Add(-s.retention).In(nil)
	for range pruneCalls {
		removed := 0
		err := c.call(ctx, writing, func(ctx context.Context) (err error) {
			if err = c.prepareBatches(ctx); err == nil {
				removed, err = c.store.(BatchStore).PruneHistory(ctx, c.namespace, before, pruneRows)
			}
			return err
		})
		if err != nil || removed < pruneRows { // the client reports a failure
			return false
		}
	}
	return true
}
