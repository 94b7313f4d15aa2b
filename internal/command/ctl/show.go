package ctl

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"strings"
)

func setupShow(*flag.FlagSet) action {
	return func(ctx context.Context, s *session, patterns []string) error {
		names, err := s.find(ctx, patterns)
		if err != nil {
			return err
		}
		var t task
		for i, name := range names {
			if t, err = s.task(ctx, name); err != nil {
				return err
			}
			if s.json {
				err = printJSON(s.Stdout, t)
			} else {
				if i > 0 {
					fmt.Fprintln(s.Stdout)
				}
				s.printTask(t)
			}
			if err != nil {
				return err
			}
		}
		return unhealthy(t.Unhealthy)
	}
}

func (s *session) printTask(t task) {
	fact := func(label, text string) {
		if text != "" {
			fmt.Fprintf(s.Stdout, "%-14s%s\n", label+":", indented(text))
		}
	}
	fact("Task", printable(t.Name))
	fact("State", t.state())
	if t.State == "cancelled" && t.SharedState != "" {
		fact("Cancelled", "on this replica only")
	}
	fact("Problem", t.problems())
	fact("Stale since", t.StaleSince.clockAndRelative(t.Now))
	fact("Paused", phrase(t.PausedAt.clockAndRelative(t.Now), t.PauseReason))
	for _, run := range t.Running {
		fact("Running", phrase(labelled("since", run.Start.clockAndRelative(t.Now)), run.attempt()))
	}
	fact("Running", labelled("could not be read:", t.RunningError))
	if p := t.Shards; p.Total > 0 {
		fact("Shards", fmt.Sprintf("%d of %d succeeded, %d failed, for %s", p.Succeeded, p.Total, p.Failed, p.Scheduled.clock()))
	}
	fact("Backfill", t.Backfill.String())
	fact("Schedule", t.Schedule.String())
	switch t.Schedule.Kind {
	case "cron":
		fact("Cron", t.Schedule.Value)
	case "rrule":
		fact("Rule", strings.ReplaceAll(t.Schedule.Value, "\n", " "))
	}
	fact("Rescheduled", labelled("the code says:", t.Declared.String()))
	fact("Scheduler", t.Scheduler)
	fact("Next run", t.Next.clockAndRelative(t.Now))
	fact("Last run", phrase(t.Last.Outcome, t.Last.Start.clockAndRelative(t.Now), t.Last.attempt()))
	if t.State == "orphaned" {
		fact("What to do", "give its new name the tag key formerly, or use springtime ctl forget")
		return
	}
	fact("To retry", t.Failed.clockAndRelative(t.Now))
	fact("Last success", cmp.Or(t.LastSuccess.clockAndRelative(t.Now), "none yet"))
	fact("Counts", fmt.Sprintf("%d run, %d failed, %d dropped", t.Runs, t.Failures, t.Dropped))
	fact("Error", t.Last.Error)
	fact("Stack", t.Last.Stack)
}
