package queue

import "cmp"

func (e *Entry[T]) before(other *Entry[T]) bool {
	return e.at < other.at || e.at == other.at && e.Order < other.Order
}

// A slot has a copy of its entry's time, so that sorting seldom reads an entry.
type slot[T any] struct {
	at    uint64
	entry *Entry[T]
}

func (s slot[T]) compare(other slot[T]) int {
	if s.at != other.at {
		return cmp.Compare(s.at, other.at)
	}
	return cmp.Compare(s.entry.Order, other.entry.Order)
}

// A lateHeap is a [container/heap.Interface] that keeps each entry's index.
type lateHeap[T any] []*Entry[T]

func (h *lateHeap[T]) Len() int { return len(*h) }

func (h *lateHeap[T]) Less(i, j int) bool { return (*h)[i].before((*h)[j]) }

func (h *lateHeap[T]) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = int32(i), int32(j)
}

func (h *lateHeap[T]) Push(entry any) {
	e := entry.(*Entry[T])
	e.part, e.index = inLate, int32(len(*h))
	*h = append(*h, e)
}

func (h *lateHeap[T]) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return e
}
