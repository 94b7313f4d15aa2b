package storetest

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
)

type batchSubject struct {
	subject
	batches cluster.BatchStore
}

func batches(test func(batchSubject)) func(subject) {
	return func(s subject) {
		store, ok := s.store.(cluster.BatchStore)
		if !ok {
			s.Skip("the store is no cluster.BatchStore")
		}
		b := batchSubject{s, store}
		s.swap(write("plain", 0, 1, time.Time{}, "x"))
		assert.Equal(s, map[string]string{"plain": ""}, b.annexes("plain", "missing"), "the tables may be missing")
		s.prepared(store.PrepareBatches(s.Context()))
		test(b)
	}
}

func (s batchSubject) swapAnnexed(swaps ...cluster.AnnexedSwap) []bool {
	s.Helper()
	written, err := s.batches.SwapAnnexed(s.Context(), s.namespace, swaps)
	require.NoError(s, err)
	return written
}

func (s batchSubject) annexes(names ...string) map[string]string {
	s.Helper()
	rows, err := s.batches.LoadAnnexed(s.Context(), s.namespace, names)
	require.NoError(s, err)
	annexes := map[string]string{}
	for _, row := range rows {
		row.Due = row.Due.UTC()
		assert.Equal(s, []cluster.Row{row.Row}, s.load(row.Name))
		annexes[row.Name] = row.Annex
	}
	return annexes
}

// history reads with no bounds but those that the query has.
func (s batchSubject) history(query cluster.HistoryEntryQuery) []cluster.HistoryEntry {
	s.Helper()
	if query.Before.IsZero() {
		query.Before = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	if query.Limit == 0 {
		query.Limit = 10_000
	}
	page, err := s.batches.ReadHistory(s.Context(), s.namespace, query)
	require.NoError(s, err)
	for i, e := range page {
		page[i].Scheduled, page[i].Recorded = e.Scheduled.UTC(), e.Recorded.UTC()
	}
	return page
}

func annexed(name string, replaces, version int64, annex string, entries ...cluster.HistoryEntry) cluster.AnnexedSwap {
	return cluster.AnnexedSwap{Swap: write(name, replaces, version, time.Time{}, "x"), Annex: &annex, Entries: entries}
}

func entry(scheduled, id, recorded int64, outcome string) cluster.HistoryEntry {
	return cluster.HistoryEntry{Scheduled: time.UnixMicro(scheduled).UTC(), ID: id, Recorded: time.UnixMicro(recorded).UTC(), Outcome: outcome, Data: "x"}
}

func anAnnexGoesWithItsRow(s batchSubject) {
	text, e := "'\"\\ \n😀"+strings.Repeat("é", 50_000), entry(1, 1, 1, "failed")
	assert.Equal(s, []bool{true, true}, s.swapAnnexed(annexed("a", 0, 1, text), annexed("", 0, 1, "empty name")))
	assert.Equal(s, []bool{false, true}, s.swapAnnexed(annexed("a", 9, 2, "rival", e), annexed("A", 0, 1, "other", e)))
	assert.Equal(s, map[string]string{"a": text, "A": "other", "": "empty name"}, s.annexes("a", "A", ""))
	assert.Empty(s, s.history(cluster.HistoryEntryQuery{Name: "a"}))

	s.swap(write("a", 1, 2, time.Time{}, "plain"))
	s.swapAnnexed(cluster.AnnexedSwap{Swap: write("a", 2, 3, time.Time{}, "nil"), Entries: []cluster.HistoryEntry{e}}, annexed("", 1, 2, ""))
	assert.Equal(s, map[string]string{"a": text, "": ""}, s.annexes("a", ""))

	require.NoError(s, s.store.Delete(s.Context(), s.namespace, "a"))
	s.swap(write("a", 0, 1, time.Time{}, "anew"))
	assert.Equal(s, map[string]string{"a": "", "A": "other"}, s.annexes("a", "A"))
	assert.Equal(s, []cluster.HistoryEntry{e}, s.history(cluster.HistoryEntryQuery{Name: "a"}), "the history outlives the row")

	s.namespace += "-other"
	s.swap(write("A", 0, 1, time.Time{}, "x"))
	assert.Equal(s, map[string]string{"A": ""}, s.annexes("A"))
	assert.Empty(s, s.history(cluster.HistoryEntryQuery{Name: "A"}))
}

func historyIsReadInPages(s batchSubject) {
	const big = 1<<62 + 1
	all := []cluster.HistoryEntry{
		entry(1e16+1, 1, 1, "failed"), entry(20, big+1, 2, "succeeded"), entry(20, big, 3, "failed"),
		entry(20, 9, 4, "failedOnce"), entry(0, 7, 5, "succeeded"), entry(-5, 8, 6, "failed"),
	}
	all[1].Data = " '\"\\\n😀 "
	repeat := all[2]
	repeat.Outcome, repeat.Data = "succeeded", "changed"
	s.swapAnnexed(annexed("a", 0, 1, "", all[2], all[5], all[0], repeat), annexed("ab", 0, 1, "", entry(20, 1, 1, "failed")))
	s.swapAnnexed(annexed("a", 1, 2, "", all[3], repeat, all[1], all[4]))

	assert.Equal(s, all, s.history(cluster.HistoryEntryQuery{Name: "a"}))
	assert.Equal(s, []cluster.HistoryEntry{all[0], all[2], all[5]}, s.history(cluster.HistoryEntryQuery{Name: "a", Outcome: "failed"}))
	assert.Equal(s, []cluster.HistoryEntry{all[1], all[4]}, s.history(cluster.HistoryEntryQuery{Name: "a", Outcome: "succeeded"}))
	assert.Equal(s, all[4:5], s.history(cluster.HistoryEntryQuery{Name: "a", From: all[4].Scheduled, Before: all[1].Scheduled}))
	assert.Empty(s, s.history(cluster.HistoryEntryQuery{Name: "a", From: all[0].Scheduled, Before: all[1].Scheduled}))

	query := cluster.HistoryEntryQuery{Name: "a", Limit: 2}
	for page := range slices.Chunk(all, 2) {
		assert.Equal(s, page, s.history(query))
		query.Before, query.BeforeID = page[1].Scheduled, page[1].ID
	}
	assert.Empty(s, s.history(query))
}

func historyIsPrunedInSteps(s batchSubject) {
	var entries []cluster.HistoryEntry
	for i := range int64(1000) {
		entries = append(entries, entry(-i, 1, i, "failed"))
	}
	other := s
	other.namespace += "-other"
	other.swapAnnexed(annexed("a", 0, 1, "", entries[0]))
	s.swapAnnexed(annexed("a", 0, 1, "", entries...), annexed("b", 0, 1, "", entries[0]))

	for _, want := range []int{600, 399, 0} {
		removed, err := s.batches.PruneHistory(s.Context(), s.namespace, entries[998].Recorded, 600)
		require.NoError(s, err)
		assert.Equal(s, want, removed)
	}
	assert.Equal(s, entries[998:], s.history(cluster.HistoryEntryQuery{Name: "a"}))
	assert.Equal(s, entries[998:], s.history(cluster.HistoryEntryQuery{Name: "a", Outcome: "failed"}))
	assert.Empty(s, s.history(cluster.HistoryEntryQuery{Name: "b"}))
	assert.Len(s, other.history(cluster.HistoryEntryQuery{Name: "a"}), 1)
}
