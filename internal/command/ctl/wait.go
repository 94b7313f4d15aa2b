package ctl

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/scheduling"
)

const (
	firstPoll = 20 * time.Millisecond
	lastPoll  = time.Second
	// maxSilence lets a wait outlast a replica's restart, but not a service that is gone.
	maxSilence = time.Minute
)

// waiting holds the flags of a command that can wait for what it has asked for.
type waiting struct {
	wait    bool
	timeout time.Duration
}

func (w *waiting) declare(flags *flag.FlagSet, what string) {
	flags.BoolVar(&w.wait, "wait", false, "wait for the "+what+" to end, and exit with 1 unless it succeeded")
	flags.DurationVar(&w.timeout, "timeout", 0, "wait, but give up after this long and exit with 4; the "+what+" goes on")
}

func (w waiting) check() error {
	if w.timeout < 0 {
		return usagef("-timeout %v is negative; use a duration like 10m", w.timeout)
	}
	return nil
}

func (w waiting) wanted() bool { return w.wait || w.timeout > 0 }

// poll reads what a control is of until ended reports true, or fails.
func (w waiting) poll(ctx context.Context, s *session, of api.Command, ended func(api.Task) (bool, error)) error {
	if w.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, w.timeout, fmt.Errorf("it has not ended after %v", w.timeout))
		defer cancel()
	}
	answered := time.Now()
	for pause := firstPoll; ; pause = min(2*pause, lastPoll) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		t, err := s.progress(ctx, of)
		if err != nil {
			if isNotFound(err) || time.Since(answered) > maxSilence {
				return err
			}
			continue
		}
		if over, err := ended(t); over || err != nil {
			return err
		}
		answered = time.Now()
	}
}

// lostTask says why nothing more will be seen of what was asked of a task.
func lostTask(seen, t api.Task) error {
	switch {
	case t.LiveState() == scheduling.StateCancelled || t.LiveState() == scheduling.StateDisabled || t.LiveState() == scheduling.StateFinished:
		return errors.New("the task is " + string(t.LiveState()))
	case t.Runs < seen.Runs:
		return errors.New("the service has restarted, or another process has answered")
	}
	return nil
}
