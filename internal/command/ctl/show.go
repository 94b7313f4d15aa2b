package ctl

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
)

func setupShow(flags *flag.FlagSet) action {
	var of api.Command
	declareKey(flags, &of)
	return func(ctx context.Context, s *session, patterns []string) error {
		names, err := s.find(ctx, patterns)
		if err != nil {
			return err
		}
		var service api.Service
		for i, name := range names {
			if i > 0 && !s.json {
				fmt.Fprintln(s.Stdout)
			}
			if of.Key == nil {
				service, err = s.showTask(ctx, name)
			} else {
				service, err = s.showInstance(ctx, name, *of.Key)
			}
			if err != nil {
				return err
			}
		}
		return unhealthy(service.Unhealthy)
	}
}

// fact prints a line, unless it has nothing to say.
func (s *session) fact(label, text string) {
	if text != "" {
		fmt.Fprintf(s.Stdout, "%-14s%s\n", label+":", indented(text))
	}
}

func (s *session) showTask(ctx context.Context, name string) (api.Service, error) {
	t, err := s.task(ctx, name)
	if err != nil {
		return t.Service, err
	}
	if s.json {
		return t.Service, printJSON(s.Stdout, t)
	}
	s.fact("Task", printable(t.Name))
	s.fact("State", string(t.LiveState()))
	s.fact("Cancelled", when(t.State != t.LiveState(), "on this replica only"))
	s.fact("Problem", problemWords(t.Task))
	s.fact("Why", t.Trouble)
	s.fact("Stale since", clockAndRelative(t.StaleSince, t.Now))
	s.fact("Instances", countWords(t.Counts))
	if p := t.Shards; p.Total > 0 {
		s.fact("Shards", fmt.Sprintf("%d of %d succeeded, %d failed, for %s", p.Succeeded, p.Total, p.Failed, clock(p.Scheduled)))
	}
	s.fact("Limit", t.Policy.Limit)
	s.fact("Grouped by", t.Policy.GroupBy)
	s.fact("Followers", strings.Join(t.Followers, ", "))
	s.fact("Scheduler", t.Scheduler)
	s.fact("Rescheduled", labelled("the code says:", t.Declared.String()))
	s.fact("Backfilled", t.BackfillTimes.Ran.Words)
	s.fact("Backfilling", t.BackfillTimes.Open.Words)
	s.fact("Left", t.BackfillTimes.Left.Words)
	s.printStatus(t.Status, t.Now)
	return t.Service, nil
}

func (s *session) showInstance(ctx context.Context, name, key string) (api.Service, error) {
	in, err := get[api.InstanceDetail](ctx, s.client, "instance", url.Values{"name": {name}, "key": {key}, "orGone": {"true"}})
	if err != nil {
		return in.Service, err
	}
	if s.json {
		return in.Service, printJSON(s.Stdout, in)
	}
	s.fact("Task", printable(name))
	s.fact("Key", printable(in.Key))
	s.fact("State", instanceState(in.Instance))
	s.fact("Group", in.Group)
	s.fact("End", in.End)
	s.fact("Unreadable", in.Error)
	s.fact("Data", in.Data)
	if in.State != api.Gone {
		s.printStatus(in.Status, in.Now)
	}
	if len(in.History) == 0 {
		return in.Service, nil
	}
	fmt.Fprintln(s.Stdout)
	return in.Service, s.printHistory(latestFirst(in.History))
}

// printStatus prints what a task and an instance have in common.
func (s *session) printStatus(t api.Status, now api.Time) {
	s.fact("Paused", phrase(clockAndRelative(t.PausedAt, now), t.PauseReason))
	for _, run := range t.Running {
		s.fact("Running", phrase(labelled("since", clockAndRelative(run.Start, now)), attemptWords(run)))
		s.printReport(run.Report)
	}
	s.fact("Running", labelled("could not be read:", t.RunningError))
	s.fact("Snoozed", when(t.Snoozes > 0, times(t.Snoozes)))
	s.fact("Limited", limitWaitWords(t.Limited))
	s.fact("Requested", when(t.RunRequested, "a manual run is waiting"))
	s.fact("Backfill", backfillWords(t.Backfill))
	s.fact("Schedule", t.Schedule.String())
	s.fact("Cron", when(t.Schedule.Kind == "cron", t.Schedule.Value))
	s.fact("Rule", when(t.Schedule.Kind == "rrule", strings.ReplaceAll(t.Schedule.Value, "\n", " ")))
	s.fact("Next run", clockAndRelative(t.Next, now))
	for _, at := range t.Coming {
		s.fact("Coming", when(!at.Equal(t.Next.Time), clock(at)))
	}
	s.fact("Last run", phrase(string(t.Last.Outcome), clockAndRelative(t.Last.Start, now), attemptWords(t.Last.Run)))
	s.printReport(t.Last.Report)
	if t.State == api.Orphaned {
		s.fact("What to do", "give its new name the tag key formerly, or use springtime ctl forget")
		return
	}
	s.fact("To retry", clockAndRelative(t.Failed, now))
	s.fact("Last success", cmp.Or(clockAndRelative(t.LastSuccess, now), "none yet"))
	s.fact("Counts", fmt.Sprintf("%d run, %d failed, %d dropped", t.Runs, t.Failures, t.Dropped))
	s.fact("Error", t.Last.Error)
	s.fact("Stack", t.Last.Stack)
}

// printReport prints what a run has told of itself, below the line about that run.
func (s *session) printReport(r *api.Report) {
	if r == nil {
		return
	}
	s.fact("  Progress", when(r.Done+r.Total > 0, strconv.FormatInt(r.Done, 10)+when(r.Total > 0, " of "+strconv.FormatInt(r.Total, 10))))
	s.fact("  Checkpoint", r.Checkpoint)
	s.fact("  Log", when(r.EarlierLines > 0, fmt.Sprintf("(%d earlier lines)", r.EarlierLines)))
	for _, line := range r.Lines {
		s.fact("  Log", line.Time.Local().Format(time.TimeOnly)+" "+line.Level+" "+line.Text)
	}
}

func countWords(c *api.Counts) string {
	if c == nil {
		return ""
	}
	words := func(n int, state string) string { return strconv.Itoa(n) + when(n >= c.Most, " or more") + " " + state }
	return phrase(words(c.Due, "due"), words(c.Running, "running"), words(c.Waiting, "waiting"), words(c.Failed, "failed"))
}
