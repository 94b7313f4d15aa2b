package storetest

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

func newEntry(key string, scheduled time.Time, serial int64) store.Entry {
	return store.Entry{
		Position: store.Position{Scheduled: scheduled, Serial: serial, Key: key},
		Recorded: past(100), Outcome: "succeeded", Data: fmt.Sprint("record ", serial, " of ", key),
	}
}

// allOf asks for every entry of a name.
func allOf(name string) store.HistoryQuery {
	return store.HistoryQuery{
		Name: name, From: time.Date(1000, 1, 1, 0, 0, 0, 0, time.UTC), Limit: plenty,
		Before: store.Position{Scheduled: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)},
	}
}

// record writes entries, each with a new row of its key.
func (s subject) record(name string, entries ...store.Entry) {
	s.Helper()
	var swaps []store.Swap
	for _, e := range entries {
		i := slices.IndexFunc(swaps, func(swap store.Swap) bool { return swap.Key == e.Key })
		if i < 0 {
			i = len(swaps)
			swaps = append(swaps, store.Swap{Row: newRow(name, e.Key)})
		}
		swaps[i].Entries = append(swaps[i].Entries, e)
	}
	s.apply(swaps...)
}

func with(swap store.Swap, entries ...store.Entry) store.Swap {
	swap.Entries = entries
	return swap
}

func entriesGoWithTheirSwap(s subject) {
	row := newRow("mail", "a")
	entry := func(serial int64) store.Entry { return newEntry("a", past(0), serial) }
	s.apply(with(store.Swap{Row: row}, entry(1)))
	for _, refused := range []store.Swap{{Row: rewrite(row).Row}, rewrite(rewrite(row).Row), removal(rewrite(row).Row)} {
		beside := store.Swap{Row: newRow("other", fmt.Sprint(refused.Replaces, refused.Remove))}
		assert.Equal(s, []bool{false, true}, s.swap(with(refused, entry(9)), beside))
	}
	s.apply(with(rewrite(row), entry(2), entry(3)))
	s.apply(with(removal(rewrite(row).Row), entry(4)))
	assert.Equal(s, []store.Entry{entry(4), entry(3), entry(2), entry(1)}, s.replica().history(allOf("mail")), "they outlast the row")
	assert.Empty(s, s.history(allOf("other")))
}

func anEntryIsWrittenOnce(s subject) {
	first, next := newEntry("a", past(0), 1), newEntry("a", past(0), 2)
	s.record("mail", first, first)
	repeat := first
	repeat.Recorded, repeat.Outcome, repeat.Data = past(0), "failed", "another"
	s.apply(with(rewrite(newRow("mail", "a")), repeat, next))
	assert.Equal(s, []store.Entry{next, first}, s.history(allOf("mail")))

	failed := allOf("mail")
	failed.Outcome = "failed"
	assert.Empty(s, s.history(failed))
	assert.Zero(s, s.prune(first.Recorded, plenty))

	s.record("other", repeat)
	assert.Equal(s, []store.Entry{repeat}, s.history(allOf("other")), "each name has positions of its own")
}

func historyIsReadInPages(s subject) {
	var entries []store.Entry
	for _, scheduled := range []time.Time{past(1), past(0), time.UnixMicro(0).UTC(), time.UnixMicro(-1).UTC(), time.UnixMicro(-20).UTC()} {
		for _, serial := range []int64{math.MaxInt64, math.MaxInt64 - 1, 16, 10, 9} {
			entries = append(entries, newEntry("b", scheduled, serial), newEntry("a", scheduled, serial), newEntry("", scheduled, serial))
		}
	}
	s.record("mail", slices.Concat(entries[40:], entries[:40])...)
	s.record("mail2", newEntry("", past(0), 1))
	s.record("mai", newEntry("", past(0), 1))
	require.Equal(s, entries, s.history(allOf("mail")))

	query := allOf("mail")
	query.Limit = 4
	for page := range slices.Chunk(entries, query.Limit) {
		require.Equal(s, page, s.history(query))
		query.Before = page[len(page)-1].Position
	}
	assert.Empty(s, s.history(query))

	query = store.HistoryQuery{Name: "mail", From: past(0), Before: store.Position{Scheduled: past(1)}, Limit: plenty}
	assert.Equal(s, entries[15:30], s.history(query), "From is included, and Before is not")
	query.Limit = 0
	assert.Empty(s, s.history(query))
}

