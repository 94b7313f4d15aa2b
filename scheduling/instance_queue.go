package scheduling

import (
	"cmp"
	"container/heap"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

// A poolInstance is an instance in memory.
type poolInstance struct {
	key, data  string
	definition instance.Definition
	state      instance.State
	fate       instance.Fate
	order      uint64 // of its Put, to break ties
	index      int    // in the queue, or -1
}

// An instanceQueue is a heap of the instances that wait for a time. Manual runs come first.
type instanceQueue []*poolInstance

func (q *instanceQueue) Len() int { return len(*q) }

func (q *instanceQueue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	if a.fate.Manual != b.fate.Manual {
		return a.fate.Manual
	}
	return cmp.Or(cmp.Compare(a.fate.Due, b.fate.Due), cmp.Compare(a.order, b.order)) < 0
}

func (q *instanceQueue) Swap(i, j int) {
	s := *q
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (q *instanceQueue) Push(x any) {
	in := x.(*poolInstance)
	in.index, *q = len(*q), append(*q, in)
}

func (q *instanceQueue) Pop() any {
	last := len(*q) - 1
	in := (*q)[last]
	in.index, (*q)[last], *q = -1, nil, (*q)[:last]
	return in
}

func (q *instanceQueue) remove(in *poolInstance) {
	if in.index >= 0 {
		heap.Remove(q, in.index)
	}
}

// earliest gives the first Due of the instances that wait for their schedules, and of those that
// have failed for good. Either is zero if there is none.
func (q *instanceQueue) earliest() (waiting, failed plan.Time) {
	for _, in := range *q {
		if due := in.fate.Due; in.fate.Failed {
			failed = min(cmp.Or(failed, due), due)
		} else if !in.fate.Manual {
			waiting = min(cmp.Or(waiting, due), due)
		}
	}
	return waiting, failed
}
