package ctl

import (
	"cmp"
	"context"
	"flag"
	"slices"
	"strings"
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
		tasks = slices.DeleteFunc(tasks, func(t task) bool {
			wanted := *failing && (t.has("failing") || t.has("dropping")) || *overdue && t.has("overdue") || *paused && t.state() == "paused"
			return filtered && !wanted
		})
		if err := cmp.Or(s.printList(tasks), unhealthy(all.Unhealthy)); err != nil || !filtered || len(tasks) == 0 {
			return err
		}
		return errReported
	}
}

func (s *session) printList(tasks []task) error {
	if s.json {
		return printJSON(s.Stdout, append([]task{}, tasks...))
	}
	if len(tasks) == 0 {
		return nil
	}
	rows := [][]string{{"TASK", "STATE", "PROBLEM", "LAST RUN", "NEXT RUN", "SCHEDULE"}}
	for _, t := range tasks {
		state, schedule := t.state(), t.Schedule.String()
		if len(t.Running) > 0 {
			if d, ok := t.Running[0].Start.until(t.Now); ok && state == "running" {
				state += " for " + span(d)
			}
		}
		if t.Declared.Kind != "" {
			schedule += ", rescheduled"
		}
		rows = append(rows, []string{t.Name, state, t.problems(), t.Last.ended(t.Now), t.Next.relative(t.Now), schedule})
	}
	return printTable(s.Stdout, rows)
}

func (t task) has(problem string) bool { return slices.Contains(t.Problems, problem) }

// state looks past a Cancel on the replica that answers, since the others go on.
func (t task) state() string {
	if t.State == "cancelled" {
		return cmp.Or(t.SharedState, t.State)
	}
	return t.State
}

func (t task) problems() string {
	return strings.Replace(strings.Join(t.Problems, ", "), "overdue", "overdue by "+span(t.OverdueMS.duration()), 1)
}
