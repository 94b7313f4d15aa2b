package storetest

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

// grouped gives a row of the queue "q".
func grouped(key, group string, due time.Time) store.Row {
	row := waiting(key, "q", due)
	row.Group = group
	return row
}

// groups names those of the queue "q".
func (s subject) groups(after string, limit int) []string {
	s.Helper()
	groups, err := s.store.Groups(s.Context(), s.namespace, store.GroupQuery{Queue: "q", After: after, Limit: limit})
	require.NoError(s, err)
	return groups
}

func (s subject) claimGroups(groups ...store.GroupClaim) []store.Row {
	s.Helper()
	r := request("q", 0)
	r.Groups = groups
	for _, g := range groups {
		r.Limit += g.Limit
	}
	return s.claim(r).Rows
}

func (s subject) count(query store.CountQuery) int {
	s.Helper()
	count, err := s.store.Count(s.Context(), s.namespace, query)
	require.NoError(s, err)
	return count
}

func aWriteSetsTheGroup(s subject) {
	row := grouped("a", "first", past(0))
	s.insert(row)
	assert.Equal(s, []store.Row{row}, s.get(row))
	assert.Equal(s, []store.Row{row}, s.queued(store.QueueQuery{Queue: "q", Limit: plenty}))

	moved := rewrite(row)
	moved.Group = "second"
	s.apply(moved)
	assert.Equal(s, []string{"second"}, s.groups("", plenty))

	plain := rewrite(moved.Row)
	plain.Group = ""
	s.apply(plain)
	assert.Empty(s, s.groups("", plenty))

	row.Key = "b"
	s.insert(row)
	s.apply(removal(row))
	assert.Empty(s, s.groups("", plenty))
}

func groupsAreNamedInOrder(s subject) {
	want := []string{" ", "A", "a", "a ", "a'?$1", "ab", "~", "é"}
	elsewhere := grouped("elsewhere", "aa", past(0))
	elsewhere.Queue = "q2"
	s.insert(elsewhere, waiting("plain", "q", past(0)))
	for _, group := range want {
		s.insert(grouped("1"+group, group, past(1)), grouped("2"+group, group, past(0)))
	}
	assert.Equal(s, want, s.groups("", plenty))
	assert.Equal(s, want[3:5], s.groups("a", 2))
	assert.Empty(s, s.groups("é", plenty))
}

func aClaimTakesOfEachGroup(s subject) {
	s.insert(waiting("plain", "q", past(0)), grouped("other", "ab", past(0)),
		grouped("a1", "a", past(3)), grouped("a2", "a", past(2)), grouped("a3", "a", past(1)),
		grouped("b1", "b", past(9)), grouped("b2", "b", s.now().Add(time.Hour)), grouped("c", "c", past(5)))
	rows := s.claimGroups(store.GroupClaim{Group: "a", Limit: 2}, store.GroupClaim{Group: "b", Limit: 2},
		store.GroupClaim{Group: "c", Limit: 1, From: past(5)}, store.GroupClaim{Group: "none", Limit: 1})
	require.Equal(s, []string{"a2", "a3", "b1", "c"}, keysOf(rows))
	assert.Equal(s, rows, s.get(rows...))
	for _, row := range rows {
		assert.Equal(s, store.Running, row.Queue)
		assert.Empty(s, row.Group)
		assert.Equal(s, row.ClaimedAt.Add(time.Hour), row.Due)
	}
	assert.Equal(s, []string{"a", "ab", "b"}, s.groups("", plenty))
}

func aClaimOfTheQueueTakesGroupedRows(s subject) {
	s.insert(grouped("a", "a", past(0)), waiting("plain", "q", past(1)), grouped("b", "b", past(2)))
	rows := s.claim(request("q", 2)).Rows
	require.Equal(s, []string{"a", "plain"}, keysOf(rows))
	assert.Empty(s, rows[0].Group)
	assert.Equal(s, []string{"b"}, s.groups("", plenty))
}

func aCountMayBeOfSomeGroups(s subject) {
	s.insert(waiting("plain", "q", past(0)), grouped("a1", "a", past(0)), grouped("a2", "a", past(1)),
		grouped("a3", "a", s.now().Add(time.Hour)), grouped("b", "b", past(0)), grouped("c", "c", past(0)))
	some := []string{"c", "a", "none"}
	assert.Equal(s, 3, s.count(store.CountQuery{Queue: "q", Groups: some, Limit: plenty}))
	assert.Equal(s, 2, s.count(store.CountQuery{Queue: "q", Groups: some, Limit: 2}))
	assert.Equal(s, 1, s.count(store.CountQuery{Queue: "q", Groups: some, Later: true, Limit: plenty}))
	assert.Equal(s, 5, s.count(store.CountQuery{Queue: "q", Limit: plenty}))
}

func aThousandGroups(s subject) {
	var rows []store.Row
	var names []string
	var claims []store.GroupClaim
	for i := range 1000 {
		name := fmt.Sprintf("%0100d", i)
		rows = append(rows, grouped("first"+name, name, past(0)), grouped("second"+name, name, past(1)))
		names = append(names, name)
		claims = append(claims, store.GroupClaim{Group: name, Limit: 1})
	}
	s.insert(rows...)
	assert.Equal(s, names, s.groups("", plenty))
	assert.Equal(s, 1500, s.count(store.CountQuery{Queue: "q", Groups: names, Limit: 1500}))
	assert.Len(s, s.claimGroups(claims...), len(names))
	assert.Equal(s, []time.Time{past(1)}, s.peek("q"))
}
