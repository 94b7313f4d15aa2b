package storetest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

// oddTexts gives, in byte order, texts that a database might confuse, cut, or take for syntax.
func oddTexts() []string {
	return slices.Sorted(slices.Values([]string{
		"", " ", "case", "CASE", "case ", "case\t", "case\x01", " case", "a\r\nb", "NULL", "null", "-", "+", "7", "007", "7.0",
		`'; DROP TABLE x; --`, `"`, `\`, `{"a",\b}`, "%", "_", "*", "?", "$1", "(a", "[a", "a:b", "}{",
		"e", "é", "e\u0301", "ß", "ss", "\u2028", "\uFFFD", "😀", "😁", "\U0010FFFF",
		strings.Repeat("n", 255), strings.Repeat("n", 254) + "o", strings.Repeat("語", 85),
	}))
}

func textStaysText(s subject) {
	var swaps []store.Swap
	for i, text := range oddTexts() {
		quoted, err := json.Marshal(text)
		require.NoError(s, err)
		row := store.Row{
			ID: store.ID{Name: text, Key: text}, Version: 1, Queue: strings.Repeat("q", 45) + text, Due: past(i), Failed: true, OwedSince: past(i),
			State: text, Data: `{"z": ` + string(quoted) + `,  "a": [1.0, "\u0000"]} `,
		}
		entry := newEntry(text, past(0), 1)
		entry.Data = text
		swaps = append(swaps, with(store.Swap{Row: row}, entry))
	}
	s.apply(swaps...)

	for _, swap := range swaps {
		text, want := swap.Name, []store.Row{swap.Row}
		assert.Equal(s, want, s.get(swap.Row))
		assert.Equal(s, want, s.list(store.ListQuery{Name: text, From: text, Failed: true, Limit: plenty}))
		assert.Equal(s, want, s.queued(store.QueueQuery{Queue: swap.Queue, Name: text, Limit: plenty}))
		assert.Equal(s, []time.Time{swap.Due}, s.peek(swap.Queue), "%q", text)
		assert.Equal(s, swap.OwedSince, s.owed(text), "%q", text)
		query := allOf(text)
		query.Key = text
		assert.Equal(s, swap.Entries, s.history(query))

		ask := request(swap.Queue, plenty)
		ask.Holder = text
		claimed := s.claim(ask).Rows
		require.Equal(s, idsOf(want), idsOf(claimed))
		assert.Equal(s, text, claimed[0].Holder)
		assert.Equal(s, claimed, s.get(swap.Row))
		s.apply(removal(claimed[0]))
	}
	assert.Equal(s, len(swaps), s.prune(s.now(), plenty))
}

func textIsInByteOrder(s subject) {
	keys := oddTexts()
	var entries []store.Entry
	for _, key := range slices.Backward(keys) {
		entries = append(entries, newEntry(key, past(0), 1))
	}
	s.record("mail", entries...)
	assert.Equal(s, keys, keysOf(s.list(store.ListQuery{Name: "mail", Limit: plenty})))
	assert.Equal(s, entries, s.history(allOf("mail")))

	for i := range len(keys) - 1 {
		assert.Equal(s, keys[i:i+2], keysOf(s.list(store.ListQuery{Name: "mail", From: keys[i], Limit: 2})))
		next := allOf("mail")
		next.Before, next.Limit = entries[i].Position, 1
		assert.Equal(s, entries[i+1:i+2], s.history(next))
		ofKey := allOf("mail")
		ofKey.Key = entries[i].Key
		assert.Equal(s, entries[i:i+1], s.history(ofKey))
	}
}

func nameAndKeyAreApart(s subject) {
	var rows []store.Row
	for _, separator := range []string{"", ":", " ", "/", ",", "\n", "\x01"} {
		rows = append(rows, newRow("a"+separator+"b", "c"), newRow("a", "b"+separator+"c"))
	}
	rows = append(rows, newRow("", ""), newRow("", "a"), newRow("a", ""))
	s.insert(rows...)
	assert.Equal(s, sorted(rows), s.get(rows...))
	assert.Equal(s, sorted(rows[:2]), s.get(rows[:2]...))
	assert.Len(s, s.list(store.ListQuery{Name: "a", Limit: plenty}), 8)
	assert.Empty(s, s.get(newRow("a", "c"), newRow("ab", "bc")), "each is the name of one row and the key of another")
}

func timesAreExact(s subject) {
	far := time.Date(2261, 12, 31, 23, 59, 59, 999_997_000, time.UTC) // No float64 holds its microseconds.
	times := []time.Time{
		time.Date(1700, 1, 1, 0, 0, 0, 1000, time.UTC), time.UnixMicro(-1).UTC(), time.UnixMicro(0).UTC(), past(1),
		far, far.Add(time.Microsecond), far.Add(2 * time.Microsecond),
	}
	elsewhere := time.FixedZone("", -7*60*60)
	var rows []store.Row
	var entries []store.Entry
	for i, at := range slices.Backward(times) {
		row := waiting(fmt.Sprint(9-i), "q", at.In(elsewhere))
		row.OwedSince = row.Due
		entry := newEntry(row.Key, row.Due, 1)
		entry.Recorded = row.Due
		s.apply(with(store.Swap{Row: row}, entry))

		row.Due, row.OwedSince, entry.Scheduled, entry.Recorded = at, at, at, at
		rows = slices.Insert(rows, 0, row)
		entries = append(entries, entry)
		assert.Equal(s, []time.Time{at}, s.peek("q"))
		assert.Equal(s, at, s.owed("mail"))
	}
	assert.Equal(s, rows, s.queued(store.QueueQuery{Queue: "q", Limit: plenty}))
	assert.Equal(s, rows[:3], s.queued(store.QueueQuery{Queue: "q", Until: times[2], Limit: plenty}))
	assert.Equal(s, entries, s.history(allOf("mail")))
	assert.Equal(s, 2, s.prune(times[2], plenty))

	claimed := s.claim(request("q", plenty))
	assert.Len(s, claimed.Rows, 4)
	assert.Equal(s, far, claimed.Next)
}

// Together the rows are more than the 16 MiB that some servers take in one message.
func largeRows(s subject) {
	state := strings.Repeat("é'\\\n\"ab", 1<<20/8)
	data := `"` + strings.Repeat("é", 256<<10/2-1) + `"`
	var rows []store.Row
	for i := range 14 {
		row := waiting(fmt.Sprint(i), "q", past(0))
		row.State, row.Data = state, data
		rows = append(rows, row)
	}
	s.insert(rows...)

	// The texts are not compared by assert.Equal, which would print them.
	for _, found := range [][]store.Row{s.get(rows[0]), s.claim(request("q", 1)).Rows} {
		require.Equal(s, 1, len(found))
		assert.True(s, found[0].State == state, "the state comes back whole")
		assert.True(s, found[0].Data == data, "the data comes back whole")
	}
}

func largeBatches(s subject) {
	const size = 1000
	var rows []store.Row
	var queues []string
	var firsts []time.Time
	for i := range size {
		row := waiting(fmt.Sprintf("%04d", i), fmt.Sprint("q", i), past(i))
		row.Name = fmt.Sprint("name", i%7)
		rows = append(rows, row)
		queues = append(queues, row.Queue, "urgent "+row.Queue, "failed "+row.Queue)
		firsts = append(firsts, row.Due, time.Time{}, time.Time{})
	}
	s.insert(rows...)
	assert.Equal(s, sorted(rows), s.get(rows...))
	assert.Equal(s, firsts, s.peek(queues...))

	var swaps []store.Swap
	for _, row := range rows {
		row.Queue = "q"
		swaps = append(swaps, with(rewrite(row), newEntry(row.Key, past(0), 1), newEntry(row.Key, past(0), 2)))
	}
	s.apply(swaps...)
	claimed := s.claim(request("q", size)).Rows
	require.Equal(s, idsOf(sorted(rows)), idsOf(claimed))
	assert.Len(s, s.queued(store.QueueQuery{Queue: store.Running, Limit: plenty}), size)
	last := store.QueueQuery{Queue: store.Running, Name: "name6", Limit: plenty}
	assert.Len(s, s.queued(last), size/7)

	swaps = nil
	for _, row := range claimed {
		swaps = append(swaps, removal(row))
	}
	s.apply(swaps...)
	assert.Empty(s, s.get(rows...))
	assert.Len(s, s.history(allOf("name6")), size/7*2)
	assert.Equal(s, 2*size, s.prune(s.now(), plenty))
}

func namespacesAreApart(s subject) {
	row := waiting("a", "q", past(0))
	row.Failed, row.OwedSince = true, past(0)
	mine := with(store.Swap{Row: row}, newEntry("a", past(0), 1))
	s.apply(mine, store.Swap{Row: waiting("later", "q", s.now().Add(time.Hour))})

	long := s.namespace + strings.Repeat("n", 254-len(s.namespace))
	for _, namespace := range []string{s.namespace + " ", strings.ToLower(s.namespace), s.namespace + "}:'é%", "}" + s.namespace, long + "1", long + "2"} {
		other := s
		other.namespace = namespace
		assertUnseen(other, row)
		assert.Empty(s, other.history(allOf("mail")))
		assert.Zero(s, other.prune(s.now(), plenty))
		assert.Equal(s, []bool{false}, other.swap(removal(row)))

		other.apply(mine)
		other.apply(rewrite(row))
		assert.Len(s, other.claim(request("q", plenty)).Rows, 1)
		assert.Equal(s, 1, other.prune(s.now(), plenty))
	}
	assert.Equal(s, []store.Row{row}, s.get(row))
	assert.Equal(s, mine.Entries, s.history(allOf("mail")))
	assert.Equal(s, []time.Time{{}}, s.peek(store.Running))

	// A store that joins a namespace and a queue into one text must keep them apart.
	for _, joint := range []string{":", "}:", "}:queue:", ":queue:"} {
		s.insert(waiting(joint, "x"+joint+"y", past(0)))
		for _, prefix := range []string{":", "}:", "}:queue:", ":queue:"} {
			other := s
			other.namespace += prefix + "x"
			assert.Equal(s, []time.Time{{}}, other.peek("y"), other.namespace)
		}
	}
}
