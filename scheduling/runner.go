package scheduling

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// A runner is what runnables share: a pool's tasks have one, and a lone runnable has its own.
// Its lock guards their state too, so that a firing takes one lock, once. No task, hook,
// custom trigger or calendar is called under it.
type runner struct {
	dispatcher  dispatcher
	historySize int
	hooks       Hooks
	seed        uint64
	// recent lets tasks with the same policy and hooks share their settings.
	recent atomic.Pointer[settings]
	// ofTasks is the owner of all its runnables but instances.
	ofTasks owner
	drafts  sync.Pool

	mu          sync.Mutex
	clock       clock
	running     []*claim                              // oldest first
	chained     map[string]*ReschedulingRunnable      // the live tasks that are in a chain, by name
	moving      map[*ReschedulingRunnable]struct{}    // the followers that have yet to hear their new first tasks
	putOff      map[*ReschedulingRunnable][]command   // the controls that wait for a trigger to answer
	checkpoints map[*ReschedulingRunnable]checkpoints // of the few tasks that have any
	runnables   uint64                                // counts the runnables, to number them
	claims      int64                                 // counts the claims, to number them
	step        plan.Step                             // for every step made under the lock, so that none allocates
}

// A dispatcher sees that runnables are run when they are due. It is called under the lock.
type dispatcher interface {
	// requeue follows a change in when r is due, or whether it is.
	requeue(r *ReschedulingRunnable)
	// attend sees to whatever is due, since the caller is about to let go of the lock.
	attend(now instant)
	// followClock passes a step of the wall clock on to every live runnable.
	followClock(step time.Duration)
}

func (n *runner) init(c config, d dispatcher) {
	n.dispatcher, n.historySize, n.hooks, n.clock = d, c.history, c.hooks, newClock(c.wall)
	n.moving = map[*ReschedulingRunnable]struct{}{}
	n.chained, n.putOff = map[string]*ReschedulingRunnable{}, map[*ReschedulingRunnable][]command{}
	n.checkpoints = map[*ReschedulingRunnable]checkpoints{}
	n.seed = rand.Uint64()
	n.ofTasks.runner = n
	n.drafts.New = func() any { return &draft{} }
	n.recent.Store(&settings{hooks: &n.hooks})
}

// now reads the clocks, and follows a step. The lock is held.
func (n *runner) now() instant {
	now, ok := n.clock.extrapolate()
	if ok {
		return now
	}
	now = n.clock.read()
	if step := n.clock.observe(now); step != 0 {
		n.dispatcher.followClock(step)
		n.dispatcher.attend(now)
	}
	return now
}

// unlocked lets go of the lock to call the user's code, and brings now up to date after it.
func (n *runner) unlocked(now *instant, f func()) {
	n.dispatcher.attend(*now)
	n.mu.Unlock()
	defer func() {
		n.mu.Lock()
		*now = n.now()
	}()
	f()
}

// report tells the hooks of an event. The lock is not held, so the caller passes the settings.
func (n *runner) report(name string, s *settings, e Event) {
	if s.hooks.hears(e.Kind, e.Reason) {
		e.Task, e.Time = name, n.clock.read().wall.In(time.Local)
		s.hooks.report(s.parent, e)
	}
}
