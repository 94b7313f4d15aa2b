package ctl

import (
	"cmp"
	"context"
	"flag"
	"slices"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/scheduling"
)

func setupList(flags *flag.FlagSet) action {
	failing := flags.Bool("failing", false, "only tasks whose last attempt failed or that are dropping occurrences; exit with 1 if there is one")
	overdue := flags.Bool("overdue", false, "only tasks that are overdue; exit with 1 if there is one")
	paused := flags.Bool("paused", false, "only tasks that are paused; exit with 1 if there is one")
	return func(ctx context.Context, s *session, patterns []string) error {
		all, err := s.tasks(ctx)
		tasks := all.Tasks
		if err == nil && len(patterns) > 0 {
			tasks, err = match(tasks, patterns)
		}
		if err != nil {
			return err
		}
		filtered := *failing || *overdue || *paused
		tasks = slices.DeleteFunc(tasks, func(t api.Task) bool {
			wanted := *failing && (t.Has(api.Failing) || t.Has(api.Dropping)) || *overdue && t.Has(api.Overdue) || *paused && t.LiveState() == scheduling.StatePaused
			return filtered && !wanted
		})
		if err := cmp.Or(s.printList(tasks, all.Now), unhealthy(all.Unhealthy)); err != nil || !filtered || len(tasks) == 0 {
			return err
		}
		return errReported
	}
}

func (s *session) printList(tasks []api.Task, now api.Time) error {
	if s.json {
		return printJSON(s.Stdout, append([]api.Task{}, tasks...))
	}
	if len(tasks) == 0 {
		return nil
	}
	rows := [][]string{{"TASK", "STATE", "PROBLEM", "LAST RUN", "NEXT RUN", "SCHEDULE"}}
	for _, t := range tasks {
		state := string(t.LiveState())
		if t.LiveState() == scheduling.StateRunning && !t.RunningSince.IsZero() {
			state += " for " + api.Rough(now.Sub(t.RunningSince.Time))
		}
		schedule := phrase(t.Schedule.String(), when(t.Declared.Kind != "", "rescheduled"))
		rows = append(rows, []string{t.Name, state, problemWords(t), ended(t.Last, now), relative(t.Next, now), schedule})
	}
	return printTable(s.Stdout, rows)
}

func problemWords(t api.Task) string {
	var parts []string
	for _, problem := range t.Problems {
		parts = append(parts, string(problem)+when(problem == api.Overdue && t.OverdueMS > 0, " by "+t.OverdueMS.String()))
	}
	return phrase(parts...)
}
