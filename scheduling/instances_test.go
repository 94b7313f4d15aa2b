package scheduling_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A method is a method of instances on the rig's pool.
type method struct {
	scheduling.Instances[string]
	future scheduling.Controller
	rig    *rig
}

func (r *rig) addMethod(name string, bounds instance.Method, policy scheduling.Policy, b body) *method {
	task := r.task(name, nil, b)
	task.Instances, task.Policy = &bounds, policy
	m := &method{future: must(r.pool.Schedule(task)).(scheduling.Controller), rig: r}
	instance.Bind(m, &instance.Binding{Name: name, Set: func(context.Context) (instance.Set, error) { return m.future.(instance.Set), nil }})
	return m
}

func (r *rig) plainMethod(name string, b body) *method {
	return r.addMethod(name, instance.Method{}, scheduling.Policy{}, b)
}

// putMany puts the keys "0" and up.
func (m *method) putMany(n int, t trigger.Trigger) {
	for i := range n {
		require.NoError(m.rig, m.Put(m.rig.Context(), fmt.Sprint(i), t, ""))
	}
}

func (m *method) status(key string) scheduling.Status {
	in, found, err := m.Get(m.rig.Context(), key)
	require.NoError(m.rig, err)
	require.True(m.rig, found, key)
	return in.Status
}

func TestMethodsTakeTurnsAndADueTaskGoesFirst(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.plainMethod("many", takes(second)).putMany(4, after(second))
		r.plainMethod("few", takes(second)).putMany(2, after(second))
		r.add("task", after(2500*time.Millisecond), takes(second))
		assert.Equal(r, 1, r.pool.PendingCount(), "instances are no tasks")
		r.until(20)
		assert.Equal(r, []float64{1, 4, 6, 7}, r.startsOf("many"))
		assert.Equal(r, []float64{2, 5}, r.startsOf("few"))
		assert.Equal(r, []float64{3}, r.startsOf("task"))
		assert.Zero(r, r.pool.PendingCount())
	})
}

func TestInstancesThatMayNotBeginHoldUpNothing(t *testing.T) {
	inBubble(t, func(r *rig) {
		paused := r.plainMethod("paused", nothing)
		require.NoError(r, paused.future.Pause(r.Context()))
		paused.putMany(3, after(0))
		r.addMethod("standby", instance.Method{Inert: true}, scheduling.Policy{}, nothing).putMany(3, after(0))
		r.addMethod("bounded", instance.Method{Concurrency: 1}, scheduling.Policy{}, takes(10*second)).putMany(3, after(0))
		r.plainMethod("free", nothing).putMany(1, after(second))
		r.add("task", cron("2 0 * * * *"), nothing)
		r.until(5)
		require.NoError(r, paused.future.Resume(r.Context()))
		r.until(60)
		for name, want := range map[string][]float64{"paused": {5, 5, 5}, "standby": nil, "bounded": {0, 10, 20}, "free": {1}, "task": {2}} {
			assert.Equal(r, want, r.startsOf(name), name)
		}
	}, scheduling.WithPoolSize(3))
}

func TestAMethodIsOverdueForItsOldestDebtAmongAnyNumber(t *testing.T) {
	inBubble(t, func(r *rig) {
		m := r.plainMethod("job", fails)
		require.NoError(r, m.Put(r.Context(), "oldest", rate(time.Hour), ""))
		r.until(10)
		m.putMany(3000, rate(time.Hour))
		r.until(60)
		assert.Equal(r, time.Minute, m.future.Status().Overdue)
		assert.True(r, must(m.Delete(r.Context(), "oldest")))
		assert.Equal(r, 50*second, m.future.Status().Overdue)
	}, scheduling.WithErrorHandler(func(context.Context, scheduling.Run, error) {}))
}

func TestEachTaskAndInstanceHasJitterOfItsOwn(t *testing.T) {
	inBubble(t, func(r *rig) {
		policy, hourly := scheduling.Policy{Jitter: time.Minute}, cron("@hourly")
		r.addMethod("instances", instance.Method{}, policy, nothing).putMany(10, hourly)
		for range 10 {
			r.addWith(policy, "tasks", hourly, nothing)
		}
		r.until(2.5 * 3600)
		distinct := map[float64]bool{}
		for _, start := range append(r.startsOf("instances"), r.startsOf("tasks")...) {
			distinct[start] = true
		}
		assert.Len(r, distinct, 40)
	})
}

func TestAnInstanceIsBackfilled(t *testing.T) {
	inBubble(t, func(r *rig) {
		ctx, m := r.Context(), r.plainMethod("job", takes(second))
		m.putMany(1, cron("@hourly"))
		require.NoError(r, m.Backfill(ctx, "0", r.began.Add(-5*time.Hour), r.began))
		r.until(1.5)
		require.NoError(r, m.CancelBackfill(ctx, "0"))
		r.until(60)
		runs := r.runsOf("job")
		require.Len(r, runs, 2)
		assert.Equal(r, []any{"0", true}, []any{runs[1].Key, runs[1].Backfill})
		assert.WithinDuration(r, r.began.Add(-4*time.Hour), runs[1].Scheduled, 0)
		assert.WithinDuration(r, r.began.Add(-5*time.Hour), runs[1].Previous, 0)
		status := m.status("0")
		assert.Equal(r, []any{5, 2, true}, []any{status.Backfill.Total, status.Backfill.Done, status.Backfill.Cancelled})
		assert.WithinDuration(r, r.began.Add(time.Hour), status.Next, 0)

		require.NoError(r, m.Put(ctx, "once", after(time.Hour), ""))
		assert.ErrorContains(r, m.Backfill(ctx, "once", r.began.Add(-time.Hour), r.began), `instance "once": backfill: its schedule, once after 1h0m0s, has no fixed times`)
		assert.ErrorContains(r, m.Backfill(ctx, "0", r.began, r.began.Add(time.Hour)), "in the future")
		assert.ErrorIs(r, m.Backfill(ctx, "none", r.began.Add(-time.Hour), r.began), scheduling.ErrNoInstance)
	})
}

