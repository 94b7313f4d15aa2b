package cluster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/roster"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A task is this replica's part in a name: a declared task, or a method of instances.
type task struct {
	// entry is the row with the empty key.
	entry
	s       *Scheduler
	session *session
	name    string
	// method is nil for a declared task.
	method *method
	// foreign is set if this replica lacks the code. It can then only pass the rows on.
	foreign bool
	// standby is set if this process only reads and controls what is stored.
	standby  bool
	enrolled chan struct{} // closed once it is declared in the store, or has ended
	done     chan struct{}
	// takenOver lists the former names whose own rows it has seen to. Only takeOver uses it.
	takenOver []string

	// The rest is guarded by the scheduler's lock.
	definition *stored.Definition
	since      stored.Stamp // when that schedule was first declared
	// elders, freeShards and errands are what the newest copy of the row had.
	elders     roster.Elders
	freeShards int
	errands    errands
	// takeovers are those that it remembered.
	takeovers []stored.Takeover
	// shardsRun has the shards that this replica has run of the occurrence that was split at splitAt.
	shardsRun map[int32]bool
	splitAt   plan.Time
	// claims counts its runs. Of those, working hold a worker, and taking have yet to find their turns.
	claims, working, taking int

	// ticket is a declared task's while a limit holds it back, and waitsFor what its row says of that.
	ticket   ticket
	waitsFor string

	cancelled, disabled, finished bool
	// stopping is nil until a run asks for it, and is closed once the task is withdrawn.
	stopping chan struct{}
	// watched is set if it may end on another replica, and someone waits for Done.
	watched bool
	// queued is set while it waits to be declared, and rewound if the clock was set back since.
	queued, rewound bool
	// complainedOf has the keys whose trouble has been reported since complainedAt.
	complainedOf []string
	complainedAt time.Time
}

func (s *Scheduler) newTask(d *stored.Definition) *task {
	t := &task{s: s, name: d.Name, standby: d.Standby, definition: d, enrolled: make(chan struct{}), done: make(chan struct{})}
	t.entry = entry{task: t, id: store.ID{Name: d.Name}, rows: s.link, seen: link.Copy{At: time.Now()}}
	if d.Instances != nil {
		t.method = &method{shared: &plan.Method{}}
		t.initLines()
	}
	t.ticket.Work.task = t
	if t.method != nil || t.standby {
		close(t.enrolled) // It has no schedule to declare.
	}
	return t
}

// foreignTask stands for a name that this replica has no code for.
func (n *session) foreignTask(id store.ID, hooks *scheduling.Hooks) *task {
	d := &stored.Definition{Task: scheduling.Task{Name: id.Name, Hooks: hooks}}
	if id.Key != "" {
		d.Instances = &instance.Method{}
	}
	t := n.s.newTask(d)
	t.session, t.foreign, t.cancelled = n, true, true
	return t
}

func (t *task) defined() *stored.Definition {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return t.definition
}

// live reports that this replica may begin its runs.
func (t *task) live() bool {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return t.liveLocked()
}

func (t *task) liveLocked() bool { return !t.cancelled && !t.finished && !t.s.stopped }

// addWorking counts workers that its runs take, or give back if n is negative. The lock is held.
func (t *task) addWorking(n int) {
	t.working += n
	t.s.working += n
	if t.method != nil {
		t.s.instancesWorking += n
	}
	if n < 0 {
		t.session.poller.roomMade()
	}
}

// declaredSince gives when the task's schedule was first declared, which may be now.
func (t *task) declaredSince(now plan.Time) stored.Stamp {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	t.since = cmp.Or(t.since, stored.StampOf(now))
	return t.since
}

// isOver reports a row that has ended, and not by another replica's schedule or an operator's,
// which may yet be undone.
func (e *edit) isOver() bool {
	return e.task.method == nil && e.Ended() && e.state.Override == nil && e.state.Declared().Equal(e.definition.Declaration)
}