// Every filter is tried with every bound, against a plain reading of the query.
func historyIsFiltered(s subject) {
	const longest = "TheLongestOutcomeThatAnEntryHasX"
	outcomes := []string{"failed", "Failed", "fail", longest, "failed"}
	var entries []store.Entry
	for i := range 18 {
		e := newEntry([]string{"ab", "a", ""}[i%3], past(-i/6), int64(2-i/3%2))
		e.Outcome = outcomes[i%len(outcomes)]
		entries = append(entries, e)
	}
	s.record("mail", entries...)
	s.record("mail2", entries[0])

	for _, key := range []string{"", "a", "ab", "b"} {
		for _, outcome := range []string{"", "failed", longest, "dropped"} {
			for _, before := range []store.Position{{Scheduled: past(1)}, entries[0].Position, entries[1].Position, entries[5].Position} {
				query := store.HistoryQuery{Name: "mail", From: past(-1), Before: before, Key: key, Outcome: outcome, Limit: 3}
				want := slices.DeleteFunc(slices.Clone(entries), func(e store.Entry) bool { return !matches(query, e) })
				assert.Equal(s, want[:min(len(want), query.Limit)], append([]store.Entry{}, s.history(query)...), "%+v", query)
			}
		}
	}
}

func matches(q store.HistoryQuery, e store.Entry) bool {
	inRange := !e.Scheduled.Before(q.From) && e.Compare(q.Before) < 0
	return inRange && (q.Key == "" || q.Key == e.Key) && (q.Outcome == "" || q.Outcome == e.Outcome)
}

func historyIsPrunedInSteps(s subject) {
	var entries []store.Entry
	for i := range 6 {
		e := newEntry("a", past(-i), 1)
		e.Recorded = past(i) // The earliest to be scheduled are the last to be recorded.
		entries = append(entries, e)
	}
	s.record("mail", entries...)
	s.record("other", entries[0])

	assert.Zero(s, s.prune(past(4), 0))
	assert.Equal(s, 3, s.prune(past(4), 3))
	assert.Len(s, append(s.history(allOf("mail")), s.history(allOf("other"))...), 4)
	assert.Equal(s, 2, s.prune(past(4), 3))
	assert.Zero(s, s.prune(past(4), 3))

	assert.Empty(s, s.history(allOf("other")))
	for _, filter := range [][2]string{{"", ""}, {"a", ""}, {"", "succeeded"}, {"a", "succeeded"}} {
		query := allOf("mail")
		query.Key, query.Outcome, query.Limit = filter[0], filter[1], 2
		assert.Equal(s, entries[4:], s.history(query), filter)
	}
	assert.Len(s, s.get(newRow("mail", "a"), newRow("other", "a")), 2, "the rows stay")
}

func historyIsErasedByPrefix(s subject) {
	erase := func(prefix string, limit int) int {
		removed, err := s.store.Erase(s.Context(), s.namespace, "mail", prefix, limit)
		require.NoError(s, err)
		return removed
	}
	var entries []store.Entry
	for i, key := range []string{"", "a", "a/", "a/1", "a/1", "a/\U0010FFFFz", "a0", "A/1", "a%", "\uD7FF1", "\uE000", "\U0010FFFF1"} {
		entries = append(entries, newEntry(key, past(i), 1))
	}
	s.record("mail", entries...)
	s.record("mail2", entries[3])

	assert.Equal(s, []int{3, 1, 0}, []int{erase("a/", 3), erase("a/", 3), erase("a/", 3)})
	assert.Equal(s, []int{1, 1, 1}, []int{erase("a%", plenty), erase("\uD7FF", plenty), erase("\U0010FFFF", plenty)})
	assert.Equal(s, []store.Entry{entries[10], entries[7], entries[6], entries[1], entries[0]}, s.history(allOf("mail")))
	assert.Equal(s, 5, erase("", plenty))
	assert.Equal(s, 1, s.prune(past(1000), plenty), "only that of the other name is left")
}
