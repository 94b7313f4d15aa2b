package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A task is this replica's part in a stored task.
type task struct {
	s        *Scheduler
	session  *session
	name     string
	enrolled chan struct{} // closed once it is declared in the store, or has ended
	done     chan struct{}
	// requests keeps changes to the row apart, so a trigger is never asked concurrently.
	requests combiner[*request]
	// running is the row as it was last written, if that had a claim. Only requests use it.
	running struct {
		version int64
		row     *parsedRow
	}

	// The rest is guarded by the scheduler's lock.
	definition *stored.Definition
	since      stored.Stamp // when that schedule was first declared
	seen       copyOfRow    // the newest copy
	// elders are up to two replicas that declared it in that copy, and joined before this one.
	elders [2]int64

	// freeShards and outgoing are the work that the copy had for whoever comes next, and
	// deciding counts the claims that are on their way to the store.
	freeShards, deciding int
	outgoing             *outgoing
	// watchUntil is when watchForShards ends, or zero if it has.
	watchUntil time.Time

	cancelled, disabled, finished bool
	// watched is set if it may end on another replica, and someone waits for Done.
	watched bool
	// queued is set while it waits to be declared, and rewound if the clock was set back since.
	queued, rewound bool
	// blockedSince is when its row was first found due and could not be claimed.
	blockedSince, complainedAt time.Time
}

func (s *Scheduler) newTask(d *stored.Definition) *task {
	return &task{s: s, name: d.Name, definition: d, enrolled: make(chan struct{}), done: make(chan struct{}), seen: copyOfRow{at: time.Now()}}
}

func (t *task) lastSeen() (copyOfRow, *stored.Definition) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return t.seen, t.definition
}

func (t *task) defined() *stored.Definition {
	_, d := t.lastSeen()
	return d
}

func (t *task) live() bool {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return !t.cancelled && !t.finished
}

func (t *task) wasStored() bool {
	row, _ := t.lastSeen()
	return row.Version != 0
}

// declaredSince gives when the task's schedule was first declared, which may be now.
func (t *task) declaredSince(now plan.Time) stored.Stamp {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	t.since = cmp.Or(t.since, stored.StampOf(now))
	return t.since
}

// takeChores tells what the next declaration must do besides.
func (t *task) takeChores() (starting, rewound bool) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	rewound, t.rewound, t.queued = t.rewound, false, false
	return !drain.Closed(t.enrolled), rewound
}

func (t *task) markEnrolled() {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	closeOnce(t.enrolled)
	t.session.poller.reconsider(t.name)
	if due := t.seen.Due; !due.IsZero() && !t.cancelled {
		t.session.poller.pollIn(t.s.client.clock.until(due))
	}
}

// retracting reports that the task was cancelled and has no successor here, and whether that
// was because it is disabled.
func (t *task) retracting() (gone, disabled bool) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return t.cancelled && t.s.tasks[t.name] == nil, t.disabled
}

// isOver reports a row that has ended, and not by another replica's schedule or an operator's,
// which may yet be undone.
func (st *state) isOver(d *stored.Definition) bool {
	return st.plan.Ended() && st.override == nil && st.declared().Is(d.Schedule)
}

// observe takes in a copy of the row, and its state. The task ends if the row is over.
func (t *task) observe(row copyOfRow, st *state) {
	members := t.session.members()
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	live := !t.cancelled && !t.finished
	switch {
	case row.order < t.seen.order:
	case row.Version == 0:
		if live && drain.Closed(t.enrolled) {
			t.session.enlist(t)
		}
	default:
		t.see(row)
		t.elders, t.freeShards, t.outgoing = members.eldersIn(st), st.freeShards(members, t.s.client.clock.now()), st.outgoing()
		if live && row.annex != "" && !hasAnnex(row.Row) {
			t.session.enlist(t) // the first release has rewritten it, and with it when it is due
		}
		if live && st.isOver(t.definition) {
			t.finished = true
			t.withdraw()
		}
	}
}

// see keeps a newer copy of the row. The lock is held.
func (t *task) see(row copyOfRow) {
	if row.Version != t.seen.Version {
		t.blockedSince = time.Time{}
	} else if !row.annexRead {
		row.annex, row.annexRead = t.seen.annex, t.seen.annexRead
	}
	t.seen = row
	if upcoming := t.session.poller.upcoming; upcoming != nil {
		upcoming[t] = struct{}{}
	}
}

// withdraw follows a cancel or the end of the schedule. The lock is held.
func (t *task) withdraw() {
	delete(t.s.tasks, t.name)
	closeOnce(t.enrolled)
}

// claimed reports that the task has a claim on this replica. The lock is held.
func (t *task) claimed() bool {
	return slices.ContainsFunc(t.s.claims[t.name], func(c *claim) bool { return c.task == t })
}

// closeIfOver closes Done before it tells of the end, so that an observer may wait for Done.
func (t *task) closeIfOver() {
	t.s.mu.Lock()
	over := (t.cancelled || t.finished) && !t.claimed() && !drain.Closed(t.done)
	if over {
		close(t.done)
		t.s.endIfIdle()
	}
	finished := over && t.finished
	t.s.mu.Unlock()
	if finished {
		t.tell(scheduling.Event{Kind: scheduling.EventFinished})
	}
}

func closeOnce(c chan struct{}) {
	if !drain.Closed(c) {
		close(c)
	}
}

// Cancel withdraws this replica. The stored schedule stays for the others.
func (t *task) Cancel() bool { return t.cancel(false) }

// Disable is Cancel for a task whose schedule was set to "-". Once every replica has done so,
// what passes is not owed to the task when it is scheduled again.
func (t *task) Disable() { t.cancel(true) }

func (t *task) cancel(disabled bool) bool {
	s := t.s
	s.mu.Lock()
	if t.cancelled || t.finished {
		s.mu.Unlock()
		return false
	}
	lastRunBegun := t.definition.Schedule.Plain().Kind == string(trigger.KindOneTime) &&
		slices.ContainsFunc(s.claims[t.name], func(c *claim) bool { return c.task == t && !c.stored })
	t.cancelled, t.disabled = true, disabled
	if disabled {
		t.session.disabling[t] = struct{}{}
	}
	if !s.stopped {
		t.session.enlist(t)
	}
	t.withdraw()
	s.mu.Unlock()
	t.closeIfOver()
	t.tell(scheduling.Event{Kind: scheduling.EventCancelled})
	return !lastRunBegun
}

// Done is closed once no run is in flight on this replica and none will start.
func (t *task) Done() <-chan struct{} {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	// Only these go on for ever. Any other may end on another replica.
	endless := []trigger.Kind{trigger.KindCron, trigger.KindFixedRate, trigger.KindFixedDelay, trigger.KindAfterTask}
	if !slices.Contains(endless, trigger.Kind(t.definition.Schedule.Plain().Kind)) && !t.watched && t.s.tasks[t.name] == t {
		t.watched = true
		t.session.watched = append(t.session.watched, t)
	}
	return t.done
}