func TestWhatAPauseOfTheMethodPassesOverCanBeBackfilled(t *testing.T) {
	for name, duringThePause := range map[string]bool{"during the pause": true, "after it": false} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(r *rig) {
				ctx, m := r.Context(), r.plainMethod("job", nothing)
				m.putMany(1, cron("0 * * * * *"))
				require.NoError(r, m.future.Pause(ctx))
				r.until(150)
				if !duringThePause {
					require.NoError(r, m.future.Resume(ctx))
				}
				require.NoError(r, m.Backfill(ctx, "0", r.began.Add(second), time.Now()))
				require.NoError(r, m.future.Resume(ctx))
				r.until(170)
				assert.Equal(r, []float64{150, 150}, r.startsOf("job"))
			})
		})
	}
}

func TestOnlyAManualRunOfAnInstanceFollowsAClockThatIsSetBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var offset time.Duration
		r.start(scheduling.WithWallClock(func() (now time.Time) {
			r.locked(func() { now = time.Now().Add(offset) })
			return now
		}))
		r.add("blocker", after(0), takes(5*second))
		m := r.plainMethod("job", nothing)
		m.putMany(1, rate(time.Hour, trigger.InitialDelay(second)))
		r.until(2)
		require.NoError(r, m.RunNow(r.Context(), "0"))
		r.locked(func() { offset = -time.Minute })
		r.until(100)
		assert.Equal(r, []float64{5, 61}, r.startsOf("job"))
	})
}

func TestASlowTriggerOfAnInstanceHoldsUpNoOther(t *testing.T) {
	inBubble(t, func(r *rig) {
		m := r.plainMethod("job", nothing)
		var putting sync.WaitGroup
		putting.Go(func() {
			assert.NoError(r, m.Put(r.Context(), "slow", trigger.Func(func(c trigger.Context) (time.Time, bool) {
				time.Sleep(10 * second)
				return c.Now.Add(time.Hour), true
			}), ""))
		})
		m.putMany(1, after(second))
		r.until(2)
		assert.Equal(r, []float64{1}, r.startsOf("job"))
		assert.Empty(r, must(m.List(r.Context(), scheduling.InstanceQuery{})))
		assert.False(r, must(m.PutIfAbsent(r.Context(), "slow", after(0), "")), "it waits for the Put before it")
		putting.Wait()
	})
}

func TestShutdownDrainsInstancesAndTellsOfThoseThatAreLost(t *testing.T) {
	inBubble(t, func(r *rig) {
		m := r.plainMethod("job", untilCancelled)
		m.putMany(3, after(0))
		r.until(1)
		require.ErrorContains(r, r.pool.Shutdown(r.Context()), `task "job" had to be cancelled`)
		assert.True(r, closed(m.future.Done()))
		assert.Contains(r, r.logged(), "task=job instances=2")
		assert.Len(r, r.eventsOf(scheduling.EventCancelled), 1)
		assert.ErrorIs(r, m.Put(r.Context(), "late", after(0), ""), scheduling.ErrEnded)
	})
}

func TestALoneRunnableRefusesInstances(t *testing.T) {
	task := scheduling.Task{Run: func(context.Context) error { return nil }}
	task.Instances = &instance.Method{}
	_, err := scheduling.NewReschedulingRunnable(task)
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}

// This runs in real time, so that the calls race with the workers.
func TestRunsOfOneKeyNeverOverlapWhateverIsDoneToIt(t *testing.T) {
	r := newRig(t)
	r.start(scheduling.WithPoolSize(4))
	var running sync.Map
	m := r.plainMethod("job", func(ctx context.Context, _ int) error {
		run, _ := scheduling.RunFrom(ctx)
		_, overlaps := running.LoadOrStore(run.Key, true)
		assert.False(t, overlaps)
		time.Sleep(50 * time.Microsecond)
		running.Delete(run.Key)
		return nil
	})
	ctx := t.Context()
	soon := trigger.Func(func(c trigger.Context) (time.Time, bool) { return c.Now.Add(time.Millisecond), true })
	var callers sync.WaitGroup
	for _, call := range []func(key string){
		func(key string) { assert.NoError(t, m.Put(ctx, key, after(0), "")) },
		func(key string) { assert.NoError(t, m.Put(ctx, key, soon, "")) },
		func(key string) { must(m.Delete(ctx, key)) },
		func(key string) { _ = m.RunNow(ctx, key) }, // It may have been deleted.
		func(string) { must(m.List(ctx, scheduling.InstanceQuery{Limit: 2})) },
		func(string) { assert.NoError(t, errors.Join(m.future.Pause(ctx), m.future.Resume(ctx))) },
		func(string) { assert.LessOrEqual(t, m.future.Status().Active, 3) },
	} {
		callers.Go(func() {
			for i := range 300 {
				call(fmt.Sprint(i % 5))
				time.Sleep(10 * time.Microsecond)
			}
		})
	}
	callers.Wait()
	m.future.Cancel()
	<-m.future.Done()
	assert.Zero(t, r.pool.ActiveCount())
	assert.NotEmpty(t, r.runsOf("job"))
}
