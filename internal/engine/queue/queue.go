// Package queue orders values by time, at a cost that hardly grows with their number.
//
// It is a hierarchical timing wheel. Time is cut into ticks of about a millisecond, and a
// tick's number is read as digits in base 64. A value waits, unsorted, in the bucket for the
// highest digit in which its tick differs from the current one. When a bucket's time comes, its
// values move to finer buckets, and those of a single tick are sorted.
package queue

import (
	"container/heap"
	"iter"
	"math"
	"math/bits"
	"slices"
)

const (
	tickBits  = 20
	digitBits = 6
	base      = 1 << digitBits
	levels    = (64 - tickBits + digitBits - 1) / digitBits
)

// An Entry is a value and its place in a queue. The caller allocates it, as a rule inside
// the value, and does not change or copy it while it is queued.
type Entry[T any] struct {
	Value T
	// Order breaks ties: of two entries with one time, the lower comes first.
	Order uint64

	at uint64
	// index is its place in a heap. In sorted or in a bucket, it is only set when needed.
	index  int32
	inHeap bool
}

func (e *Entry[T]) cell() cell[T] { return cell[T]{e.at, e} }

// A Queue holds entries by their times, which are nanoseconds from any origin. The zero
// Queue is empty. It is not safe for concurrent use.
type Queue[T any] struct {
	len int
	// tick is the current tick. Later entries are in buckets, and the others in sorted or late.
	tick uint64
	// sorted has the entries that were waiting when the tick began, from head on. One that is
	// removed leaves a gap, but there is none at head.
	sorted []cell[T]
	head   int
	shown  int // how far into sorted Ahead has got
	// indexed is set once the entries of sorted have been told their index.
	indexed bool
	// late has the entries that were pushed after their tick had begun.
	late entryHeap[T]

	// occupied has a bit for each bucket that is not empty.
	occupied [levels]uint64
	buckets  [levels][base]bucket[T]
	spares   spares[T]
}

// Len counts the entries.
func (q *Queue[T]) Len() int { return q.len }

// Push adds an entry that is in no queue.
func (q *Queue[T]) Push(e *Entry[T], at uint64) {
	q.len++
	e.at = at
	if at>>tickBits > q.tick {
		// The entry is at hand, so it is told its index at once.
		b := q.addToBucket(e.cell())
		e.index = b.len - 1
		if b.indexed == e.index {
			b.indexed++
		}
	} else {
		heap.Push(&q.late, e)
	}
}

// Remove takes out an entry that is in this queue, which keeps no pointer to it.
func (q *Queue[T]) Remove(e *Entry[T]) {
	q.len--
	switch {
	case e.inHeap:
		heap.Remove(&q.late, int(e.index))
	case e.at>>tickBits == q.tick:
		q.removeSorted(e)
	default:
		level, digit := q.bucketOf(e.at)
		b := &q.buckets[level][digit]
		b.remove(e, &q.spares)
		if b.len == 0 {
			q.occupied[level] &^= 1 << digit
		}
	}
}

func (q *Queue[T]) removeSorted(e *Entry[T]) {
	if q.sorted[q.head].entry == e {
		e.index = int32(q.head)
	} else if !q.indexed {
		q.indexed = true
		for i := q.head; i < len(q.sorted); i++ {
			q.sorted[i].entry.index = int32(i)
		}
	}
	q.sorted[e.index].entry = nil
	for q.head < len(q.sorted) && q.sorted[q.head].entry == nil {
		q.head++
	}
}

// First gives the earliest entry and its time, if that is no later than now. Otherwise it gives
// nil and when to ask again: after now, and no later than the earliest entry.
func (q *Queue[T]) First(now uint64) (e *Entry[T], at uint64) {
	if q.len == 0 {
		return nil, math.MaxUint64
	}
	for q.head == len(q.sorted) && len(q.late) == 0 {
		level, digit, tick := q.firstBucket()
		if tick<<tickBits > now {
			return nil, tick << tickBits
		}
		q.open(level, digit, tick)
	}
	var first cell[T]
	if q.head < len(q.sorted) {
		first = q.sorted[q.head]
	}
	if len(q.late) > 0 && (first.entry == nil || q.late[0].cell().compare(first) < 0) {
		first = q.late[0].cell()
	}
	if first.at > now {
		return nil, first.at
	}
	return first.entry, first.at
}

// Ahead fills the room in list with the values that are next in the current tick. It adds
// none until those that it gave last are gone.
func (q *Queue[T]) Ahead(list []T) []T {
	if q.head < q.shown {
		return list
	}
	for q.shown = q.head; q.shown < len(q.sorted) && len(list) < cap(list); q.shown++ {
		if e := q.sorted[q.shown].entry; e != nil {
			list = append(list, e.Value)
		}
	}
	return list
}

// All gives every value, in no particular order. The queue must not change meanwhile.
func (q *Queue[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		lists := [][]cell[T]{q.sorted[q.head:]}
		for level := range q.buckets {
			for _, b := range &q.buckets[level] {
				for _, c := range b.chunks {
					lists = append(lists, c[:])
				}
			}
		}
		for _, list := range lists {
			for _, c := range list {
				if c.entry != nil && !yield(c.entry.Value) {
					return
				}
			}
		}
		for _, e := range q.late {
			if !yield(e.Value) {
				return
			}
		}
	}
}

// bucketOf gives the bucket for a time after the current tick. The answer stays the same
// until that bucket is opened.
func (q *Queue[T]) bucketOf(at uint64) (level, digit int) {
	tick := at >> tickBits
	level = (bits.Len64(tick^q.tick) - 1) / digitBits
	return level, int(tick >> (level * digitBits) % base)
}

func (q *Queue[T]) addToBucket(c cell[T]) *bucket[T] {
	level, digit := q.bucketOf(c.at)
	b := &q.buckets[level][digit]
	b.add(c, &q.spares)
	q.occupied[level] |= 1 << digit
	return b
}

// firstBucket finds the earliest bucket that has entries, and its first tick. There must be one.
func (q *Queue[T]) firstBucket() (level, digit int, tick uint64) {
	for q.occupied[level] == 0 {
		level++
	}
	digit = bits.TrailingZeros64(q.occupied[level])
	shift := level * digitBits
	return level, digit, (q.tick>>shift/base*base + uint64(digit)) << shift
}

// open makes a bucket's first tick the current one. It sorts that tick's entries, and moves
// the others to finer buckets.
func (q *Queue[T]) open(level, digit int, tick uint64) {
	q.tick, q.sorted, q.head, q.shown, q.indexed = tick, q.sorted[:0], 0, 0, false
	q.occupied[level] &^= 1 << digit
	q.buckets[level][digit].drain(&q.spares, func(c cell[T]) {
		if c.at>>tickBits == tick {
			q.sorted = append(q.sorted, c)
		} else {
			q.addToBucket(c)
		}
	})
	slices.SortFunc(q.sorted, cell[T].compare)
}
