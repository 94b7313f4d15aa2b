package admin

import (
	"cmp"
	"slices"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A problem is a reason to look at a task.
type problem string

const (
	problemOverdue  problem = "overdue"
	problemFailing  problem = "failing"
	problemDropping problem = "dropping"
	problemStale    problem = "stale"
)

const (
	// leastOverdue keeps the page calm about a frequent task whose run is a little slow.
	leastOverdue = 5 * time.Second
	// clockSlack allows for the difference between this clock and a store's.
	clockSlack = time.Second
)

// problemsOf lists a task's problems, the worst first.
func problemsOf(task *registrar.ScheduledTask, now time.Time) (problems []problem) {
	s := &task.Status
	// Nothing will run an orphan, so there is no point in waiting for the limit.
	abandoned := s.State == stateOrphaned && s.Overdue >= leastOverdue
	if abandoned || s.Overdue > task.OverdueLimit() || task.OverdueAfter == 0 && fallenBehind(task, now) {
		problems = append(problems, problemOverdue)
	}
	if failing(s) {
		problems = append(problems, problemFailing)
	} else if dropping(task, now) {
		problems = append(problems, problemDropping)
	}
	if !s.StaleSince.IsZero() {
		problems = append(problems, problemStale)
	}
	return problems
}

func failing(s *scheduling.Status) bool {
	if s.Last.Outcome == scheduling.OutcomeSucceeded {
		return lostAShard(s)
	}
	return s.Last.Outcome != "" && s.Last.Outcome != scheduling.OutcomeDropped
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
	if d.Kind != trigger.KindCron && d.Kind != trigger.KindFixedRate {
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
	if s.Dropped == 0 || s.Overdue == 0 {
		return false
	}
	due := now.Add(-s.Overdue)
	if s.Active > 0 {
		return s.Schedule.Misfire == trigger.MisfireSkip && !task.AllowOverlap && lastEnd(s).After(due)
	}
	return s.Next.After(due.Add(task.Jitter + clockSlack))
}

func lastEnd(s *scheduling.Status) time.Time { return s.Last.Start.Add(s.Last.Duration) }

// attentionJSON tells of the tasks that have a problem.
type attentionJSON struct {
	Total  int             `json:"total"`
	Counts map[problem]int `json:"counts"`
	// Tasks are the worst few. One that is only stale is left out: the store is what is wrong.
	Tasks []taskJSON `json:"tasks"`
}

type troubledTask struct {
	*registrar.ScheduledTask
	problems []problem
}

func (h *handler) attentionOf(troubled []troubledTask, store runReader, now time.Time) attentionJSON {
	if len(troubled) == 0 {
		return attentionJSON{}
	}
	a := attentionJSON{Total: len(troubled), Counts: map[problem]int{}, Tasks: []taskJSON{}}
	for _, task := range troubled {
		for _, p := range task.problems {
			a.Counts[p]++
		}
	}
	order := []problem{problemOverdue, problemFailing, problemDropping, problemStale}
	slices.SortStableFunc(troubled, func(x, y troubledTask) int {
		return cmp.Or(cmp.Compare(slices.Index(order, x.problems[0]), slices.Index(order, y.problems[0])),
			cmp.Compare(y.Status.Overdue, x.Status.Overdue))
	})
	for _, task := range troubled[:min(len(troubled), maxErrors)] {
		if task.problems[0] != problemStale {
			row := h.rowOf(*task.ScheduledTask, now)
			store.addRunning(&row, *task.ScheduledTask)
			a.Tasks = append(a.Tasks, row)
		}
	}
	return a
}
