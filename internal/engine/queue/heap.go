package queue

// A lateHeap is a [container/heap.Interface] that keeps each entry's index.
type lateHeap[T any] []*Entry[T]

func (h *lateHeap[T]) Len() int { return len(*h) }

func (h *lateHeap[T]) Less(i, j int) bool { return (*h)[i].cell().compare((*h)[j].cell()) < 0 }

func (h *lateHeap[T]) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = int32(i), int32(j)
}

func (h *lateHeap[T]) Push(entry any) {
	e := entry.(*Entry[T])
	e.late, e.index = true, int32(len(*h))
	*h = append(*h, e)
}

func (h *lateHeap[T]) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last], e.late = nil, false
	*h = (*h)[:last]
	return e
}
