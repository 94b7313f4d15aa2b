package scheduling

import "math/bits"

// A lane is a ring of slots that arrived in order. Each task holds its position,
// which counts on past the ring's size and wraps with uint32. A removed slot leaves
// a hole, but the first and the last are always live.
type lane struct {
	ring       []slot // its length is a power of two
	head, tail uint32
	live       int
}

func (l *lane) at(position uint32) *slot { return &l.ring[position&uint32(len(l.ring)-1)] }

func (l *lane) push(s slot) {
	if int(l.tail-l.head) == len(l.ring) {
		l.refit()
	}
	s.task.place, s.task.index = inLane, l.tail
	*l.at(l.tail) = s
	l.tail++
	l.live++
}

func (l *lane) remove(position uint32) {
	l.at(position).task = nil
	l.live--
	for l.head != l.tail && l.at(l.head).task == nil {
		l.head++
	}
	for l.head != l.tail && l.at(l.tail-1).task == nil {
		l.tail--
	}
	if len(l.ring) > minSlots && l.live < len(l.ring)/16 {
		l.refit()
	}
}

// refit closes the holes, in a ring with room for half as many again.
func (l *lane) refit() {
	old := *l
	l.ring, l.tail = make([]slot, 1<<bits.Len(uint(l.live+l.live/2+1))), l.head
	for position := old.head; position != old.tail; position++ {
		if s := *old.at(position); s.task != nil {
			if position != l.tail {
				s.task.index = l.tail
			}
			*l.at(l.tail) = s
			l.tail++
		}
	}
}
