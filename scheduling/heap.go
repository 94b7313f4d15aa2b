package scheduling

// A heap is a 4-ary min-heap of slots. Each task holds its index.
type heap []slot

const arity = 4

func (h *heap) push(s slot) {
	s.task.place = inHeap
	*h = append(*h, slot{})
	h.up(len(*h)-1, s)
}

func (h *heap) remove(i int) {
	n := len(*h) - 1
	moved := (*h)[n]
	(*h)[n] = slot{}
	*h = (*h)[:n]
	switch {
	case i == n:
	case i > 0 && moved.before((*h)[(i-1)/arity]):
		h.up(i, moved)
	default:
		h.down(i, moved)
	}
	if cap(*h) > minSlots && n < cap(*h)/8 {
		*h = append(make(heap, 0, 2*n), *h...)
	}
}

func (h heap) put(i int, s slot) {
	h[i] = s
	s.task.index = uint32(i)
}

func (h heap) up(i int, s slot) {
	for i > 0 && s.before(h[(i-1)/arity]) {
		h.put(i, h[(i-1)/arity])
		i = (i - 1) / arity
	}
	h.put(i, s)
}

func (h heap) down(i int, s slot) {
	for child := arity*i + 1; child < len(h); child = arity*i + 1 {
		least := child
		for j := child + 1; j < min(child+arity, len(h)); j++ {
			if h[j].before(h[least]) {
				least = j
			}
		}
		if !h[least].before(s) {
			break
		}
		h.put(i, h[least])
		i = least
	}
	h.put(i, s)
}

func (h heap) dueBy(i int, at int64, visit func(*ReschedulingRunnable)) {
	if i < len(h) && h[i].at <= at {
		visit(h[i].task)
		for child := range arity {
			h.dueBy(arity*i+1+child, at, visit)
		}
	}
}
