package scheduling

// Values of ReschedulingRunnable.index outside a queue.
const (
	unqueued = -1
	parked   = -2
)

// A queue is a 4-ary min-heap of tasks by due time and then by the order in which
// they were scheduled. Times are inline, so sifting rarely reads a task.
type queue struct{ slots []slot }

type slot struct {
	at   int64
	task *ReschedulingRunnable
}

const arity = 4

func (a slot) before(b slot) bool {
	return a.at < b.at || a.at == b.at && a.task.seq < b.task.seq
}

func (q *queue) len() int { return len(q.slots) }

// first gives the earliest slot of a queue that is not empty.
func (q *queue) first() slot { return q.slots[0] }

func (q *queue) holds(r *ReschedulingRunnable) bool {
	return r.index >= 0 && int(r.index) < len(q.slots) && q.slots[r.index].task == r
}

func (q *queue) tasks() []*ReschedulingRunnable {
	tasks := make([]*ReschedulingRunnable, len(q.slots))
	for i, s := range q.slots {
		tasks[i] = s.task
	}
	return tasks
}

func (q *queue) push(r *ReschedulingRunnable, at int64) {
	q.slots = append(q.slots, slot{})
	q.up(len(q.slots)-1, slot{at, r})
}

func (q *queue) remove(r *ReschedulingRunnable) {
	i, n := int(r.index), len(q.slots)-1
	moved := q.slots[n]
	q.slots[n] = slot{}
	q.slots = q.slots[:n]
	r.index = unqueued
	switch {
	case i == n:
	case i > 0 && moved.before(q.slots[(i-1)/arity]):
		q.up(i, moved)
	default:
		q.down(i, moved)
	}
	if cap(q.slots) > 1024 && n < cap(q.slots)/8 {
		q.slots = append(make([]slot, 0, 2*n), q.slots...)
	}
}

func (q *queue) put(i int, s slot) {
	q.slots[i] = s
	s.task.index = int32(i)
}

func (q *queue) up(i int, s slot) {
	for i > 0 && s.before(q.slots[(i-1)/arity]) {
		q.put(i, q.slots[(i-1)/arity])
		i = (i - 1) / arity
	}
	q.put(i, s)
}

func (q *queue) down(i int, s slot) {
	for child := arity*i + 1; child < len(q.slots); child = arity*i + 1 {
		least := child
		for j := child + 1; j < min(child+arity, len(q.slots)); j++ {
			if q.slots[j].before(q.slots[least]) {
				least = j
			}
		}
		if !q.slots[least].before(s) {
			break
		}
		q.put(i, q.slots[least])
		i = least
	}
	q.put(i, s)
}
