package ctl_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func failUntil(mended *atomic.Bool) func(context.Context) error {
	return func(context.Context) error {
		if !mended.Load() {
			return errors.New("no rates")
		}
		return nil
	}
}

func TestRetryWaitsForTheLastAttempt(t *testing.T) {
	var mended atomic.Bool
	s := newShell(t, idle("good", succeed), registrar.FixedRateTask{
		Name: "close", Run: failUntil(&mended), Period: time.Hour, Policy: scheduling.Policy{Retries: 1, Backoff: 100 * time.Millisecond},
	})
	s.await(func() bool { return !s.status("close").Failed.IsZero() })
	assert.Contains(t, s.exits(0, "show", "close"), "To retry:")
	assert.Contains(t, s.exits(1, "retry", "close", "-wait"), "failed again: no rates")
	assert.EqualValues(t, 4, s.status("close").Failures)
	mended.Store(true)
	assert.Regexp(t, `^close succeeded for \d`, s.exits(0, "retry", "close", "-wait"))
	assert.Contains(t, s.exits(1, "retry", "good"), "no occurrence has failed")
}

func TestInstancesAreRetriedAndDeleted(t *testing.T) {
	var orders scheduling.Instances[int]
	var mended atomic.Bool
	s := newShell(t, registrar.InstancesTask[int]{Name: "expire", Instances: &orders, Run: func(ctx context.Context, _ int) error {
		return failUntil(&mended)(ctx)
	}})
	now, _ := trigger.After(0)
	keys := []string{"a1", "a2", "b1", "b2", "c1", "d1", "e1", "f1"}
	for _, key := range keys {
		require.NoError(t, orders.Put(t.Context(), key, now, 1))
	}
	s.await(func() bool { return int(s.status("expire").Failures) == len(keys) })

	assert.Contains(t, s.exits(2, "retry", "expire"), "add the -key of one, a -prefix, or -all")
	assert.Contains(t, s.exits(1, "retry", "expire", "-key", "a1", "-wait"), "failed again")
	mended.Store(true)
	assert.Contains(t, s.exits(0, "retry", "expire", "-key", "a1", "-wait"), "instance a1 of expire succeeded")
	assert.Contains(t, s.exits(0, "run", "expire", "-key", "a2", "-wait"), "instance a2 of expire succeeded")
	assert.Equal(t, "Asked for a retry of 2 instances of expire\n", s.exits(0, "retry", "expire", "-prefix", "b"))
	s.await(func() bool { return s.status("expire").Runs == 13 })

	assert.Contains(t, s.exits(2, "delete", "expire", "-prefix", ""), "say which instances")
	assert.Contains(t, s.exits(2, "delete", "expire", "-all"), "nobody confirmed")
	assert.Contains(t, s.exits(2, "forget", "expire", "-prefix", "", "-yes"), "-prefix is empty")
	assert.Equal(t, "Deleted instance c1 of expire\n", s.exits(0, "delete", "expire", "-key", "c1"))
	assert.Equal(t, "Forgot 1 instance of expire\n", s.exits(0, "forget", "expire", "-prefix", "d", "-yes"))
	assert.NotContains(t, s.exits(0, "history", "expire"), "key d1")
	assert.Contains(t, s.exits(1, "delete", "expire", "-failed", "-yes", "-timeout", "1ns"), "it stopped after 0 instances")
	assert.JSONEq(t, `[{"task": "expire", "ok": true, "count": 2}]`, s.exits(0, "delete", "expire", "-failed", "-yes", "-json"))
}

func TestAnInstanceIsBackfilledAndCatchesUp(t *testing.T) {
	var reports scheduling.Instances[int]
	s := newShell(t, registrar.InstancesTask[int]{Name: "report", Instances: &reports, Run: func(context.Context, int) error { return nil }})
	yearly, _ := trigger.Cron("@yearly")
	require.NoError(t, reports.Put(t.Context(), "acme", yearly, 1))
	assert.Equal(t, "Backfill of instance acme of report: finished, 2 of 2 done, 0 failed\n",
		s.exits(0, "backfill", "report", "-key", "acme", "-from", "2020-01-01", "-to", "2021-01-01", "-wait"))

	soon, _ := trigger.FixedRate(time.Hour, trigger.InitialDelay(200*time.Millisecond))
	s.exits(0, "pause", "report")
	require.NoError(t, reports.Put(t.Context(), "late", soon, 1))
	time.Sleep(250 * time.Millisecond)
	s.exits(0, "resume", "report", "-catch-up")
	s.await(func() bool { return s.status("report").Runs == 3 })
}

func TestAnOrphanIsListedEmptiedAndForgotten(t *testing.T) {
	store := memstore.New()
	deploy := func(name string) (*shell, *scheduling.Instances[int]) {
		s, orders := newShell(t), &scheduling.Instances[int]{}
		scheduler, err := cluster.NewScheduler(store)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, scheduler.Shutdown(context.Background())) })
		require.NoError(t, s.SetNamedScheduler("cluster", scheduler))
		require.NoError(t, s.Add(registrar.InstancesTask[int]{Name: name, Instances: orders, Scheduler: "cluster", Run: func(context.Context, int) error { return nil }}))
		return s, orders
	}
	old, orders := deploy("Orders.Expire")
	later, _ := trigger.After(time.Hour)
	require.NoError(t, errors.Join(orders.Put(t.Context(), "a", later, 1), orders.Put(t.Context(), "b", later, 1), old.Destroy(t.Context())))

	s, _ := deploy("Orders.Lapse")
	s.await(func() bool {
		orphans, _ := s.Orphans(t.Context())
		return len(orphans) == 1
	})
	assert.Regexp(t, `Orders.Expire +orphaned .* no live replica has it`, s.exits(0, "list"))
	assert.Contains(t, s.exits(0, "show", "Orders.Expire"), "formerly")
	assert.Equal(t, "Paused Orders.Lapse\n", s.exits(0, "pause", "Orders.*"))
	assert.Contains(t, s.exits(1, "pause", "Orders.Expire", "-key", "a"), "no live replica has it")
	s.exits(0, "delete", "Orders.Expire", "-key", "a")
	assert.Regexp(t, `^KEY.*\nb .*\n$`, s.exits(0, "instances", "Orders.Expire"))

	assert.Contains(t, s.exits(1, "forget", "Orders.Lapse", "-yes"), "in use")
	assert.Contains(t, s.exits(2, "forget", "Orders.Expire"), "nobody confirmed")
	s.exits(0, "forget", "Orders.Expire", "-yes")
	assert.NotContains(t, s.exits(0, "list"), "Orders.Expire")
}
