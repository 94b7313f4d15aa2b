package queue

import "container/heap"

// A Heap holds entries by their times, for when nothing waits for those times to come. It is far
// smaller than a [Queue], and slower with many entries. The zero Heap is empty.
type Heap[T any] struct{ entries entryHeap[T] }

// Len counts the entries.
func (h *Heap[T]) Len() int { return len(h.entries) }

// Push adds an entry that is in no queue or heap.
func (h *Heap[T]) Push(e *Entry[T], at uint64) {
	e.at = at
	heap.Push(&h.entries, e)
}

// Remove takes out an entry that is in this heap.
func (h *Heap[T]) Remove(e *Entry[T]) { heap.Remove(&h.entries, int(e.index)) }

// First gives the earliest entry. There must be one.
func (h *Heap[T]) First() *Entry[T] { return h.entries[0] }

// AppendTo adds every value to list, in no particular order.
func (h *Heap[T]) AppendTo(list []T) []T {
	for _, e := range h.entries {
		list = append(list, e.Value)
	}
	return list
}

// An entryHeap is a [heap.Interface] that keeps each entry's index.
type entryHeap[T any] []*Entry[T]

func (h *entryHeap[T]) Len() int { return len(*h) }

func (h *entryHeap[T]) Less(i, j int) bool { return (*h)[i].cell().compare((*h)[j].cell()) < 0 }

func (h *entryHeap[T]) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = int32(i), int32(j)
}

func (h *entryHeap[T]) Push(entry any) {
	e := entry.(*Entry[T])
	e.inHeap, e.index = true, int32(len(*h))
	*h = append(*h, e)
}

func (h *entryHeap[T]) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last], e.inHeap = nil, false
	*h = (*h)[:last]
	return e
}
