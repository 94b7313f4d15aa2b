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

	at    uint64
	index int32 // in its part
	part  part
}

// Queued reports whether a queue holds e.
func (e *Entry[T]) Queued() bool { return e.part != nowhere }

type part uint8

const (
	nowhere part = iota
	inBucket
	inSorted
	inLate
)

// A Queue holds entries by their times, which are nanoseconds from any origin. The zero
// Queue is empty. It is not safe for concurrent use.
type Queue[T any] struct {
	len int
	// tick is the current tick. Later entries are in buckets, and the others in sorted or late.
	tick uint64
	// sorted has the entries that were waiting when the tick began, from head on. One that
	// is removed leaves a gap, but there is none at head.
	sorted []slot[T]
	head   int
	// late has those that were pushed after their tick had begun.
	late lateHeap[T]

	// occupied has a bit for each bucket that is not empty.
	occupied [levels]uint64
	buckets  [levels][base][]*Entry[T]
}

// Len counts the entries.
func (q *Queue[T]) Len() int { return q.len }

// Push adds an entry that is in no queue.
func (q *Queue[T]) Push(e *Entry[T], at uint64) {
	q.len++
	if e.at = at; at>>tickBits > q.tick {
		q.addToBucket(e)
	} else {
		heap.Push(&q.late, e)
	}
}

// Remove takes out an entry that is in this queue, which keeps no pointer to it.
func (q *Queue[T]) Remove(e *Entry[T]) {
	switch e.part {
	case nowhere:
		return
	case inBucket:
		q.removeFromBucket(e)
	case inLate:
		heap.Remove(&q.late, int(e.index))
	case inSorted:
		q.sorted[e.index].entry = nil
		for q.head < len(q.sorted) && q.sorted[q.head].entry == nil {
			q.head++
		}
	}
	e.part = nowhere
	q.len--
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
	if q.head < len(q.sorted) {
		e = q.sorted[q.head].entry
	}
	if len(q.late) > 0 && (e == nil || q.late[0].before(e)) {
		e = q.late[0]
	}
	if e.at > now {
		return nil, e.at
	}
	return e, e.at
}

// All gives every value, in no particular order. The queue must not change meanwhile.
func (q *Queue[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, s := range q.sorted[q.head:] {
			if s.entry != nil && !yield(s.entry.Value) {
				return
			}
		}
		lists := [][]*Entry[T]{q.late}
		for level := range q.buckets {
			lists = append(lists, q.buckets[level][:]...)
		}
		for _, e := range slices.Concat(lists...) {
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

func (q *Queue[T]) addToBucket(e *Entry[T]) {
	level, digit := q.bucketOf(e.at)
	bucket := &q.buckets[level][digit]
	e.part, e.index = inBucket, int32(len(*bucket))
	*bucket = append(*bucket, e)
	q.occupied[level] |= 1 << digit
}

func (q *Queue[T]) removeFromBucket(e *Entry[T]) {
	level, digit := q.bucketOf(e.at)
	bucket := &q.buckets[level][digit]
	last := len(*bucket) - 1
	moved := (*bucket)[last]
	(*bucket)[e.index], moved.index = moved, e.index
	(*bucket)[last] = nil
	if *bucket = (*bucket)[:last]; last == 0 {
		q.takeBucket(level, digit)
	}
}

func (q *Queue[T]) takeBucket(level, digit int) (entries []*Entry[T]) {
	entries, q.buckets[level][digit] = q.buckets[level][digit], nil
	q.occupied[level] &^= 1 << digit
	return entries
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
	entries := q.takeBucket(level, digit)
	q.tick, q.sorted, q.head = tick, q.sorted[:0], 0
	for _, e := range entries {
		if e.at>>tickBits == tick {
			q.sorted = append(q.sorted, slot[T]{e.at, e})
		} else {
			q.addToBucket(e)
		}
	}
	slices.SortFunc(q.sorted, slot[T].compare)
	for i, s := range q.sorted {
		s.entry.part, s.entry.index = inSorted, int32(i)
	}
}
