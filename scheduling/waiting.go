package scheduling

import (
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/queue"
	"github.com/springtime/springtime/internal/plan"
)

// longestWait leaves room to add to a wait without overflow.
const longestWait = 100 * 365 * 24 * time.Hour

type taskQueue = queue.Queue[*ReschedulingRunnable]

// waiting holds a pool's tasks and instances, but for those that only wait for their own runs to end.
type waiting struct {
	// steady and wall have the tasks that wait for a time on that clock.
	steady, wall taskQueue
	// instances counts those in wall that are no tasks.
	instances int
	// methods has those with a line that waits for its turn, the one that was served longest ago first.
	// turns counts the turns of all lines, to order them.
	methods []*poolMethod
	turns   uint64
	limits  limiter
	// held has those that wait for something else, such as Resume or a limit.
	held map[*ReschedulingRunnable]struct{}
}

// A place is where in waiting a task is.
type place uint8

const (
	nowhere place = iota
	inSteady
	inWall
	inWallAsInstance
	inLine
	inHeld
)

// queued counts those in steady and wall.
func (w *waiting) queued() int { return w.steady.Len() + w.wall.Len() }

// idle reports that nothing waits for a time, a worker or a limit.
func (w *waiting) idle() bool { return w.queued() == 0 && len(w.methods) == 0 && w.limits.room.Empty() }

// put moves r to where its state says.
func (w *waiting) put(r *ReschedulingRunnable, skew time.Duration) {
	w.remove(r)
	switch at := r.due(); {
	case at != 0 && r.instance() != nil:
		r.place = inWallAsInstance
		w.instances++
		w.wall.Push(&r.entry, uint64(at))
	case at != 0 && r.onWall:
		r.place = inWall
		w.wall.Push(&r.entry, uint64(at))
	case at != 0:
		r.place = inSteady
		w.steady.Push(&r.entry, uint64(at.Add(-skew)))
	case !r.over() && r.active() == 0:
		w.hold(r)
	}
}

func (w *waiting) hold(r *ReschedulingRunnable) {
	w.remove(r)
	r.place = inHeld
	w.held[r] = struct{}{}
}

func (w *waiting) remove(r *ReschedulingRunnable) {
	switch r.place {
	case nowhere:
	case inSteady:
		w.steady.Remove(&r.entry)
	case inWall:
		w.wall.Remove(&r.entry)
	case inWallAsInstance:
		w.instances--
		w.wall.Remove(&r.entry)
	case inLine:
		w.leaveLine(r)
	case inHeld:
		delete(w.held, r)
	}
	r.place = nowhere
}

// first gives the task that has been due longest, and a wait that is zero or negative. If none is
// due it gives nil, and how long to wait before asking again. The instances that are due before
// that task join their lines.
func (w *waiting) first(now instant) (*ReschedulingRunnable, time.Duration) {
	r, wait := firstOf(&w.steady, now.steady)
	other, otherWait := firstOf(&w.wall, now.wall)
	for other != nil && other.place == inWallAsInstance {
		w.joinLine(other)
		other, otherWait = firstOf(&w.wall, now.wall)
	}
	if otherWait < wait || otherWait == wait && other != nil && other.entry.Order < r.entry.Order {
		return other, otherWait
	}
	return r, wait
}

func firstOf(q *taskQueue, now plan.Time) (*ReschedulingRunnable, time.Duration) {
	if q.Len() == 0 {
		return nil, longestWait
	}
	e, at := q.First(uint64(now))
	wait := min(plan.Time(at).Sub(now), longestWait)
	if e == nil {
		return nil, wait
	}
	return e.Value, wait
}

// appendTo lists all but those that are in a line.
func (w *waiting) appendTo(tasks []*ReschedulingRunnable) []*ReschedulingRunnable {
	tasks = slices.AppendSeq(tasks, w.steady.All())
	tasks = slices.AppendSeq(tasks, w.wall.All())
	return slices.AppendSeq(tasks, maps.Keys(w.held))
}
