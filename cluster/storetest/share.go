package storetest

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
)

func pollShareGivesOneShare(s subject) {
	store, ok := s.store.(cluster.ShareStore)
	if !ok {
		s.Skip("the store is no cluster.ShareStore")
	}
	poll := func(limit int, share cluster.Share, skip ...string) (p cluster.Poll, names []string) {
		p, err := store.PollShare(s.Context(), s.namespace, limit, skip, share)
		require.NoError(s, err)
		return p, namesOf(p.Rows)
	}
	const big = 7 << 59 // No float64 tells its neighbours apart.
	began := s.now().Add(-time.Hour)
	var swaps []cluster.Swap
	for i := range int64(100) {
		swaps = append(swaps, write(fmt.Sprint(i), 0, big+i, began.Add(time.Duration(i)*time.Second), "x"))
	}
	s.swap(append(swaps, write("small", 0, 3, began.Add(4*time.Second+time.Microsecond), "x"))...)

	share := cluster.Share{Index: 3, Of: 7}
	_, names := poll(4, share)
	assert.Equal(s, []string{"3", "small", "10", "17"}, names)
	_, names = poll(2, share, "3", "small", "10", "17", "24")
	assert.Equal(s, []string{"31", "38"}, names)
	_, names = poll(100, share)
	assert.Len(s, names, 15)
	share.Behind = began.Add(time.Second)
	_, names = poll(3, share, "0")
	assert.Equal(s, []string{"1", "3", "small"}, names)
	_, names = poll(200, cluster.Share{Of: 1})
	assert.Len(s, names, 101)

	// Nothing is due in this namespace, and the share's row comes after another's.
	s.namespace += "-later"
	soon := s.now().Add(1900 * time.Millisecond)
	s.swap(write("theirs", 0, 2, soon.Add(-time.Millisecond), "x"), write("own", 0, 3, soon, "x"))
	if p, names := poll(10, cluster.Share{Index: 3, Of: 7}); p.Now.Before(soon) {
		assert.Equal(s, soon, p.Next.UTC())
	} else {
		assert.Equal(s, []string{"own"}, names)
	}
}

func namesOf(rows []cluster.Row) (names []string) {
	for _, row := range rows {
		names = append(names, row.Name)
	}
	return names
}
