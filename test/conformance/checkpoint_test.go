package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/harness"
)

func keepsCheckpoints(s *subject) bool { return s.Name != "river" }

// A counter makes bodies that add one to their checkpoint, and notes what each found.
type counter struct {
	mu    sync.Mutex
	found []int
}

func (c *counter) then(b body) body {
	return func(ctx context.Context) error {
		n, _, err := scheduling.LastCheckpoint[int](ctx)
		if err == nil {
			err = scheduling.Checkpoint(ctx, n+1)
		}
		if err != nil {
			return err
		}
		c.mu.Lock()
		c.found = append(c.found, n)
		c.mu.Unlock()
		return b(ctx)
	}
}

func (c *counter) await(f *fleet, want ...int) {
	f.Helper()
	f.eventually(func(a *assert.Assertions) {
		c.mu.Lock()
		defer c.mu.Unlock()
		a.Equal(want, slices.Clone(c.found))
	})
}

// saved gives the rows that hold what runs have saved. A scheduler without a store has none.
func (r *replica) saved() []store.Row {
	if r.store == nil {
		return nil
	}
	return must(r.store.Queued(r.fleet.Context(), r.fleet.namespace, store.QueueQuery{Queue: "saved", Limit: 1000}))
}

func (r *replica) awaitNothingSaved() {
	r.fleet.Helper()
	r.fleet.eventually(func(a *assert.Assertions) { a.Empty(r.saved()) })
}

func TestACheckpointOutlastsASnoozeARetryAndRetryButNotItsOccurrence(t *testing.T) {
	conform(t, func(f *fleet) {
		var c counter
		a := f.start()
		hourly := task{Trigger: f.hourlyFrom(0), Policy: policy{Retries: 1, Backoff: tick}, Run: c.then(func(ctx context.Context) error {
			switch n, _, _ := scheduling.LastCheckpoint[int](ctx); {
			case runOf(ctx).Manual || n > 3:
				return nil
			case n == 1:
				return scheduling.Snooze(tick)
			}
			return errBroken
		})}
		j := a.schedule(hourly)
		assert.Equal(f, "3", j.awaitNext(f.at(hour)).Last.Report.Checkpoint)
		j.runNow()
		j.awaitEnded(4)
		j.runNow()
		j.awaitEnded(5)
		f.ok(as[native.Controller](f, j.Future).Retry(f.Context()))
		c.await(f, 0, 1, 2, 0, 0, 3)
		a.awaitNothingSaved()
		if f.Virtual {
			j.skipTo(hour, hourly)
			c.await(f, 0, 1, 2, 0, 0, 3, 0)
		}
	}, keepsCheckpoints)
}

func TestRetryGivesEachFailedShardItsCheckpoint(t *testing.T) {
	conform(t, func(f *fleet) {
		a := f.start()
		j := a.schedule(task{Trigger: f.hourlyFrom(0), Policy: policy{Shards: 4}, Run: func(ctx context.Context) error {
			shard := runOf(ctx).Shard
			saved, found, err := scheduling.LastCheckpoint[int](ctx)
			if found || err != nil {
				assert.Equal(f, shard, saved)
				return err
			}
			if err := scheduling.Checkpoint(ctx, shard); err != nil || shard%2 == 0 {
				return err
			}
			return errBroken
		}})
		j.awaitNext(f.at(hour))
		f.ok(as[native.Controller](f, j.Future).Retry(f.Context()))
		assert.EqualValues(f, 2, j.awaitEnded(6).Failures)
		a.awaitNothingSaved()
	}, keepsCheckpoints)
}

func TestACheckpointOutlastsACrashAndShutsTheOldAttemptOut(t *testing.T) {
	conform(t, func(f *fleet) {
		var c counter
		wake, finish, refused := f.gate(), f.gate(), make(chan error, 1)
		a := f.start(withBriefLease)
		a.declare(task{Trigger: f.hourlyFrom(0), Run: c.then(func(ctx context.Context) error {
			a.Cut()
			_ = wake.ignoringContext(ctx)
			refused <- scheduling.Checkpoint(context.WithoutCancel(ctx), 99)
			return errBroken
		})})
		c.await(f, 0)
		b := f.start()
		j := b.schedule(task{Trigger: f.hourlyFrom(0), Run: c.then(finish.then(c.then(succeed)))})
		c.await(f, 0, 1)
		a.Mend()
		wake.open()
		require.ErrorIs(f, <-refused, cluster.ErrLeaseLost)
		f.linger()
		finish.open()
		c.await(f, 0, 1, 2)
		j.awaitNext(f.at(hour))
		assert.Equal(f, "1", j.history()[0].Report.Checkpoint)
		b.awaitNothingSaved()
	}, clustered)
}

// Its replica can read its claim but not renew it, and then freezes in the call. The rerun leaves no row to stop it.
func TestACheckpointThatArrivesAfterItsRerunHasEndedIsRefused(t *testing.T) {
	conform(t, func(f *fleet) {
		refused := make(chan error, 1)
		a := f.start()
		a.declare(task{Trigger: f.hourlyFrom(0), Run: func(ctx context.Context) error {
			a.Suffer(harness.ReadOnly, a.lease*4/5)
			f.sleep(a.lease * 3 / 4)
			a.Suffer(harness.Frozen, a.lease*3/4)
			refused <- scheduling.Checkpoint(context.WithoutCancel(ctx), 99)
			return nil
		}})
		f.awaitRuns(1)
		var c counter
		f.start().schedule(task{Trigger: f.hourlyFrom(0), Run: c.then(succeed)}).awaitNext(f.at(hour))
		require.Empty(f, refused)
		assert.ErrorIs(f, <-refused, cluster.ErrLeaseLost)
	}, only("memory"))
}

