package storetest

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

const rivals = 4

// race calls work for several replicas at once, and waits for them.
func (s subject) race(work func(rival int, s subject) error) {
	s.Helper()
	var replicas [rivals]subject
	for i := range replicas {
		replicas[i] = s.replica()
	}
	var errs [rivals]error
	var all sync.WaitGroup
	for i, replica := range replicas {
		all.Go(func() { errs[i] = work(i, replica) })
	}
	all.Wait()
	for _, err := range errs {
		require.NoError(s, err)
	}
}

func oneRivalCreatesARow(s subject) {
	const rounds, batch = 10, 3
	var won [rivals][]store.Row
	s.race(func(rival int, s subject) error {
		for round := range rounds {
			swaps := make([]store.Swap, batch)
			for i := range swaps {
				row := newRow("mail", fmt.Sprint(round, "-", (i+rival)%batch))
				row.Version = int64(1 + rival)
				swaps[i] = with(store.Swap{Row: row}, newEntry(row.Key, past(0), row.Version))
			}
			written, err := s.trySwap(swaps...)
			if err != nil {
				return err
			}
			for i, ok := range written {
				if ok {
					won[rival] = append(won[rival], swaps[i].Row)
				}
			}
		}
		return nil
	})
	rows := s.list(store.ListQuery{Name: "mail", Limit: plenty})
	assert.Len(s, rows, rounds*batch)
	assert.Equal(s, rows, sorted(slices.Concat(won[:]...)))
	assert.Len(s, s.history(allOf("mail")), rounds*batch, "only the winners' entries are there")
}

// Replicas count up the same rows, in batches of opposite orders.
func rivalsLoseNoWrite(s subject) {
	const rounds, enough = 10_000, 25
	var counters []store.Row
	for _, key := range []string{"a", "b", "c", "d", "e"} {
		counters = append(counters, store.Row{ID: store.ID{Name: "count", Key: key}, Version: 1, State: "0"})
	}
	s.insert(counters...)

	var wins [rivals]int
	s.race(func(rival int, s subject) error {
		for round := 0; round < rounds && wins[rival] < enough; round++ {
			_, rows, err := s.store.Get(s.Context(), s.namespace, nil, idsOf(counters))
			if err != nil {
				return err
			}
			if rival%2 == 0 {
				slices.Reverse(rows)
			}
			swaps := make([]store.Swap, len(rows))
			for i, row := range rows {
				swaps[i] = rewrite(row)
				swaps[i].Version, swaps[i].State = int64(2+rival*rounds+round), strconv.Itoa(countIn(row)+1)
			}
			written, err := s.trySwap(swaps...)
			if err != nil {
				return err
			}
			wins[rival] += len(slices.DeleteFunc(written, func(ok bool) bool { return !ok }))
		}
		return nil
	})

	won, counted := 0, 0
	for _, n := range wins {
		won += n
	}
	for _, row := range s.get(counters...) {
		counted += countIn(row)
	}
	assert.Equal(s, won, counted)
	assert.GreaterOrEqual(s, won, rivals*enough)
}

// countIn gives zero for a damaged count, which makes the total wrong.
func countIn(row store.Row) int {
	count, _ := strconv.Atoi(row.State)
	return count
}

// fillQueue puts that many due rows in the queue "q", and gives them earliest first.
func (s subject) fillQueue(count int) []store.Row {
	s.Helper()
	rows := make([]store.Row, count)
	for i := range rows {
		rows[i] = waiting(fmt.Sprintf("%04d", i), "q", past(i/3))
	}
	s.insert(rows...)
	return rows
}

// drainQueue claims from the queue "q" until it gets nothing, or more than any test has put there.
func (s subject) drainQueue(rival int) (rows []store.Row, err error) {
	ask := request("q", 7)
	ask.Holder = strconv.Itoa(rival)
	for len(rows) < plenty {
		ask.Version = int64(100 + rival*plenty + len(rows))
		claimed, err := s.store.Claim(s.Context(), s.namespace, ask)
		if err != nil || len(claimed.Rows) == 0 {
			return rows, err
		}
		rows = append(rows, inUTC(claimed.Rows)...)
	}
	return rows, nil
}

func rivalsClaimEachRowOnce(s subject) {
	rows := s.fillQueue(200)
	var claimed [rivals][]store.Row
	s.race(func(rival int, s subject) (err error) {
		claimed[rival], err = s.drainQueue(rival)
		return err
	})
	assert.Equal(s, s.get(rows...), sorted(slices.Concat(claimed[:]...)))
}

// Half the replicas claim rows, while the others take the same rows out of the queue.
func aClaimAndAWriteExcludeEachOther(s subject) {
	rows := s.fillQueue(60)
	var taken [rivals][]store.Row
	s.race(func(rival int, s subject) (err error) {
		if rival%2 == 0 {
			taken[rival], err = s.drainQueue(rival)
			return err
		}
		for _, row := range rows {
			swap := rewrite(row)
			swap.Version, swap.Queue = int64(2+rival), ""
			written, err := s.trySwap(swap)
			if err != nil {
				return err
			}
			if slices.Contains(written, true) {
				taken[rival] = append(taken[rival], swap.Row)
			}
		}
		return nil
	})
	// A row that each passed over while another had it locked is still in the queue.
	left := s.queued(store.QueueQuery{Queue: "q", Limit: plenty})
	assert.Equal(s, s.get(rows...), sorted(append(slices.Concat(taken[:]...), left...)))
}
