package ctl_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestInstancesAreControlledByTheirError(t *testing.T) {
	var orders scheduling.Instances[int]
	s := newShell(t, registrar.InstancesTask[int]{Name: "expire", Instances: &orders, Run: func(_ context.Context, n int) error {
		if n%10 == 0 {
			return errors.New("no stock")
		}
		return fmt.Errorf("order %d is locked", n+1000)
	}})
	now, _ := trigger.After(0)
	for i := range 130 {
		require.NoError(t, orders.Put(t.Context(), fmt.Sprintf("order-%03d", i), now, i))
	}
	s.await(func() bool { return s.status("expire").Failures == 130 })
	assert.Contains(t, s.exits(0, "show", "expire"), "0 due, 0 running, 0 waiting, 130 failed")
	assert.Regexp(t, `^COUNT +ERROR\n117 +order … is locked\n13 +no stock\n$`, s.exits(0, "instances", "expire", "-errors", "-n", "200"))

	assert.Contains(t, s.exits(2, "delete", "expire", "-failed"), "every failed instance of expire (130)?")
	assert.Contains(t, s.exits(2, "delete", "expire", "-error", "order … is locked"), "delete 117 instances of expire with that error?")
	assert.Equal(t, "Deleted 117 instances of expire\n", s.exits(0, "delete", "expire", "-error", "order … is locked", "-yes"))
	assert.Equal(t, "Asked for a retry of 3 instances of expire\n", s.exits(0, "retry", "expire", "-error", "no stock", "-prefix", "order-1"))
}

func TestAnInstanceIsShownWhileItRunsAndAfterItHasGone(t *testing.T) {
	type letter struct{ Tenant string }
	var outbox scheduling.Instances[letter]
	sent := make(chan struct{})
	s := newShell(t, registrar.InstancesTask[letter]{Name: "send", Instances: &outbox, GroupBy: "Tenant", Policy: scheduling.Policy{Limit: "1 per group"},
		Run: func(ctx context.Context, _ letter) error {
			scheduling.Progress(ctx, 3, 10)
			err := scheduling.Checkpoint(ctx, "page 3")
			scheduling.Logger(ctx).Warn("slow\x1b[2J")
			select {
			case <-sent:
			case <-ctx.Done():
			}
			return err
		}})
	now, _ := trigger.After(0)
	require.NoError(t, outbox.Put(t.Context(), "mail-1", now, letter{"acme"}))
	s.await(func() bool {
		running, _ := s.Running(t.Context(), "send")
		return len(running) == 1 && running[0].Report != nil && len(running[0].Report.Lines) == 1
	})
	require.NoError(t, outbox.Put(t.Context(), "mail-2", now, letter{"acme"}))
	s.await(func() bool { return s.status("send").Limited.Waiting == 1 })

	shown := s.exits(0, "show", "send", "-key", "mail-1")
	assert.Regexp(t, `(?s)Group: +acme\n.*Progress: +3 of 10\n +Checkpoint: +"page 3"\n +Log: +\S+ WARN .*slow`, shown)
	assert.NotContains(t, shown, "\x1b")
	assert.Regexp(t, `\n1 per group +send +1 +1 +acme +mail-1\n$`, s.exits(0, "limits"))

	s.exits(0, "pause", "send")
	close(sent)
	s.await(func() bool { return s.status("send").Runs == 1 })
	assert.Regexp(t, `\nmail-2 +held back `, s.exits(0, "instances", "send"))
	assert.Regexp(t, `\nmail-1 +gone +succeeded `, s.exits(0, "instances", "send", "-find", " Mail-1"))
	assert.Regexp(t, `End: +Its last run succeeded`, s.exits(0, "show", "send", "-key", "mail-1"))
	assert.Regexp(t, `succeeded +key mail-1\n$`, s.exits(0, "history", "send", "-key", "mail-1"))
	assert.Contains(t, s.exits(0, "resume", "send", "-dry-run"), "1 instance has come due")
	assert.Equal(t, scheduling.StatePaused, s.status("send").State)
}

func TestAnOccurrenceAndItsChain(t *testing.T) {
	after, _ := trigger.AfterTask("close")
	s := newShell(t, registrar.TriggerTask{Name: "post", Run: succeed, Trigger: after}, nightly("close", 3, func(ctx context.Context) error {
		if run, _ := scheduling.RunFrom(ctx); run.Shard == 1 {
			return errors.New("no rates")
		}
		return nil
	}))
	s.exits(1, "backfill", "close", "-from", "2024-03-01", "-to", "2024-03-01", "-wait")
	s.await(func() bool { return s.status("post").Dropped == 1 })
	assert.Regexp(t, `\nclose +failed +failed: 1, succeeded: 0 2 +no rates\n  post +dropped `, s.exits(0, "occurrence", "post", "-at", "2024-03-01 01:00"))
	assert.Regexp(t, `\n2024-03-01 +failed\n$`, s.exits(0, "calendar", "close", "-month", "2024-03"))
	assert.Regexp(t, `Backfilled: +1 Mar 2024\n`, s.exits(0, "show", "close"))
	assert.Contains(t, s.exits(0, "run", "close"), "post will not follow it")
}

func TestCancelAsksFirst(t *testing.T) {
	s := newShell(t, registrar.FixedRateTask{Name: "job", Run: succeed, Period: time.Hour})
	assert.Contains(t, s.exits(2, "cancel", "job"), "nothing was cancelled")
	s.input = "y\n"
	s.exits(0, "cancel", "job")
	assert.Equal(t, scheduling.StateCancelled, s.status("job").State)
}
