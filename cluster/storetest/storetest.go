package storetest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
)

// Run tests a store, in namespaces of its own. Each call of open connects another
// replica to the same data. The tests of an optional interface are skipped for a store
// that lacks it, or whose error in preparing its tables is [fs.ErrPermission].
func Run(t *testing.T, open func(*testing.T) cluster.Store) {
	for _, test := range []struct {
		name string
		run  func(subject)
	}{
		{"SwapFollowsVersions", swapFollowsVersions},
		{"PollGivesWhatIsDue", pollGivesWhatIsDue},
		{"TextStaysText", textStaysText},
		{"NamespacesAreApart", namespacesAreApart},
		{"LargeBatches", largeBatches},
		{"OneRivalCreatesARow", func(s subject) { oneRivalCreatesARow(s, open) }},
		{"RivalsLoseNoWrite", func(s subject) { rivalsLoseNoWrite(s, open) }},
		{"PollShareGivesOneShare", pollShareGivesOneShare},
		{"AnAnnexGoesWithItsRow", batches(anAnnexGoesWithItsRow)},
		{"HistoryIsReadInPages", batches(historyIsReadInPages)},
		{"HistoryIsPrunedInSteps", batches(historyIsPrunedInSteps)},
		{"APutWritesOnlyTheDefinition", instances(aPutWritesOnlyTheDefinition)},
		{"AClaimOutlastsPutsAndDeletes", instances(aClaimOutlastsPutsAndDeletes)},
		{"InstancesAreFoundByTimeAndByKey", instances(instancesAreFoundByTimeAndByKey)},
		{"RivalsClaimEachInstanceOnce", instances(func(s instanceSubject) { rivalsClaimEachInstanceOnce(s, open) })},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(subject{t, open(t), "storetest-" + rand.Text()}) })
	}
}

type subject struct {
	*testing.T
	store     cluster.Store
	namespace string
}

// prepared skips the test if the store may not create its tables, as when the first ones were made by hand.
func (s subject) prepared(err error) {
	s.Helper()
	if errors.Is(err, fs.ErrPermission) {
		s.Skip(err)
	}
	require.NoError(s, err)
}

func (s subject) swap(swaps ...cluster.Swap) []bool {
	s.Helper()
	written, err := s.store.Swap(s.Context(), s.namespace, swaps)
	require.NoError(s, err)
	return written
}

// load gives the rows by name, with their times in one form.
func (s subject) load(names ...string) []cluster.Row {
	s.Helper()
	rows, err := s.store.Load(s.Context(), s.namespace, names)
	require.NoError(s, err)
	for i := range rows {
		rows[i].Due = rows[i].Due.UTC()
	}
	slices.SortFunc(rows, func(a, b cluster.Row) int { return strings.Compare(a.Name, b.Name) })
	return rows
}

func (s subject) poll(limit int, skip ...string) (p cluster.Poll, names []string) {
	s.Helper()
	p, err := s.store.Poll(s.Context(), s.namespace, limit, skip)
	require.NoError(s, err)
	return p, namesOf(p.Rows)
}

func (s subject) now() time.Time {
	p, _ := s.poll(0)
	return p.Now.UTC().Truncate(time.Microsecond)
}

func write(name string, replaces, version int64, due time.Time, data string) cluster.Swap {
	return cluster.Swap{Row: cluster.Row{Name: name, Version: version, Due: due, Data: data}, Replaces: replaces}
}

func swapFollowsVersions(s subject) {
	const big = 1<<62 + 1 // no float64 holds it
	now := s.now()
	first, second := write("a", 0, big, now, "first"), write("a", big, 7, time.Time{}, "second")
	assert.Equal(s, []bool{true}, s.swap(first))
	assert.Equal(s, []bool{true}, s.swap(first), "a write can be repeated")
	assert.Equal(s, []bool{true, false}, s.swap(write("b", 5, 6, now, "was missing"), write("a", 0, 2, now, "rival")))
	assert.Equal(s, []bool{false}, s.swap(write("a", big+1, 2, now, "near miss")))
	assert.Equal(s, []cluster.Row{first.Row}, s.load("a", "missing"))

	assert.Equal(s, []bool{true}, s.swap(second))
	assert.Equal(s, []bool{false}, s.swap(first), "an old write stays lost")
	assert.Equal(s, []cluster.Row{second.Row}, s.load("a"))

	for range 2 {
		require.NoError(s, s.store.Delete(s.Context(), s.namespace, "b"))
	}
	_, due := s.poll(10)
	assert.Empty(s, due)
	assert.Empty(s, s.load("b"))
}

