package ctl

import (
	"context"
	"flag"
	"fmt"
	"slices"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/scheduling"
)

func setupRetry(flags *flag.FlagSet) action {
	request := api.Command{Verb: api.Retry}
	declareKey(flags, &request)
	prefix := flags.String("prefix", "", "every failed instance whose key begins with this `text`")
	all := flags.Bool("all", false, "every failed instance of a method")
	wanted := declareError(flags)
	var w waiting
	w.declare(flags, "retry")
	yes := declareYes(flags)
	return func(ctx context.Context, s *session, patterns []string) error {
		many := *all || *prefix+*wanted != ""
		switch err := w.check(); {
		case err != nil:
			return err
		case many && (request.Key != nil || w.wanted()):
			return usagef("-all, -prefix and -error retry many instances, and wait for none; remove them, or -key, -wait and -timeout")
		}
		return s.controlEach(ctx, "retry", patterns, *yes, func(r *result) error {
			if many {
				return s.retryMany(ctx, r, *prefix, *wanted)
			}
			request.Task = r.Task
			return s.retry(ctx, r, request, w)
		})
	}
}

func (s *session) retryMany(ctx context.Context, r *result, prefix, wanted string) (err error) {
	commands := []api.Command{{Verb: api.RetryAll, Task: r.Task, Prefix: prefix}}
	if wanted != "" {
		commands, _, err = s.commandsByError(ctx, api.Retry, r.Task, prefix, wanted)
	}
	if err != nil {
		return err
	}
	return s.sendMany(ctx, r, "Asked for a retry of", commands...)
}

// retry sends a request that makes a failed occurrence again, and waits for that if it is to.
func (s *session) retry(ctx context.Context, r *result, request api.Command, w waiting) error {
	r.said = "Asked for a retry of " + subjectOf(request)
	if request.Key != nil && !w.wanted() {
		return s.post(ctx, request)
	}
	before, err := s.progress(ctx, request)
	switch {
	case err != nil:
		return err
	case before.Instances:
		return usagef("it has instances; add the -key of one, a -prefix, or -all")
	case w.wanted() && before.LiveState() == scheduling.StatePaused:
		return usagef("it is paused, which hides whether an attempt is its last; resume it, or do not wait")
	}
	if err := s.post(ctx, request); err != nil || !w.wanted() {
		return err
	}
	watch := retryWatch{before: before}
	err = w.poll(ctx, s, request, watch.ended)
	// An instance is removed once its last occurrence has succeeded.
	gone := request.Key != nil && isNotFound(err)
	if err != nil && !gone {
		return exitf(exitUnknown, "the retry was asked for, but its result is not known: %w", err)
	}
	r.Run = watch.failure
	if r.Run != nil {
		return fmt.Errorf("%s: %s", phrase(shardWords(r.Run.Run), string(r.Run.Outcome)+" again"), r.Run.Error)
	}
	r.said = subjectOf(request) + " succeeded for " + clock(before.Failed)
	return nil
}

// A retryWatch follows the occurrence that had failed when before was read.
type retryWatch struct {
	before api.Task
	// failure is the last attempt, if it has failed for good again.
	failure *api.Record
}

func (w *retryWatch) ended(t api.Task) (bool, error) {
	occurrence := w.before.Failed
	// A failure is shown until it is made good, or until a later one takes its place.
	if t.Failed.Before(occurrence.Time) {
		return true, nil
	}
	if t.State == scheduling.StateRunning || t.State == scheduling.StateRetrying || t.State == scheduling.StateSnoozed || t.Shards.Scheduled == occurrence {
		return false, nil
	}
	for _, r := range slices.Backward(t.Records()) {
		seen := slices.ContainsFunc(w.before.Records(), func(old api.Record) bool { return old.Start == r.Start && shardWords(old.Run) == shardWords(r.Run) })
		switch {
		case r.Scheduled != occurrence || seen || r.Outcome == scheduling.OutcomeSnoozed:
		case r.Outcome != scheduling.OutcomeSucceeded:
			w.failure = &r
			return true, nil
		case r.Shards == 0:
			return true, nil
		}
	}
	if t.LiveState() == scheduling.StateFinished {
		return false, nil // A task that has ended is retried too, and another replica may not show that yet.
	}
	return false, lostTask(w.before, t)
}
