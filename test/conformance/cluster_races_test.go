package conformance

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/scheduling"
)

// A lateStore answers a claim only once its instances are gone, as if others had run them meanwhile.
type lateStore struct{ store.Store }

func (s lateStore) Claim(ctx context.Context, namespace string, request store.ClaimRequest) (store.Claimed, error) {
	claimed, err := s.Store.Claim(ctx, namespace, request)
	for _, row := range claimed.Rows {
		if err == nil {
			_, err = s.Swap(ctx, namespace, []store.Swap{{Row: row, Replaces: row.Version, Remove: true}})
		}
	}
	return claimed, err
}

func TestALateClaimDoesNotBringAnInstanceBack(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start(over(func(s store.Store) store.Store { return lateStore{s} })).orders(renamed())
		o.put("gone", cron("*/10 * * * * *"))
		f.until(15 * second)
		assert.Empty(f, o.keys(scheduling.InstanceQuery{}))
		assert.Empty(f, f.runs())
	}, clustered, virtual)
}

func TestEachReplicaSoonTriesDataThatNoneCanDecode(t *testing.T) {
	conform(t, func(f *fleet) {
		var o *orders
		for i := range 5 {
			r := f.start()
			r.SetLatency(time.Duration(1+5*i) * time.Millisecond)
			o = r.orders(ordersTask{})
		}
		untyped, _ := o.tasks.Instances(methodName)
		for i := range 10 {
			f.ok(untyped.Put(f.Context(), fmt.Sprint(i), after(0), []byte(`{"id":1}`)))
			f.sleep(12 * second)
			require.Len(f, o.keys(scheduling.InstanceQuery{Failed: true}), i+1)
		}
	}, only("memory"))
}

func TestAnOldNameInterruptsRunsUnderTheNewOne(t *testing.T) {
	conform(t, func(f *fleet) {
		old := f.start().orders(underOldName())
		g, next := f.gate(), renamed()
		next.Run = doing(g.wait)
		o := f.start().orders(next)
		f.sleep(10 * second)
		o.put("1", after(0))
		f.awaitRuns(1)
		f.ok(old.tasks.Interrupt(f.Context(), "old"))
		o.awaitState("1", scheduling.StateFailed)
	}, clustered, virtual)
}

func TestAnInstanceWithAnEmptyStateIsKeptAsDamaged(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		o.put("1", after(second))
		o.replica.damage(methodName, "1", func(string) string { return "{}" })
		f.sleep(5 * second)
		assert.Regexp(f, `instance "1": [^\n]*is damaged`, f.reported())
		assert.NotEmpty(f, o.replica.row(methodName, "1").Data)

		o.put("1", after(0))
		f.awaitRuns(1)
	}, clustered, virtual)
}

func TestRowsThatNoneCanDecodeDoNotEachKeepToOneReplica(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().orders(ordersTask{})
		o := f.start().orders(ordersTask{})
		untyped, _ := o.tasks.Instances(methodName)
		for round := 1; round <= 10; round++ {
			for i := range time.Duration(2) {
				f.ok(untyped.Put(f.Context(), fmt.Sprint(round, "-", i), after(2*second+i*800*time.Millisecond), []byte(`{"id":1}`)))
			}
			f.sleep(14 * second)
			require.Len(f, o.keys(scheduling.InstanceQuery{Failed: true}), 2*round)
		}
	}, only("memory"))
}
