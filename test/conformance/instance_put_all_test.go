package conformance

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type spec = scheduling.InstanceSpec[string]

// specs gives n instances whose keys sort as their numbers do.
func specs(n int, t trigger.Trigger, data string) (all []spec) {
	for i := range n {
		all = append(all, spec{Key: fmt.Sprintf("%05d", i), Trigger: t, Data: data})
	}
	return all
}

// countByData reads every instance.
func (o *orders) countByData() map[string]int {
	counts := map[string]int{}
	for q := (scheduling.InstanceQuery{Limit: 1000}); ; {
		page := must(o.List(o.fleet.Context(), q))
		for _, in := range page {
			counts[in.Data]++
			q.After = in.Key
		}
		if len(page) < q.Limit {
			return counts
		}
	}
}

func TestPutAllFollowsTheRulesOfPut(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx, o := f.Context(), f.start().orders(ordersTask{})
		hourly := must(trigger.FixedRate(hour, trigger.InitialDelay(hour)))
		o.put("recurring", hourly)
		o.put("paused", after(day))
		o.put("moved", after(day))
		f.ok(o.Pause(ctx, "paused"))
		next := o.get("recurring").Status.Next
		f.sleep(second)

		f.ok(o.PutAll(ctx, nil))
		f.ok(o.PutAll(ctx, []spec{
			{Key: "recurring", Trigger: hourly, Data: "newer"}, {Key: "paused", Trigger: after(0)},
			{Key: "moved", Trigger: after(0)}, {Key: "new", Trigger: after(0)},
		}))
		o.awaitLeft("paused", "recurring")
		assert.ElementsMatch(f, []string{"moved", "new"}, f.keys())
		assert.Equal(f, "newer", o.get("recurring").Data)
		assert.WithinDuration(f, next, o.get("recurring").Status.Next, 0)
	}, instances)
}

func TestPutAllTakesMoreThanOneWriteHolds(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		f.ok(o.PutAll(f.Context(), specs(700, after(day), "older")))
		f.ok(o.PutAll(f.Context(), specs(2100, after(day), "newer")))
		assert.Equal(f, map[string]int{"newer": 2100}, o.countByData())

		large := strings.Repeat("x", 250_000)
		f.ok(o.PutAll(f.Context(), specs(40, after(day), large)))
		assert.Equal(f, 40, o.countByData()[large])
	}, instances)
}

func TestPutAllMakesFewCalls(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().web(ordersTask{})
		f.ok(o.PutAll(f.Context(), specs(3000, after(day), "")))
		calls := o.replica.TakeCalls()
		assert.Contains(f, []int{3, 4}, calls["Put"], "a reading of the clock may part one call")
		assert.LessOrEqual(f, calls["Get"], 3)
	}, only("memory"))
}

func TestPutAllNamesWhatIsWrong(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		for want, wrong := range map[string]spec{
			"the instance at index 2: the key is empty": {Trigger: after(day)},
			`instance "00001": it is given twice`:       {Key: "00001", Trigger: after(day)},
			`instance "x": the trigger is nil`:          {Key: "x"},
			`instance "x": its data is 300002 bytes`:    {Key: "x", Trigger: after(day), Data: strings.Repeat("x", 300_000)},
		} {
			assert.ErrorContains(f, o.PutAll(f.Context(), append(specs(2, after(day), ""), wrong)), want)
		}
		o.awaitLeft()

		follower := spec{Key: "x", Trigger: must(trigger.AfterTask("other"))}
		assert.ErrorContains(f, o.PutAll(f.Context(), append(specs(2, after(day), ""), follower)), `instance "x": `)
	}, instances)
}

func TestARunMayPutItsOwnKeyAmongOthers(t *testing.T) {
	conform(t, func(f *fleet) {
		var o *orders
		o = f.start().orders(ordersTask{Run: func(ctx context.Context, _ string) error { return o.PutAll(ctx, specs(2, after(day), "next")) }})
		o.put("00000", after(0))
		o.awaitLeft("00000", "00001")
		assert.Equal(f, map[string]int{"next": 2}, o.countByData())
		assert.Len(f, f.runs(), 1)
	}, instances)
}

func TestPutAllFindsKeysUnderAFormerName(t *testing.T) {
	conform(t, func(f *fleet) {
		f.ok(f.start().web(underOldName()).PutAll(f.Context(), specs(30, after(day), "older")))
		o := f.start().web(renamed())
		f.ok(o.PutAll(f.Context(), specs(50, after(day), "newer")))
		assert.Equal(f, map[string]int{"newer": 50}, o.countByData())
	}, clustered)
}

func TestPutAllIsPartOfItsTransaction(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx, o := f.Context(), f.start().orders(ordersTask{})
		f.ok(o.PutAll(ctx, specs(600, after(day), "older")))
		tx := must(o.replica.db.BeginTx(ctx, nil))
		require.NoError(f, o.PutAll(ctx, specs(1200, after(day), "undone"), sqlstore.InTx(tx)))
		f.ok(tx.Rollback())
		assert.Equal(f, map[string]int{"older": 600}, o.countByData())

		tx = must(o.replica.db.BeginTx(ctx, nil))
		require.NoError(f, o.PutAll(ctx, specs(1200, after(day), "newer"), sqlstore.InTx(tx)))
		f.ok(tx.Commit())
		assert.Equal(f, map[string]int{"newer": 1200}, o.countByData())
	}, only("sqlite", "postgres", "mariadb"))
}
