package conformance

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/scheduling"
)

// failsWithItsData is a method whose error tells whose instance it was.
func failsWithItsData(_ context.Context, data string) error { return errors.New("no mail for " + data) }

// dump gives all that the store has under a name.
func (r *replica) dump(name string) string {
	f := r.fleet
	rows := must(r.store.List(f.Context(), f.namespace, store.ListQuery{Name: name, Limit: 10_000}))
	all := store.HistoryQuery{Name: name, From: time.Unix(0, 0), Before: store.Position{Scheduled: f.at(1000 * hour)}, Limit: 10_000}
	return fmt.Sprint(rows, must(r.store.History(f.Context(), f.namespace, all)))
}

func TestDeleteAllTakesWhatAQuerySelects(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{Run: failsWithItsData})
		for _, key := range []string{"a", "a/1", "a/2", "a/3", "a0", "b/1"} {
			o.put(key, after(hour))
		}
		o.put("a/failed", after(0))
		o.put("b/failed", after(0))
		f.ok(o.Pause(f.Context(), "a/3"))
		o.awaitState("a/failed", scheduling.StateFailed)
		o.awaitState("b/failed", scheduling.StateFailed)

		deleteAll := func(q scheduling.InstanceQuery) int { return must(o.DeleteAll(f.Context(), q)) }
		assert.Equal(f, 1, deleteAll(scheduling.InstanceQuery{Prefix: "a/", Failed: true}))
		assert.Equal(f, 2, deleteAll(scheduling.InstanceQuery{Prefix: "a/", After: "a/1", Limit: 1}))
		o.awaitLeft("a", "a/1", "a0", "b/1", "b/failed")
		assert.Equal(f, []int{5, 0}, []int{deleteAll(scheduling.InstanceQuery{}), deleteAll(scheduling.InstanceQuery{})})
		assert.Len(f, must(o.tasks.History(f.Context(), methodName)), 2, "the method's records stay")

		_, err := o.Forget(f.Context(), "")
		assert.ErrorContains(f, err, "the prefix is empty")
	}, instances)
}

// A cancellingStore ends a context at its first write of many rows.
type cancellingStore struct {
	store.Store
	cancel func()
}

func (s cancellingStore) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	if len(swaps) > 100 {
		s.cancel()
	}
	return s.Store.Swap(ctx, namespace, swaps)
}

func TestDeleteAllWorksInBatchesAndCanBeCancelled(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx, cancel := context.WithCancel(f.Context())
		o := f.start(over(func(s cluster.Store) cluster.Store { return cancellingStore{s, cancel} })).orders(ordersTask{})
		for i := range 4500 {
			o.put(fmt.Sprint(i), after(hour))
		}
		deleted, err := o.DeleteAll(ctx, scheduling.InstanceQuery{})
		require.ErrorIs(f, err, context.Canceled)
		assert.Equal(f, 1000, deleted)

		o.replica.TakeCalls()
		assert.Equal(f, 3500, must(o.DeleteAll(f.Context(), scheduling.InstanceQuery{})))
		assert.Less(f, cost{Calls: o.replica.TakeCalls()}.total(), 20)
	}, only("memory"))
}

func TestDeleteAllRemovesADamagedInstance(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		o.put("a", after(hour))
		o.replica.damage(methodName, "a", func(string) string { return "{" })
		assert.Equal(f, 1, must(o.DeleteAll(f.Context(), scheduling.InstanceQuery{})))
		o.awaitLeft()
	}, clustered, virtual)
}

func TestForgetLeavesNothingOfItsKeys(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		var o *orders
		o = f.start(withLongHistory).orders(ordersTask{Run: func(ctx context.Context, data string) error {
			if run, _ := scheduling.RunFrom(ctx); run.Key == "ann/running" || run.Key == "ann/deleted" {
				_ = g.wait(ctx)
				assert.NoError(f, o.Put(ctx, run.Key, after(hour), data))
			}
			return failsWithItsData(ctx, data)
		}})
		forgetter := o
		if f.Shared { // The first replica then has records that it has yet to store.
			forgetter = f.start(withLongHistory).declareOrders(ordersTask{})
			f.ok(forgetter.tasks.StartStandby(f.Context()))
		}
		for _, key := range []string{"ann/running", "ann/deleted"} {
			o.put(key, after(0))
			o.awaitState(key, scheduling.StateRunning)
		}
		for _, key := range []string{"ann/gone", "bob/failed", "ann/failed"} {
			o.put(key, after(0))
			o.awaitState(key, scheduling.StateFailed)
		}
		o.put("ann/waiting", after(hour))
		assert.Equal(f, 2, must(o.DeleteAll(f.Context(), scheduling.InstanceQuery{Prefix: "ann/g"}))+must(o.DeleteAll(f.Context(), scheduling.InstanceQuery{Prefix: "ann/d"})))

		assert.Equal(f, 3, must(forgetter.Forget(f.Context(), "ann/")))
		g.open()
		o.awaitLeft("bob/failed")
		f.eventually(func(a *assert.Assertions) { a.EqualValues(5, o.status().Failures, "the totals stay") })
		keyOf := func(r scheduling.Record) string { return r.Key }
		assert.Equal(f, "bob/failed", o.status().Last.Key)
		assert.Equal(f, []string{"bob/failed"}, each(must(o.tasks.History(f.Context(), methodName)), keyOf))
		assert.Equal(f, []string{"bob/failed"}, each(must(o.tasks.SearchHistory(f.Context(), methodName, scheduling.HistoryQuery{})).Records, keyOf))
		if f.Shared {
			assert.NotContains(f, o.replica.dump(methodName), "ann")
		}

		f.sleep(second)
		o.put("ann/failed", after(0))
		assert.Equal(f, "ann/failed", o.awaitState("ann/failed", scheduling.StateFailed).Last.Key, "the key may be used again")
		f.eventually(func(a *assert.Assertions) { a.Equal("ann/failed", o.status().Last.Key) })
	}, instances)
}

func TestCountsOfAMethodsInstances(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		o := f.start().orders(ordersTask{Concurrency: 2, Run: func(ctx context.Context, data string) error {
			if data == "data of failed" {
				return failsWithItsData(ctx, data)
			}
			return g.wait(ctx)
		}})
		await := func(want scheduling.InstanceCounts) {
			f.Helper()
			f.eventually(func(a *assert.Assertions) { a.Equal(want, must(o.Counts(f.Context()))) })
		}
		o.put("failed", after(0))
		await(scheduling.InstanceCounts{Failed: 1})
		for i := range 5 {
			o.put(fmt.Sprint(i), after(0))
		}
		o.put("later", after(hour))
		o.put("asked for", after(hour))
		await(scheduling.InstanceCounts{Due: 3, Running: 2, Waiting: 2, Failed: 1})
		f.ok(o.RunNow(f.Context(), "asked for"))
		must(o.Delete(f.Context(), "failed"))
		await(scheduling.InstanceCounts{Due: 4, Running: 2, Waiting: 1})
		g.open()
		await(scheduling.InstanceCounts{Waiting: 1})
	}, instances)
}

func TestACountStopsAtItsCap(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		f.ok(o.tasks.Pause(f.Context(), methodName))
		for i := range scheduling.MaxCount + 1 {
			o.put(fmt.Sprintf("%05d", i), after(0))
		}
		assert.Equal(f, scheduling.InstanceCounts{Due: scheduling.MaxCount}, must(o.Counts(f.Context())))
	}, only("pool", "memory"))
}
