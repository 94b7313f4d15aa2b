package conformance

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/scheduling"
)

// withFourWorkers leaves one more for declared tasks.
var withFourWorkers = with(cluster.WithPoolSize(5))

// claimsOfABacklog counts those that 400 quick runs take.
func (f *fleet) claimsOfABacklog(policy scheduling.Policy) int {
	f.ok(f.start().web(ordersTask{}).PutAll(f.Context(), specs(400, after(0), "")))
	var active atomic.Int64
	o := f.start(withFourWorkers).orders(ordersTask{Policy: policy, Run: func(context.Context, string) error {
		assert.LessOrEqual(f, active.Add(1), int64(4))
		time.Sleep(time.Millisecond)
		active.Add(-1)
		return nil
	}})
	o.awaitLeft()
	assert.Len(f, f.runs(), 400)
	return o.replica.TakeCalls()["Claim"]
}

func TestABacklogOfQuickRunsTakesFewClaims(t *testing.T) {
	conform(t, func(f *fleet) { assert.Less(f, f.claimsOfABacklog(scheduling.Policy{}), 50) }, only("memory"))
}

func TestWhatACrashWouldSkipIsNotClaimedAhead(t *testing.T) {
	conform(t, func(f *fleet) {
		assert.GreaterOrEqual(f, f.claimsOfABacklog(scheduling.Policy{OnCrash: scheduling.CrashSkip}), 100)
	}, only("memory"))
}

func TestRowsThatWereClaimedAheadOfSlowRunsGoBack(t *testing.T) {
	conform(t, func(f *fleet) {
		f.ok(f.start().web(ordersTask{}).PutAll(f.Context(), specs(100, after(0), "")))
		g := f.gate()
		var begun atomic.Int64
		o := f.start(withFourWorkers).orders(ordersTask{Run: func(ctx context.Context, _ string) error {
			if begun.Add(1) > 30 {
				return g.ignoringContext(ctx)
			}
			time.Sleep(time.Millisecond)
			return nil
		}})
		f.sleep(second)
		assert.Len(f, must(o.replica.store.Queued(f.Context(), f.namespace, store.QueueQuery{Queue: store.Running, Limit: 100})), 4)

		g.open()
		o.awaitLeft()
		assert.Len(f, f.runs(), 100)
		for _, r := range f.runs() {
			assert.Equal(f, 1, r.Attempt, "a row that was given back has had no attempt")
		}
	}, only("memory"))
}

func TestARowThatGoesBackFreesItsPlaceInALimit(t *testing.T) {
	conform(t, func(f *fleet) {
		f.ok(f.start().web(ordersTask{}).PutAll(f.Context(), specs(100, after(0), "")))
		g := f.gate()
		var begun atomic.Int64
		method := ordersTask{Policy: policy{Limit: "8"}, Run: func(ctx context.Context, _ string) error {
			if begun.Add(1) > 30 {
				return g.ignoringContext(ctx)
			}
			time.Sleep(time.Millisecond)
			return nil
		}}
		f.start(withFourWorkers).orders(method)
		f.sleep(second)
		o := f.start(withFourWorkers).orders(method)
		f.sleep(3 * second)
		assert.Len(f, f.runs(), 30+8)
		g.open()
		o.awaitLeft()
	}, only("memory"))
}
