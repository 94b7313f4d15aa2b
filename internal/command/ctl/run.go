package ctl

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/scheduling"
)

func setupRun(flags *flag.FlagSet) action {
	var w waiting
	w.declare(flags, "run")
	request := api.Command{Verb: api.RunNow}
	declareKey(flags, &request)
	yes := declareYes(flags)
	return func(ctx context.Context, s *session, patterns []string) error {
		if err := w.check(); err != nil {
			return err
		}
		return s.controlEach(ctx, "run", patterns, *yes, func(r *result) error { return s.runNow(ctx, r, request, w) })
	}
}

func (s *session) runNow(ctx context.Context, r *result, request api.Command, w waiting) error {
	before, err := s.progress(ctx, api.Command{Task: r.Task})
	if err != nil {
		return err
	}
	request.Task = r.Task
	if before.Instances && request.Key == nil {
		return usagef("it has instances; add the -key of one, or use retry -all for those that have failed")
	}
	if request.Key != nil && w.wanted() {
		in, err := s.progress(ctx, request)
		if err != nil {
			return err
		}
		if in.State == scheduling.StateFailed {
			return s.retry(ctx, r, request, w) // That is what a run of it is.
		}
	}
	r.said = "Asked for a run of " + subjectOf(request)
	if len(before.Followers) > 0 {
		r.lines = []string{"A manual run is no occurrence, so " + strings.Join(before.Followers, ", ") + " will not follow it; a retry or a backfill runs the chain."}
	}
	if err := s.post(ctx, request); err != nil || !w.wanted() {
		return err
	}
	watch := runWatch{before: before, seen: before, key: request.Key}
	if err := w.poll(ctx, s, api.Command{Task: r.Task}, watch.ended); err != nil {
		return exitf(exitUnknown, "the run was asked for, but its result is not known: %w", err)
	}
	run := watch.result
	r.Run = run
	how := phrase(string(run.Outcome)+" after "+run.DurationMS.String(), labelled("on", run.Replica))
	switch {
	case run.Outcome != scheduling.OutcomeSucceeded:
		return fmt.Errorf("%s: %s", phrase(shardWords(run.Run), how), run.Error)
	case run.Shards > 0:
		how = fmt.Sprintf("succeeded in all %d shards", run.Shards)
	}
	r.said = subjectOf(request) + " " + how
	return nil
}

// A runWatch looks for a manual run that began after every run that before tells of. That
// compares the service's times with each other, and needs no clock of ours.
type runWatch struct {
	before, seen api.Task
	key          *string
	// result is the run's record. Of shards, it is one that did not succeed, if there is any.
	result *api.Record
}

func (w *runWatch) isOurs(r api.Run) bool {
	earlier := func(e api.Run) bool {
		return e.Manual && (!r.Start.After(e.Start.Time) || r.Shards > 0 && r.Scheduled == e.Scheduled)
	}
	seenBefore := slices.ContainsFunc(w.before.Running, earlier) || slices.ContainsFunc(w.before.Records(), func(e api.Record) bool { return earlier(e.Run) })
	return r.Manual && !seenBefore && (w.key == nil || r.Key == *w.key) && (w.result == nil || r.Scheduled == w.result.Scheduled)
}

func (w *runWatch) ended(t api.Task) (bool, error) {
	seen, records := w.seen, t.Records()
	w.seen = t
	for _, r := range records {
		if w.isOurs(r.Run) && r.Outcome != scheduling.OutcomeSnoozed && (w.result == nil || r.Shards > 0 && w.result.Outcome == scheduling.OutcomeSucceeded) {
			w.result = &r
		}
	}
	overflow := errors.New("more runs have ended than the task's history holds")
	switch {
	case w.result != nil && w.result.Shards > 0 && t.Shards.Scheduled == w.result.Scheduled:
		return false, nil
	case w.result != nil && w.result.Shards > len(records) && w.result.Outcome == scheduling.OutcomeSucceeded && t.Failures > w.before.Failures:
		return false, fmt.Errorf("%w, and one has failed", overflow)
	case w.result != nil:
		return true, nil
	case slices.ContainsFunc(t.Running, w.isOurs):
		return false, nil
	case lostTask(seen, t) == nil && t.HistoryError == "" && t.Runs-seen.Runs > int64(len(records)):
		return false, overflow
	}
	return false, lostTask(seen, t)
}
