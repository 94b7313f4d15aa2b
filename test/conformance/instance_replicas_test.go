package conformance

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
)

func TestReplicasRunEachInstanceOnce(t *testing.T) {
	conform(t, func(f *fleet) {
		first := f.start().orders(ordersTask{})
		f.ok(first.tasks.Cancel(methodName))
		var keys []string
		for i := range 100 {
			keys = append(keys, fmt.Sprint(i))
			first.put(keys[i], after(0))
		}
		first.replica.exit()
		f.start().schedule(task{Trigger: leapDay()})
		f.linger()
		require.Empty(f, f.runs(), "a replica that lacks the method leaves them alone")

		f.start().orders(ordersTask{})
		o := f.start().orders(ordersTask{})
		o.awaitLeft()
		assert.ElementsMatch(f, keys, f.keys())
		f.eventually(func(a *assert.Assertions) { a.EqualValues(len(keys), o.status().Runs) })
	}, instances, shared)
}

type tenants struct {
	Reports scheduling.Instances[string] `method:"Send" name:"orders"`
}

func (*tenants) Send(string) {}

func TestAReplicaWithSchedulingDisabledPutsForTheOthers(t *testing.T) {
	conform(t, func(f *fleet) {
		web := &tenants{}
		f.start().application(properties{"scheduling.enabled": "false"}, web)
		f.ok(web.Reports.Put(f.Context(), "a", after(0), ""))
		f.linger()
		assert.Empty(f, f.runs())
		worker := f.start().orders(ordersTask{})
		assert.Equal(f, worker.replica.Name, f.awaitRuns(1)[0].On.Name)
	}, instances, shared)
}

func TestAnInstanceWhoseReplicaCrashesFollowsOnCrash(t *testing.T) {
	conformEach(t, map[string]scheduling.CrashPolicy{"rerun": scheduling.CrashRerun, "skip": scheduling.CrashSkip}, func(f *fleet, onCrash scheduling.CrashPolicy) {
		r := f.start(withSteadyLease)
		r.orders(ordersTask{Policy: policy{OnCrash: onCrash}, Run: doing(f.untilCancelled)}).put("a", after(0))
		f.awaitRuns(1)
		r.Cut()
		o := f.start(withSteadyLease).orders(ordersTask{Policy: policy{OnCrash: onCrash}})
		if onCrash == scheduling.CrashSkip {
			assert.Equal(f, scheduling.OutcomeCrashed, o.awaitState("a", scheduling.StateFailed).Last.Outcome)
			assert.Len(f, f.runs(), 1)
			return
		}
		o.awaitLeft()
		runs := f.runs()
		require.Equal(f, []int{1, 2}, f.attempts())
		assert.WithinDuration(f, runs[0].Scheduled, runs[1].Scheduled, 0)
		assert.Greater(f, runs[1].Token, runs[0].Token)
	}, instances, shared)
}

func TestAnInstanceIsHandedOverAtAShutdown(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start(withGrace(0))
		r.orders(ordersTask{Run: doing(f.untilCancelled)}).put("a", after(0))
		f.awaitRuns(1)
		require.ErrorContains(f, r.stop(), `task "orders"`)
		f.start().orders(ordersTask{}).awaitLeft()
		assert.Equal(f, []int{1, 2}, f.attempts())
	}, instances, shared)
}

func TestAnInstancesResultWaitsOutAnOutage(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		slow := ordersTask{Run: doing(g.wait)}
		a := f.start(withBriefLease).orders(slow)
		a.put("a", after(0))
		f.awaitRuns(1)
		b := f.start(withBriefLease).orders(slow)
		f.sleep(briefLease + 2*second) // The run outlasts its first lease.
		a.replica.Cut()
		b.replica.Cut()
		g.open()
		f.sleep(briefLease + second)
		require.Error(f, b.Put(f.Context(), "b", after(0), ""))
		assert.NotZero(f, b.status().StaleSince)
		a.replica.Mend()
		b.replica.Mend()
		b.awaitLeft()
		assert.Len(f, f.runs(), 1)
	}, instances, shared, virtual)
}

func TestAnInstanceExistsIfAndOnlyIfItsTransactionCommits(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx, o := f.Context(), f.start().orders(ordersTask{})
		o.put("old", leapDay())
		for _, commits := range []bool{false, true} {
			tx := must(o.replica.db.BeginTx(ctx, nil))
			require.NoError(f, o.Put(ctx, "new", after(0), "", sqlstore.InTx(tx)))
			assert.False(f, must(o.PutIfAbsent(ctx, "new", after(day), "", sqlstore.InTx(tx))))
			assert.True(f, must(o.Delete(ctx, "old", sqlstore.InTx(tx))))
			f.linger()
			assert.Empty(f, f.runs())
			if commits {
				f.ok(tx.Commit())
			} else {
				f.ok(tx.Rollback())
				o.awaitLeft("old")
			}
			require.Error(f, o.Put(ctx, "late", after(0), "", sqlstore.InTx(tx)))
		}
		o.awaitLeft()
		assert.Equal(f, []string{"new"}, f.keys())
	}, only("sqlite", "postgres", "mariadb"))
}

func TestATransactionOfPgxIsHonouredOrRefused(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx, o := f.Context(), f.start().orders(ordersTask{})
		conn := must(pgx.Connect(ctx, postgres.get(f).URL))
		defer conn.Close(context.Background())
		put := func(key string, then error) error {
			return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return errors.Join(o.Put(ctx, key, after(day), "", sqlstore.InTx(tx)), then) })
		}
		require.ErrorIs(f, put("undone", errBroken), errBroken)
		if err := put("done", nil); f.Name() == t.Name()+"/postgres" {
			f.ok(err)
			o.awaitLeft("done")
		} else {
			require.ErrorIs(f, err, errors.ErrUnsupported)
			o.awaitLeft()
		}
	}, only("postgres", "mariadb", "redis"))
}

func TestALongTransactionHoldsUpOnlyItsOwnInstances(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx, g := f.Context(), f.gate()
		slow := ordersTask{Run: doing(onlyFirst(g.ignoringContext))}
		o := f.start(withSteadyLease).orders(slow)
		f.start(withSteadyLease).orders(slow)
		o.put("running", after(0))
		f.awaitRuns(1)
		f.ok(o.tasks.Pause(ctx, methodName))
		o.put("due", after(0))

		tx := must(o.replica.db.BeginTx(ctx, nil))
		defer func() { _ = tx.Rollback() }()
		for _, key := range []string{"running", "due", "new"} {
			o.put(key, after(0), sqlstore.InTx(tx))
		}
		assert.False(f, must(o.Delete(ctx, "other 1", sqlstore.InTx(tx))))
		f.ok(o.tasks.Resume(ctx, methodName))
		g.open()
		o.put("other 0", after(0))
		o.put("other 2", after(0))
		f.awaitRuns(3)
		f.sleep(steadyLease + 3*second)
		assert.ElementsMatch(f, []string{"running", "other 0", "other 2"}, f.keys())

		f.ok(tx.Rollback())
		o.awaitLeft()
		assert.ElementsMatch(f, []string{"running", "other 0", "other 2", "due"}, f.keys(), "the run that ended under the lock is not repeated")
	}, only("postgres", "mariadb"))
}