// observe follows a newer copy of the task's own row, whose state the edit has. The lock is held.
func (t *task) observe(e *edit) {
	t.takeovers = e.state.Takeovers
	if t.method != nil {
		shared := e.state.Method
		t.method.shared = &shared
		return
	}
	t.observeWait(e)
	view, live := t.session.view(), t.liveLocked()
	t.elders, t.freeShards, t.errands = view.EldersAmong(e.state.Variants), e.shardsToTake(t.shardsRunOf(e)), e.errands()
	switch {
	case !live || t.standby:
	case e.isOver() && e.definition == t.definition:
		t.finished = true
		t.withdraw()
	case e.forwarded():
		if len(e.candidates(view, false)) == 0 {
			t.session.enlist(t)
		}
	case drain.Closed(t.enrolled) && (!e.state.Exists() || stranded(t.seen.Row, view)):
		t.session.enlist(t)
	}
}

// withdraw follows a cancel or the end of the schedule. The lock is held.
func (t *task) withdraw() {
	delete(t.s.tasks, t.name)
	t.stopWaiting()
	if t.method != nil {
		t.s.methods = slices.DeleteFunc(t.s.methods, func(other *task) bool { return other == t })
	}
	closeOnce(t.enrolled)
	if t.stopping != nil {
		closeOnce(t.stopping)
	}
}

// closeIfOver closes Done before it tells of the end, so that an observer may wait for Done.
func (t *task) closeIfOver() {
	s := t.s
	s.mu.Lock()
	over := (t.cancelled || t.finished) && t.claims == 0 && !drain.Closed(t.done)
	if over {
		close(t.done)
	}
	finished := over && t.finished
	s.endIfIdle()
	s.mu.Unlock()
	if finished {
		t.tell(scheduling.Event{Kind: scheduling.EventFinished})
	}
}

func closeOnce(c chan struct{}) {
	if !drain.Closed(c) {
		close(c)
	}
}

// Cancel withdraws this replica. What is stored stays for the others, and instances can still be put.
func (t *task) Cancel() bool { return t.withdrawAs(false) }

// Disable is Cancel for a task whose schedule was set to "-". Once every replica has done so,
// what passes is not owed to the task when it is scheduled again.
func (t *task) Disable() { t.withdrawAs(true) }

func (t *task) withdrawAs(disabled bool) (stoppedRun bool) {
	s := t.s
	s.mu.Lock()
	if t.cancelled || t.finished {
		s.mu.Unlock()
		return false
	}
	stoppedRun = true
	if t.claims > 0 && t.definition.Declaration.Schedule.Kind == trigger.KindOneTime {
		for r := range s.runs {
			stoppedRun = stoppedRun && (r.task != t || r.recorded)
		}
	}
	t.cancelled, t.disabled = true, disabled
	if t.method == nil && !t.standby && !s.stopped {
		t.session.enlist(t)
		if disabled {
			t.session.disabling[t] = struct{}{}
		}
	}
	t.withdraw()
	s.mu.Unlock()
	t.closeIfOver()
	t.tell(scheduling.Event{Kind: scheduling.EventCancelled})
	return stoppedRun
}

// Done is closed once no run is in flight on this replica and none will start.
func (t *task) Done() <-chan struct{} {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if t.method == nil && !t.watched && t.s.tasks[t.name] == t && mayEnd(&t.definition.Declaration.Schedule) {
		t.watched = true
		t.session.watched = append(t.session.watched, t)
	}
	return t.done
}

// mayEnd reports a schedule whose last run may be made by another replica.
func mayEnd(s *stored.Schedule) bool {
	return s.Kind == trigger.KindOneTime || s.Kind == trigger.KindCustom || s.EndAt != "" || s.Dialect != "" || s.Calendar != "" ||
		s.Kind == trigger.KindCron && len(strings.Fields(s.Expression)) > 6 // The seventh field is the year.
}
