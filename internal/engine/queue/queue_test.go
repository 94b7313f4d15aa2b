package queue

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A model is a queue beside the sorted slice that it must agree with.
type model struct {
	*testing.T
	queue  Queue[int]
	sorted []timed
	now    uint64
}

type timed struct {
	at    uint64
	entry *Entry[int]
}

func (m *model) push(e *Entry[int], at uint64) {
	m.queue.Push(e, at)
	i, _ := slices.BinarySearchFunc(m.sorted, timed{at, e}, func(a, b timed) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.entry.Order, b.entry.Order))
	})
	m.sorted = slices.Insert(m.sorted, i, timed{at, e})
}

func (m *model) remove(i int) *Entry[int] {
	e := m.sorted[i].entry
	m.queue.Remove(e)
	m.sorted = slices.Delete(m.sorted, i, i+1)
	return e
}

// first checks First, and gives its time.
func (m *model) first() (at uint64, due bool) {
	e, at := m.queue.First(m.now)
	require.Equal(m, len(m.sorted), m.queue.Len())
	switch {
	case len(m.sorted) == 0:
		require.True(m, e == nil && at == math.MaxUint64)
	case m.sorted[0].at <= m.now:
		require.True(m, m.sorted[0] == timed{at, e}, "want %v, got %v", m.sorted[0], timed{at, e})
	default:
		require.True(m, e == nil && m.now < at && at <= m.sorted[0].at, "at %d it gave %d, and the first is at %d", m.now, at, m.sorted[0].at)
	}
	return at, e != nil
}

func TestItAgreesWithASortedSlice(t *testing.T) {
	for seed := range uint64(58) {
		random := rand.New(rand.NewPCG(seed, 1))
		m := &model{T: t, now: random.Uint64N(1<<63) + 1<<61}
		// The spans range from all ties to every level of the wheel.
		span := func() uint64 { return random.Uint64N(1 << random.Uint64N(1+seed%58)) }
		for range 1000 {
			_, due := m.first()
			switch op := random.IntN(20); {
			case op < 8:
				m.push(&Entry[int]{Value: random.Int(), Order: random.Uint64()}, m.now+span())
			case op < 9:
				m.push(&Entry[int]{Value: random.Int(), Order: random.Uint64()}, m.now-span())
			case op < 12 && len(m.sorted) > 0:
				m.remove(random.IntN(len(m.sorted)))
			case op < 16 && due:
				m.push(m.remove(0), m.now+span())
			case op < 18 && due:
				m.remove(0)
			case op == 18:
				m.now += span() / 8
			case op == 19:
				m.now -= span() / 64
			}
		}
		var want []int
		for _, each := range m.sorted {
			want = append(want, each.entry.Value)
		}
		require.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(m.queue.All()), "seed %d", seed)
		for len(m.sorted) > 0 {
			if at, due := m.first(); due {
				m.remove(0)
			} else {
				m.now = at
			}
		}
	}
}

func TestASleeperWakesOnceALevelAtMost(t *testing.T) {
	for _, at := range []uint64{0, 1, 1 << tickBits, 1<<40 - 1, math.MaxUint64} {
		m := &model{T: t}
		m.push(&Entry[int]{}, at)
		for wakes := 0; ; wakes++ {
			next, due := m.first()
			if due {
				assert.LessOrEqual(t, wakes, levels+1)
				break
			}
			m.now = next
		}
	}
}

func TestAheadGivesEachValueOnceInOrder(t *testing.T) {
	m := &model{T: t, now: 6 << tickBits}
	for i := range 10 {
		m.push(&Entry[int]{Value: i, Order: uint64(i)}, 5<<tickBits)
	}
	m.first()
	m.remove(2)
	var batches [][]int
	for len(m.sorted) > 0 {
		if batch := m.queue.Ahead(make([]int, 0, 4)); len(batch) > 0 {
			batches = append(batches, batch)
		}
		m.remove(0)
	}
	assert.Equal(t, [][]int{{0, 1, 3, 4}, {5, 6, 7, 8}, {9}}, batches)
}

func TestARemovedEntryIsFreed(t *testing.T) {
	var q Queue[int]
	random := rand.New(rand.NewPCG(1, 1))
	entries, freed := make([]*Entry[int], 3000), []weak.Pointer[Entry[int]]{}
	for i := range entries {
		entries[i] = &Entry[int]{}
		q.Push(entries[i], random.Uint64N(1<<random.Uint64N(40))+1<<tickBits)
		if i == len(entries)/2 {
			q.First(1 << 30) // so that some are sorted, and some late
		}
	}
	for _, i := range random.Perm(len(entries))[:2000] {
		q.Remove(entries[i])
		freed, entries[i] = append(freed, weak.Make(entries[i])), nil
	}
	runtime.GC()
	assert.False(t, slices.ContainsFunc(freed, func(p weak.Pointer[Entry[int]]) bool { return p.Value() != nil }))
	assert.Equal(t, 1000, q.Len())
}
