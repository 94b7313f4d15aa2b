package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/internal/engine/stored"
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

// WithLongHistory keeps every record of every task and instance for that long, for the registrar's
// SearchHistory. Give all replicas the same retention: the shortest holds.
func WithLongHistory(retention time.Duration) Option {
	return func(c *config) { c.retention, c.longHistory = retention, true }
}

// entries gives the long history the records that the edit has made.
func (e *edit) entries() []store.Entry {
	recorded := e.Now.In(nil).Truncate(time.Microsecond)
	entries := make([]store.Entry, len(e.Records))
	for i, r := range e.Records {
		// The count of all records keeps apart those that are written at one instant.
		count := e.Totals.Runs + e.Totals.Dropped - int64(len(entries)-i)
		entries[i] = store.Entry{
			Position: store.Position{Scheduled: r.Scheduled.In(nil).Truncate(time.Microsecond), Serial: recorded.UnixMilli()<<20 | count&(1<<20-1), Key: e.row.Key},
			Recorded: recorded, Outcome: string(r.Outcome), Data: stored.EncodeRecord(r),
		}
	}
	return entries
}

// SearchHistory gives a page of the long history, latest logical time first.
func (t *task) SearchHistory(ctx context.Context, q scheduling.HistoryQuery) (page scheduling.HistoryPage, err error) {
	if t.s.retention == 0 {
		return page, taskError(t.name, fmt.Errorf("%w: no long history is kept; pass WithLongHistory", errors.ErrUnsupported))
	}
	query, err := entryQuery(t.name, q)
	if err != nil {
		return page, taskError(t.name, err)
	}
	entries, err := t.entriesOf(ctx, query)
	if err != nil {
		return page, taskError(t.name, fmt.Errorf("the store cannot be used: %w", err))
	}
	if len(entries) == query.Limit {
		entries = entries[:len(entries)-1]
		last := entries[len(entries)-1]
		page.Next = fmt.Sprintf("%d_%d_%x", last.Scheduled.UnixMicro(), last.Serial, last.Key)
	}
	var zone *time.Location
	if state, err := decode(t.lastSeen()); err == nil {
		zone = state.Plan.Zone
	}
	for _, e := range entries {
		r, err := stored.DecodeRecord(e.Data)
		if err != nil {
			return page, taskError(t.name, fmt.Errorf("its record for %v is damaged: %w", e.Scheduled, err))
		}
		page.Records = append(page.Records, stored.Convert.Record(t.name, e.Key, r, zone))
	}
	return page, nil
}

// entriesOf answers a query from the history under all the task's names.
func (t *task) entriesOf(ctx context.Context, query store.HistoryQuery) (entries []store.Entry, _ error) {
	for _, query.Name = range t.historyNames() {
		more, err := t.s.link.Store.History(ctx, t.s.link.Namespace, query)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	slices.SortFunc(entries, func(a, b store.Entry) int { return b.Compare(a.Position) })
	return entries[:min(len(entries), query.Limit)], nil
}

// entryQuery asks for one entry more than the page holds, to learn whether it is the last.
func entryQuery(name string, q scheduling.HistoryQuery) (store.HistoryQuery, error) {
	query := store.HistoryQuery{
		Name: name, From: time.UnixMicro(-farthest), Before: store.Position{Scheduled: time.UnixMicro(farthest)},
		Key: q.Key, Outcome: string(q.Outcome), Limit: max(q.Limit, 1) + 1,
	}
	if q.From.After(query.From) {
		query.From = q.From.Truncate(time.Microsecond)
	}
	if !q.To.IsZero() && q.To.Before(query.Before.Scheduled) {
		query.Before.Scheduled = q.To.Truncate(time.Microsecond)
	}
	if q.Page == "" {
		return query, nil
	}
	scheduled, rest, _ := strings.Cut(q.Page, "_")
	serial, key, whole := strings.Cut(rest, "_")
	micros, badTime := strconv.ParseInt(scheduled, 10, 64)
	number, badSerial := strconv.ParseInt(serial, 10, 64)
	text, badKey := hex.DecodeString(key)
	if !whole || cmp.Or(badTime, badSerial, badKey) != nil || !utf8.Valid(text) || bytes.ContainsRune(text, 0) {
		return query, native.PageError(q.Page)
	}
	query.Before = store.Position{Scheduled: time.UnixMicro(micros), Serial: number, Key: string(text)}
	return query, nil
}

// prune removes some of the records that are past the retention, and reports whether any are left.
func (s *Scheduler) prune(ctx context.Context) (more bool) {
	before := s.link.Clock.Now().Add(-s.retention).In(nil)
	for range pruneCalls {
		if removed, err := s.link.Prune(ctx, before, pruneRows); err != nil || removed < pruneRows { // The link reports a failure.
			return false
		}
	}
	return true
}