func TestASuccessThatWasNeverStoredLeavesTheCheckpointToTheRerun(t *testing.T) {
	conform(t, func(f *fleet) {
		var c counter
		a := f.start()
		a.orders(ordersTask{Run: doing(c.then(func(context.Context) error {
			a.Suffer(harness.Down, 2*a.lease)
			return nil
		}))}).put("k", after(0))
		c.await(f, 0)
		b := f.start()
		b.orders(ordersTask{Run: doing(c.then(snoozes(1, hour, succeed)))}).awaitState("k", scheduling.StateSnoozed)
		f.until(3 * a.lease)
		assert.Contains(f, f.reported(), "is refused")
		assert.True(f, slices.ContainsFunc(b.saved(), func(row store.Row) bool { return row.Data == "2" }))
	}, only("memory"))
}

func TestAKeyThatIsPutAgainStartsAfresh(t *testing.T) {
	conform(t, func(f *fleet) {
		var c counter
		o := f.start().orders(ordersTask{Run: func(ctx context.Context, data string) error {
			if data == "snooze" {
				return c.then(snoozes(1, hour, succeed))(ctx)
			}
			return c.then(func(ctx context.Context) error { return scheduling.Complete(ctx) })(ctx)
		}})
		for range 2 {
			f.ok(o.Put(f.Context(), "k", at(f.began), "snooze"))
			o.awaitState("k", scheduling.StateSnoozed)
		}
		assert.True(f, must(o.Delete(f.Context(), "k")))
		assert.Empty(f, o.replica.saved())
		for range 2 {
			o.put("k", at(f.began))
			o.awaitLeft()
		}
		c.await(f, 0, 0, 0, 0)
		assert.Empty(f, f.failures())
	}, instances)
}

func TestForgetLeavesNothingThatRunsHaveSaved(t *testing.T) {
	conform(t, func(f *fleet) {
		var c counter
		a := f.start()
		o := a.orders(ordersTask{Run: doing(c.then(func(ctx context.Context) error {
			if strings.HasSuffix(runOf(ctx).Key, "done") {
				return scheduling.Complete(ctx)
			}
			return errBroken
		}))})
		long := "ann/" + strings.Repeat("é", 120)
		for _, key := range []string{"ann/done", long, "bob/1", "cy/1"} {
			o.put(key, after(0))
		}
		o.awaitLeft(long, "bob/1", "cy/1")
		f.eventually(func(a *assert.Assertions) { a.Len(o.keys(scheduling.InstanceQuery{Failed: true}), 3) })
		require.Len(f, a.saved(), 4)
		must(o.Forget(f.Context(), "ann/"))
		assert.NotContains(f, fmt.Sprint(a.saved()), "ann/")
		must(o.DeleteAll(f.Context(), scheduling.InstanceQuery{Prefix: "bob"}))
		assert.Len(f, a.saved(), 1)
		a.exit()
		b := f.start()
		f.ok(b.cluster().Forget(f.Context(), methodName))
		assert.Empty(f, b.saved())
	}, clustered)
}

func TestACheckpointFollowsARename(t *testing.T) {
	conform(t, func(f *fleet) {
		var c counter
		start := func(job, method string, formerJob, formerMethod []string, b body) *orders {
			o := f.start().declareOrders(ordersTask{Name: method, Formerly: formerMethod, Run: doing(c.then(b))})
			f.ok(o.tasks.Add(registrar.TriggerTask{Name: job, Formerly: formerJob, Trigger: f.hourlyFrom(0), Run: c.then(b)}))
			f.ok(o.tasks.Start(f.Context()))
			return o
		}
		old := start("old job", "old", nil, nil, fail)
		old.put("k", after(0))
		c.await(f, 0, 0)
		old.replica.exit()

		o := start("job", methodName, []string{"old job"}, []string{"old"}, succeed)
		o.replica.awaitMoved("old")
		o.replica.awaitMoved("old job")
		if f.Virtual {
			f.ok(o.tasks.Pause(f.Context(), "job"))
			o.replica.exit()
			f.sleep(2 * hour)
			o = start("job", methodName, nil, nil, succeed)
			f.eventually(func(a *assert.Assertions) { // Someone has looked whether the rows are still needed.
				for _, row := range o.replica.saved() {
					a.True(row.Due.After(f.at(2 * hour)))
				}
			})
		}
		f.ok(o.Retry(f.Context(), "k"))
		f.ok(o.tasks.Retry(f.Context(), "job"))
		c.await(f, 0, 0, 1, 1)
		o.replica.awaitNothingSaved()
	}, clustered)
}

func TestWhatASchedulerCannotHonourIsRefusedByName(t *testing.T) {
	conformEach(t, map[string]func(context.Context, ...scheduling.WriteOption) error{
		"Checkpoint": func(ctx context.Context, opts ...scheduling.WriteOption) error {
			return scheduling.Checkpoint(ctx, 1, opts...)
		},
		"Complete": scheduling.Complete,
	}, func(f *fleet, call func(context.Context, ...scheduling.WriteOption) error) {
		tx := must(openScratchDB(f).BeginTx(f.Context(), nil))
		defer func() { _ = tx.Rollback() }()
		j := f.start().schedule(task{Trigger: after(0), Run: func(ctx context.Context) error { return call(ctx, sqlstore.InTx(tx)) }})
		assert.Equal(f, scheduling.OutcomeFailed, j.awaitFinished().Last.Outcome)
		require.ErrorIs(f, f.failures()[0], errors.ErrUnsupported)
		assert.Regexp(f, `(?i)pool|memory|redis|river`, f.reported())
	}, only("pool", "lone", "memory", "redis", "river"))
}
