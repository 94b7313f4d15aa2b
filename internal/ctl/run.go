package ctl

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"time"
)

const (
	firstPoll = 20 * time.Millisecond
	lastPoll  = time.Second
	// maxSilence lets a wait outlast a replica's restart, but not a service that is gone.
	maxSilence = time.Minute
)

func setupRun(flags *flag.FlagSet) action {
	wait := flags.Bool("wait", false, "wait for the run to end, and exit with 1 unless it succeeded")
	timeout := flags.Duration("timeout", 0, "wait, but give up on a run after this long and exit with 4; the run goes on")
	yes := declareYes(flags)
	return func(ctx context.Context, s *session, patterns []string) error {
		if *timeout < 0 {
			return usagef("-timeout %v is negative; use a duration like 10m", *timeout)
		}
		return s.controlEach(ctx, "run", patterns, *yes, func(r *result) error {
			if *wait || *timeout > 0 {
				return s.runAndWait(ctx, r, cmp.Or(*timeout, time.Duration(1<<63-1)))
			}
			r.said = "Asked for a run of " + r.Task
			return s.post(ctx, control{Verb: "runNow", Task: r.Task})
		})
	}
}

func (s *session) runAndWait(ctx context.Context, r *result, timeout time.Duration) error {
	before, err := s.task(ctx, r.Task)
	if err == nil {
		err = s.post(ctx, control{Verb: "runNow", Task: r.Task})
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it has not ended after %v", timeout))
	defer cancel()
	run, err := s.awaitRun(ctx, before)
	if err != nil {
		return exitf(exitUnknown, "the run was asked for, but its result is not known: %w", err)
	}
	r.Run = &run
	how := phrase(run.Outcome+" after "+span(run.DurationMS.duration()), labelled("on", run.Replica))
	if r.said = r.Task + " " + how; run.Outcome != "succeeded" {
		return fmt.Errorf("%s: %s", how, run.Error)
	}
	return nil
}

// awaitRun waits for a manual run that began after every run that before tells of. That
// compares the service's times with each other, and needs no clock of ours.
func (s *session) awaitRun(ctx context.Context, before task) (record, error) {
	earlier := slices.Concat(before.records(), before.Running)
	isOurs := func(r record) bool {
		return r.Manual && !slices.ContainsFunc(earlier, func(e record) bool {
			d, _ := e.Start.until(r.Start)
			return e.Manual && d <= 0
		})
	}
	seen, answered := before, time.Now()
	for pause := firstPoll; ; pause = min(2*pause, lastPoll) {
		select {
		case <-ctx.Done():
			return record{}, context.Cause(ctx)
		case <-time.After(pause):
		}
		t, err := s.task(ctx, before.Name)
		if err != nil {
			if isNotFound(err) || time.Since(answered) > maxSilence {
				return record{}, err
			}
			continue
		}
		records := t.records()
		if i := slices.IndexFunc(records, isOurs); i >= 0 {
			return records[i], nil
		}
		if err := lostRun(seen, t); err != nil && !slices.ContainsFunc(t.Running, isOurs) {
			return record{}, err
		}
		seen, answered = t, time.Now()
	}
}

// lostRun says why a run that is neither in flight nor in the history will not be seen.
func lostRun(seen, t task) error {
	switch {
	case t.state() == "cancelled" || t.state() == "disabled" || t.state() == "finished":
		return errors.New("the task is " + t.state())
	case t.Runs < seen.Runs:
		return errors.New("the service has restarted, or another process has answered")
	case t.HistoryError == "" && t.Runs-seen.Runs > int64(len(t.records())):
		return errors.New("more runs have ended than the task's history holds")
	}
	return nil
}
