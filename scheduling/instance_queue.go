package scheduling

import (
	"cmp"
	"container/heap"

	"github.com/springtime/springtime/internal/instance"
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

// firstRun gives the earliest time from index i down that is a scheduled run's, or plan.Never.
func (q *instanceQueue) firstRun(i int) plan.Time {
	if i >= len(*q) {
		return plan.Never
	}
	if fate := (*q)[i].fate; !fate.Failed && !fate.Manual {
		return fate.Due
	}
	return min(q.firstRun(2*i+1), q.firstRun(2*i+2))
}