func pollGivesWhatIsDue(s subject) {
	now := s.now()
	soon := now.Add(time.Hour + time.Microsecond)
	s.swap(write("second", 0, 1, now.Add(-time.Minute), "x"), write("first", 0, 1, time.UnixMicro(-5), "x"),
		write("third", 0, 3, now, "data"), write("never", 0, 1, time.Time{}, "x"),
		write("far", 0, 1, now.AddDate(200, 0, 0), "x"), write("soon", 0, 1, soon, "x"))

	p, names := s.poll(10)
	require.Equal(s, []string{"first", "second", "third"}, names)
	assert.Equal(s, soon, p.Next.UTC())
	assert.False(s, p.Now.Before(now))
	p.Rows[2].Due = p.Rows[2].Due.UTC()
	assert.Equal(s, cluster.Row{Name: "third", Version: 3, Due: now, Data: "data"}, p.Rows[2])

	_, names = s.poll(1, "first", "unknown")
	assert.Equal(s, []string{"second"}, names)
	_, names = s.poll(0, "unknown")
	assert.Empty(s, names)
}

func textStaysText(s subject) {
	now := s.now()
	for _, name := range []string{"", " ", "NULL", "007", `'; DROP TABLE x; --`, `{"a",\b}`, "Ä/#?\n😀", strings.Repeat("n", 255), "case", "CASE", "case "} {
		w := write(name, 0, 1, now, name+"\n \"\\ "+strings.Repeat("é", 10_000))
		require.Equal(s, []bool{true}, s.swap(w), name)
		assert.Equal(s, []cluster.Row{w.Row}, s.load(name))
		_, names := s.poll(20, name)
		assert.NotContains(s, names, name)
		_, names = s.poll(20)
		assert.Contains(s, names, name)
	}
}

func namespacesAreApart(s subject) {
	other := subject{s.T, s.store, s.namespace + "}: 'x"}
	s.swap(write("a", 0, 1, s.now(), "mine"), write("b", 0, 1, s.now().Add(time.Hour), "mine"))
	p, names := other.poll(10)
	assert.Empty(s, names)
	assert.Zero(s, p.Next)
	assert.Equal(s, []bool{true}, other.swap(write("a", 0, 2, s.now(), "theirs")))
	require.NoError(s, s.store.Delete(s.Context(), other.namespace, "a"))
	assert.Equal(s, "mine", s.load("a")[0].Data)
}

func largeBatches(s subject) {
	now := s.now()
	swaps, names := make([]cluster.Swap, 1000), make([]string, 10_000)
	for i := range names {
		names[i] = fmt.Sprint(i + 1)
	}
	for i := range swaps {
		swaps[i] = write(fmt.Sprint(i), 0, 1, now, "x")
	}
	assert.NotContains(s, s.swap(swaps...), false)
	assert.Len(s, s.load(names[:1000]...), 999)
	_, due := s.poll(1000, names...)
	assert.Equal(s, []string{"0"}, due)
}

func oneRivalCreatesARow(s subject, open func(*testing.T) cluster.Store) {
	const replicas, rounds = 4, 10
	var wins [rounds][3]atomic.Int64
	var all sync.WaitGroup
	for replica := range int64(replicas) {
		store := open(s.T)
		all.Go(func() {
			for round := range wins {
				var swaps []cluster.Swap
				for i := range wins[round] {
					swaps = append(swaps, write(fmt.Sprint(i, "-", round), 0, 1+replica, time.Time{}, "x"))
				}
				written, err := store.Swap(s.Context(), s.namespace, swaps)
				assert.NoError(s, err)
				for i, ok := range written {
					if ok {
						wins[round][i].Add(1)
					}
				}
			}
		})
	}
	all.Wait()
	for round := range wins {
		for i := range wins[round] {
			assert.EqualValues(s, 1, wins[round][i].Load())
		}
	}
}

// Replicas count up the same rows, in batches of opposite orders.
func rivalsLoseNoWrite(s subject, open func(*testing.T) cluster.Store) {
	const replicas, rounds, enough = 4, 10_000, 40
	names := []string{"a", "b", "c", "d", "e"}
	for _, name := range names {
		s.swap(write(name, 0, 1, time.Time{}, "0"))
	}
	var wins [replicas]int
	var all sync.WaitGroup
	for replica := range replicas {
		store := open(s.T)
		all.Go(func() {
			for round := 0; round < rounds && wins[replica] < enough; round++ {
				rows, err := store.Load(s.Context(), s.namespace, names)
				assert.NoError(s, err)
				if replica%2 == 0 {
					slices.Reverse(rows)
				}
				swaps := make([]cluster.Swap, len(rows))
				for i, row := range rows {
					count, _ := strconv.Atoi(row.Data)
					swaps[i] = write(row.Name, row.Version, int64(2+replica*rounds+round), time.Time{}, strconv.Itoa(count+1))
				}
				written, err := store.Swap(s.Context(), s.namespace, swaps)
				assert.NoError(s, err)
				wins[replica] += len(slices.DeleteFunc(written, func(ok bool) bool { return !ok }))
			}
		})
	}
	all.Wait()
	won, counted := 0, 0
	for _, n := range wins {
		won += n
	}
	for _, row := range s.load(names...) {
		count, _ := strconv.Atoi(row.Data)
		counted += count
	}
	assert.Equal(s, won, counted)
	assert.GreaterOrEqual(s, won, replicas*enough)
}
