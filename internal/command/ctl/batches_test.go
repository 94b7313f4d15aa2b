package ctl_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// nightly has occurrences in March 2024, and no later ones to disturb a test.
func nightly(name string, shards int, run func(context.Context) error) registrar.Task {
	return registrar.CronTask{Name: name, Run: run, Expression: "CRON_TZ=Asia/Tokyo 0 0 1 * 3 ? 2024,2099",
		Options: []trigger.Option{trigger.InDialect(trigger.DialectQuartz)}, Policy: scheduling.Policy{Shards: shards}}
}

func TestBackfillAndSearch(t *testing.T) {
	var mended atomic.Bool
	s := newShell(t, nightly("close", 0, func(ctx context.Context) error {
		if run, _ := scheduling.RunFrom(ctx); run.Scheduled.Day() == 2 && !mended.Load() {
			return errors.New("no rates")
		}
		return nil
	}), nightly("stuck", 0, block))
	days := func(args ...string) []string {
		return append(args, "close", "-from", "2024-03-01", "-to", "2024-03-03")
	}

	assert.Regexp(t, `^Would backfill close: 3 occurrences, from .*\n(  2024-0.*\n){3}$`, s.exits(0, days("backfill", "-dry-run")...))
	assert.Zero(t, s.status("close").Backfill)
	assert.Contains(t, s.exits(1, days("backfill", "-wait")...), "finished, 3 of 3 done, 1 failed")
	assert.Regexp(t, `^SCHEDULED.*\n.* failed +backfill, no rates\n$`, s.exits(0, days("history", "-outcome", "Failed")...))
	assert.Contains(t, s.exits(0, days("history", "-n", "2")...), "there are more than these 2")

	mended.Store(true)
	assert.Equal(t, "Backfill of close: finished, 1 of 1 done, 0 failed\n", s.exits(0, days("backfill", "-only-missing", "-wait")...))
	assert.Equal(t, "Nothing to backfill for close\n", s.exits(0, days("backfill", "-only-missing", "-wait")...))

	assert.Contains(t, s.exits(4, "backfill", "stuck", "-from", "2024-03-01", "-to", "now", "-timeout", "50ms"), "has not ended after 50ms")
	assert.Regexp(t, `Backfill: +under way, 0 of 31 done`, s.exits(0, "show", "stuck"))
	assert.Equal(t, "Cancelled the backfill of stuck\n", s.exits(0, "backfill", "stuck", "-cancel"))
	assert.True(t, s.status("stuck").Backfill.Cancelled)

	assert.Contains(t, s.exits(2, "backfill", "close"), "no range is given")
	assert.Contains(t, s.exits(2, days("backfill", "-cancel")...), "remove the other flags")
	assert.Contains(t, s.exits(2, "backfill", "close", "-from", "2024-03-05", "-to", "2024-03-01"), "backwards")
}

func TestWaitingForARunInShards(t *testing.T) {
	lastShard := func(err error) func(context.Context) error {
		return func(ctx context.Context) error {
			if run, _ := scheduling.RunFrom(ctx); run.Shard < run.Shards-1 {
				return nil
			}
			time.Sleep(100 * time.Millisecond) // so that a poll sees the others' successes first
			return err
		}
	}
	s := newShell(t, nightly("good", 12, lastShard(nil)), nightly("bad", 12, lastShard(errors.New("disk full"))))
	assert.Equal(t, "good succeeded in all 12 shards\n", s.exits(0, "run", "good", "-wait"))
	assert.EqualValues(t, 12, s.status("good").Runs)
	assert.Regexp(t, `shard 11 of 12, failed after \w+: disk full`, s.exits(1, "run", "bad", "-wait"))
}

func TestOnlyOneInstanceCanBeRun(t *testing.T) {
	var orders scheduling.Instances[int]
	s := newShell(t, registrar.InstancesTask[int]{Name: "expire", Instances: &orders, Run: func(context.Context, int) error { return nil }})
	later, _ := trigger.After(time.Hour)
	for _, key := range []string{"a", "b", "c"} {
		require.NoError(t, orders.Put(t.Context(), key, later, 1))
	}
	assert.Contains(t, s.exits(2, "run", "exp*", "-yes"), "add the -key of one, or use retry -all")
	assert.Contains(t, s.exits(2, "run", "expire", "-key", ""), "no instance is named")
	assert.Contains(t, s.exits(1, "run", "expire", "-key", "z"), "no instance has that key")
	assert.Equal(t, "Paused instance b of expire\n", s.exits(0, "pause", "expire", "-key", "b"))
	assert.Regexp(t, `^instance a of expire succeeded`, s.exits(0, "run", "expire", "-key", "a", "-wait"))
	assert.EqualValues(t, 1, s.status("expire").Runs)
}

func TestAFailedInstanceIsFoundAmongManyThatAreWell(t *testing.T) {
	var orders scheduling.Instances[int]
	refuse := func(context.Context, int) error { return errors.New("no stock") }
	s := newShell(t, registrar.InstancesTask[int]{Name: "expire", Instances: &orders, Run: refuse})
	later, _ := trigger.After(time.Hour)
	for i := range 150 {
		require.NoError(t, orders.Put(t.Context(), fmt.Sprintf("order-%03d", i), later, i))
	}
	assert.Empty(t, s.exits(0, "instances", "expire", "-failed"))
	now, _ := trigger.After(0)
	require.NoError(t, orders.Put(t.Context(), "order-120", now, 120))
	s.await(func() bool { return s.status("expire").Failures == 1 })
	assert.Regexp(t, `^KEY.*\norder-120 +failed +failed .* no stock\n$`, s.exits(1, "instances", "exp*", "-failed"))

	assert.Equal(t, 150, strings.Count(s.exits(0, "instances", "expire", "-n", "200"), "order-"))
	assert.Equal(t, 10, strings.Count(s.exits(0, "instances", "expire", "-prefix", "order-14", "-json"), `"key"`))
	assert.Contains(t, s.exits(0, "instances", "expire"), "there are more than these 100")
	assert.Contains(t, s.exits(2, "instances", "expire", "-n", "0"), "use 1 or more")
}
