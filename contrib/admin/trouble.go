package admin

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// troubleOf says what a task's problems are and, where it can tell, why. It has no private text.
func troubleOf(task *registrar.ScheduledTask, problems []api.Problem, now time.Time) string {
	var sentences []string
	slow := outlastsPeriod(task)
	for _, problem := range problems {
		switch problem {
		case api.Overdue:
			sentences = append(sentences, overdueWords(task, now))
			if !slices.Contains(problems, api.Dropping) {
				sentences = append(sentences, slow)
			}
		case api.Failing:
			sentences = append(sentences, failingWords(&task.Status, now))
		case api.Dropping:
			sentences = append(sentences, slow, droppingWords(task, slow != ""))
		case api.Stale:
			sentences = append(sentences, fmt.Sprintf("Its store was last read %s ago.", age(task.Status.StaleSince, now)))
		}
	}
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

// age is at least a second, so that a sentence does not flicker through milliseconds.
func age(t, now time.Time) string { return api.Rough(max(now.Sub(t), time.Second)) }

func overdueWords(task *registrar.ScheduledTask, now time.Time) string {
	s := &task.Status
	overdue := api.Rough(s.Overdue)
	switch {
	case s.State == api.Orphaned:
		return fmt.Sprintf("It has been due for %s, and %s.", overdue, orphanWords)
	case s.State == scheduling.StatePaused:
		return fmt.Sprintf("A run has gone on for %s, and the pause does not stop it.", age(s.RunningSince, now))
	case s.Limited.Waiting > 0:
		return fmt.Sprintf("It is overdue by %s, and waits for the limit %s.", overdue, s.Limited.Limit)
	case s.State == scheduling.StateSnoozed:
		return fmt.Sprintf("It is overdue by %s, and has snoozed %s.", overdue, counted(s.Snoozes, false, "time", "times"))
	case task.Instances != nil:
		return fmt.Sprintf("An instance has had no success for %s since it came due.", overdue)
	case !s.RunningSince.IsZero():
		return fmt.Sprintf("It is overdue by %s, and a run has gone on for %s.", overdue, age(s.RunningSince, now))
	}
	return fmt.Sprintf("It is overdue by %s.", overdue)
}

func failingWords(s *scheduling.Status, now time.Time) string {
	if s.Last.Outcome == scheduling.OutcomeSucceeded {
		return "A shard of its last occurrence did not succeed."
	}
	how := strings.NewReplacer("timedOut", "timed out", "interrupted", "was interrupted").Replace(string(s.Last.Outcome))
	return fmt.Sprintf("Its last attempt %s %s ago.", how, age(lastEnd(s), now))
}

func droppingWords(task *registrar.ScheduledTask, explained bool) string {
	total := fmt.Sprintf("It has dropped %s in all.", counted(int(task.Status.Dropped), false, "occurrence", "occurrences"))
	switch {
	case explained:
		return total
	case task.MaxLateness > 0:
		return fmt.Sprintf("Its latest occurrence never ran, and it may start at most %s late. %s", api.Rough(task.MaxLateness), total)
	}
	return "Its latest occurrence never ran. " + total
}

// outlastsPeriod explains a last run that was still going on when the next was due, or gives nothing.
func outlastsPeriod(task *registrar.ScheduledTask) string {
	last := task.Status.Last
	if last.Outcome == "" || last.Manual || last.Backfill || task.AllowOverlap || !hasGrid(task.Status.Schedule) {
		return ""
	}
	t, err := remake(task, task.Status.Schedule)
	if err != nil {
		return ""
	}
	for next := range occurrences(t, last.Scheduled, last.Scheduled) {
		if period := next.Sub(last.Scheduled); last.Duration > period {
			return fmt.Sprintf("Its last run took %s, but the next was due after %s.", api.Rough(last.Duration), api.Rough(period))
		}
		break
	}
	return ""
}
