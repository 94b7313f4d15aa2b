package admin

import (
	"cmp"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	// leastOverdue keeps the page calm about a frequent task whose run is a little slow.
	leastOverdue = 5 * time.Second
	// clockSlack allows for the difference between this clock and a store's.
	clockSlack = time.Second
)

// problemsOf lists a task's problems, the worst first.
func problemsOf(task *registrar.ScheduledTask, now time.Time) (problems []api.Problem) {
	if takesNoPart(task) {
		return nil
	}
	task = seenThroughPause(task, now)
	s := &task.Status
	// Nothing will run an orphan, so there is no point in waiting for the limit.
	abandoned := s.State == api.Orphaned && s.Overdue >= leastOverdue
	if abandoned || s.Overdue > task.OverdueLimit() || task.OverdueAfter == 0 && fallenBehind(task, now) {
		problems = append(problems, api.Overdue)
	}
	if failing(s) {
		problems = append(problems, api.Failing)
	} else if dropping(task, now) {
		problems = append(problems, api.Dropping)
	}
	if !s.StaleSince.IsZero() {
		problems = append(problems, api.Stale)
	}
	return problems
}

// takesNoPart reports a task that someone has switched off, so that how it last did is no longer a problem.
func takesNoPart(task *registrar.ScheduledTask) bool {
	state := controlledState(*task)
	return state == scheduling.StateCancelled || state == scheduling.StateDisabled
}

// seenThroughPause counts a paused task as overdue since its run in flight began. A pause leaves nothing
// owed, but it does not free a run that is stuck.
func seenThroughPause(task *registrar.ScheduledTask, now time.Time) *registrar.ScheduledTask {
	if task.Status.State != scheduling.StatePaused || task.Status.RunningSince.IsZero() {
		return task
	}
	seen := *task
	seen.Status.Overdue = now.Sub(task.Status.RunningSince)
	return &seen
}

func hasGrid(d trigger.Description) bool {
	return d.Kind == trigger.KindCron || d.Kind == trigger.KindFixedRate
}

func failing(s *scheduling.Status) bool {
	if s.Last.Outcome == scheduling.OutcomeSucceeded {
		return lostAShard(s)
	}
	return s.Last.Outcome != "" && s.Last.Outcome != scheduling.OutcomeDropped && s.Last.Outcome != scheduling.OutcomeSnoozed
}

// lostAShard reports an occurrence that is over and has not succeeded, although its last shard did.
func lostAShard(s *scheduling.Status) bool {
	const slack = 500 * time.Millisecond // Overdue was worked out a moment ago.
	over := s.Last.Shards > 0 && !s.Last.Manual && !s.Last.Backfill && s.Shards.Total == 0
	return over && s.Overdue > 0 && time.Now().Add(-s.Overdue).Before(s.Last.Scheduled.Add(slack))
}

// fallenBehind reports that an occurrence is still running, or waiting, when the next has come
// due. That shows a stuck minutely task long before the default limit of an hour does.
func fallenBehind(task *registrar.ScheduledTask, now time.Time) bool {
	s := &task.Status
	if s.Overdue < leastOverdue+task.Jitter || task.AllowOverlap {
		return false
	}
	// What came due before the last attempt ended has failed or been dropped, so it is the
	// occurrence after that which waits.
	since, due := now.Add(-s.Overdue), 1
	if ended := lastEnd(s); ended.After(since) {
		since, due = ended, 2
	}
	d := s.Schedule
	if !hasGrid(d) {
		return false
	}
	t, err := remake(task, d)
	if err != nil {
		return false
	}
	for at := range occurrences(t, since, since) {
		due--
		if due == 0 {
			return at.Add(task.Jitter).Before(now)
		}
	}
	return false
}

// dropping reports that the schedule has moved past an occurrence that never ran, and
// that nothing has succeeded since.
func dropping(task *registrar.ScheduledTask, now time.Time) bool {
	s := &task.Status
	if s.Dropped == 0 || s.Overdue == 0 || s.State == scheduling.StatePaused {
		return false
	}
	due := now.Add(-s.Overdue)
	if s.Active > 0 {
		return s.Schedule.Misfire == trigger.MisfireSkip && !task.AllowOverlap && lastEnd(s).After(due)
	}
	return s.Next.After(due.Add(task.Jitter + clockSlack))
}

func lastEnd(s *scheduling.Status) time.Time { return s.Last.Start.Add(s.Last.Duration) }

type troubledTask struct {
	*registrar.ScheduledTask
	problems []api.Problem
}

// rank puts the worst first, and a task that is at rest after all that are live.
func (t troubledTask) rank() int {
	order := []api.Problem{api.Overdue, api.Failing, api.Dropping, api.Stale}
	rank, state := slices.Index(order, t.problems[0]), controlledState(*t.ScheduledTask)
	switch {
	case t.problems[0] == api.Stale:
		return 2 * len(order)
	case t.Status.Active == 0 && (state == scheduling.StatePaused || state == scheduling.StateFinished):
		return rank + len(order)
	}
	return rank
}

func (h *handler) attentionOf(troubled []troubledTask, store runReader, now time.Time) api.Attention {
	if len(troubled) == 0 {
		return api.Attention{}
	}
	a := api.Attention{Total: len(troubled), Counts: map[api.Problem]int{}, Tasks: []api.Task{}}
	for _, task := range troubled {
		for _, p := range task.problems {
			a.Counts[p]++
		}
	}
	slices.SortStableFunc(troubled, func(x, y troubledTask) int {
		return cmp.Or(cmp.Compare(x.rank(), y.rank()), cmp.Compare(y.Status.Overdue, x.Status.Overdue))
	})
	for _, task := range troubled[:min(len(troubled), maxErrors)] {
		if task.problems[0] != api.Stale {
			row := h.rowOf(*task.ScheduledTask, now)
			store.addRunning(&row.Status, *task.ScheduledTask, false)
			a.Tasks = append(a.Tasks, row)
		}
	}
	return a
}
