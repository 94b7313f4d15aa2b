package scheduling

// A queue orders tasks by due time, and then by the order in which they were
// scheduled. Tasks that share a period come back in the order in which they left,
// so they go through a lane, in constant time and without the heap's cache misses.
// Whatever arrives out of order goes to the heap.
type queue struct {
	heap heap
	lane lane
}

// A slot has its time inline, so that ordering rarely reads a task.
type slot struct {
	at   int64
	task *ReschedulingRunnable
}

// minSlots is the capacity below which a queue does not bother to shrink.
const minSlots = 1024

// A place is where a pool keeps a task.
type place uint8

const (
	nowhere place = iota
	parked
	inHeap
	inLane
)

func (a slot) before(b slot) bool {
	return a.at < b.at || a.at == b.at && a.task.seq < b.task.seq
}

func (q *queue) len() int { return len(q.heap) + q.lane.live }

// first gives the earliest slot of a queue that is not empty.
func (q *queue) first() slot {
	if q.lane.live == 0 {
		return q.heap[0]
	}
	s := *q.lane.at(q.lane.head)
	if len(q.heap) > 0 && q.heap[0].before(s) {
		return q.heap[0]
	}
	return s
}

func (q *queue) push(s slot) {
	l := &q.lane
	if l.live > 0 && s.before(*l.at(l.tail - 1)) {
		// Give up the lane's last slot if it alone is in the way, or one far-off task
		// would close the lane to all others.
		if l.live > 1 && s.at < l.at(l.tail-2).at {
			q.heap.push(s)
			return
		}
		last := *l.at(l.tail - 1)
		l.remove(l.tail - 1)
		q.heap.push(last)
		if l.live > 0 && s.before(*l.at(l.tail - 1)) {
			q.heap.push(s)
			return
		}
	}
	l.push(s)
}

// remove takes r out if this queue holds it.
func (q *queue) remove(r *ReschedulingRunnable) {
	switch i := r.index; {
	case r.place == inLane && q.lane.live > 0 && q.lane.at(i).task == r:
		q.lane.remove(i)
	case r.place == inHeap && int(i) < len(q.heap) && q.heap[i].task == r:
		q.heap.remove(int(i))
	default:
		return
	}
	r.place = nowhere
}

// dueBy visits the tasks whose time is at or before at, in no particular order.
func (q *queue) dueBy(at int64, visit func(*ReschedulingRunnable)) {
	for position := q.lane.head; position != q.lane.tail && q.lane.at(position).at <= at; position++ {
		if r := q.lane.at(position).task; r != nil {
			visit(r)
		}
	}
	q.heap.dueBy(0, at, visit)
}

func (q *queue) tasks() []*ReschedulingRunnable {
	tasks := make([]*ReschedulingRunnable, 0, q.len())
	for _, slots := range [][]slot{q.heap, q.lane.ring} {
		for _, s := range slots {
			if s.task != nil {
				tasks = append(tasks, s.task)
			}
		}
	}
	return tasks
}
