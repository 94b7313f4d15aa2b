package ctl

import (
	"context"
	"flag"
	"fmt"
	"slices"
)

func setupRetry(flags *flag.FlagSet) action {
	request := control{Verb: "retry"}
	declareKey(flags, &request)
	prefix := flags.String("prefix", "", "every failed instance whose key begins with this `text`")
	all := flags.Bool("all", false, "every failed instance of a method")
	var w waiting
	w.declare(flags, "retry")
	yes := declareYes(flags)
	return func(ctx context.Context, s *session, patterns []string) error {
		many := *all || *prefix != ""
		switch err := w.check(); {
		case err != nil:
			return err
		case many && (request.Key != nil || w.wanted()):
			return usagef("-all and -prefix retry many instances, and wait for none; remove them, or -key, -wait and -timeout")
		}
		return s.controlEach(ctx, "retry", patterns, *yes, func(r *result) error {
			if many {
				return s.sendBulk(ctx, r, control{Verb: "retryAll", Prefix: *prefix}, "Asked for a retry of")
			}
			request.Task = r.Task
			return s.retry(ctx, r, request, w)
		})
	}
}

// retry sends a request that makes a failed occurrence again, and waits for that if it is to.
func (s *session) retry(ctx context.Context, r *result, request control, w waiting) error {
	r.said = "Asked for a retry of " + request.subject()
	if request.Key != nil && !w.wanted() {
		return s.post(ctx, request)
	}
	before, err := s.progress(ctx, request)
	switch {
	case err != nil:
		return err
	case before.Instances:
		return usagef("it has instances; add the -key of one, a -prefix, or -all")
	case w.wanted() && before.state() == "paused":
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
		return fmt.Errorf("%s: %s", phrase(r.Run.shard(), r.Run.Outcome+" again"), r.Run.Error)
	}
	r.said = request.subject() + " succeeded for " + before.Failed.clock()
	return nil
}

// A retryWatch follows the occurrence that had failed when before was read.
type retryWatch struct {
	before task
	// failure is the last attempt, if it has failed for good again.
	failure *record
}

func (w *retryWatch) ended(t task) (bool, error) {
	occurrence := w.before.Failed
	// A failure is shown until it is made good, or until a later one takes its place.
	if since, ok := occurrence.until(t.Failed); !ok || since < 0 {
		return true, nil
	}
	if t.State == "running" || t.State == "retrying" || t.Shards.Scheduled == occurrence {
		return false, nil
	}
	for _, r := range slices.Backward(t.records()) {
		seen := slices.ContainsFunc(w.before.records(), func(old record) bool { return old.Start == r.Start && old.Shard == r.Shard })
		switch {
		case r.Scheduled != occurrence || seen:
		case r.Outcome != "succeeded":
			w.failure = &r
			return true, nil
		case r.Shards == 0:
			return true, nil
		}
	}
	if t.state() == "finished" {
		return false, nil // A task that has ended is retried too, and another replica may not show that yet.
	}
	return false, lostTask(w.before, t)
}
