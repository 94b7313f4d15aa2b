package conformance

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
)

// A cost is what a replica asks of its store in a minute.
type cost struct {
	// Calls counts by the store's method, and Rows those that the calls gave.
	Calls map[string]int
	Rows  int64
}

// A meteredStore counts the rows that it gives.
type meteredStore struct {
	store.Store
	rows atomic.Int64
}

func (s *meteredStore) count(rows []store.Row, err error) ([]store.Row, error) {
	s.rows.Add(int64(len(rows)))
	return rows, err
}

func (s *meteredStore) Claim(ctx context.Context, namespace string, request store.ClaimRequest) (store.Claimed, error) {
	claimed, err := s.Store.Claim(ctx, namespace, request)
	s.rows.Add(int64(len(claimed.Rows)))
	return claimed, err
}

func (s *meteredStore) Get(ctx context.Context, namespace string, tx store.Tx, ids []store.ID) (time.Time, []store.Row, error) {
	now, rows, err := s.Store.Get(ctx, namespace, tx, ids)
	s.rows.Add(int64(len(rows)))
	return now, rows, err
}

func (s *meteredStore) List(ctx context.Context, namespace string, query store.ListQuery) ([]store.Row, error) {
	return s.count(s.Store.List(ctx, namespace, query))
}

func (s *meteredStore) Queued(ctx context.Context, namespace string, query store.QueueQuery) ([]store.Row, error) {
	return s.count(s.Store.Queued(ctx, namespace, query))
}

// costOf starts a replica in a namespace of its own, and measures a minute of it once it has settled.
// Before may first fill that namespace, and then declare gives the replica its work.
func (f *fleet) costOf(before func(), declare func(*replica)) cost {
	f.namespace = fmt.Sprint("fleet of ", len(f.replicas))
	before()
	// The minutes that are compared begin at the same point of every schedule.
	f.sleep(time.Until(time.Now().Truncate(minute).Add(minute)))
	metered := &meteredStore{Store: f.memory}
	r := f.start(over(func(store.Store) store.Store { return metered }))
	defer r.exit()
	declare(r)
	f.sleep(minute + second/2)
	r.TakeCalls()
	metered.rows.Store(0)
	f.sleep(minute)
	return cost{r.TakeCalls(), metered.rows.Load()}
}

func (c cost) total() (total int) {
	for _, calls := range c.Calls {
		total += calls
	}
	return total
}

// assertNoDearer leaves a margin, since the order of goroutines decides which writes share a call.
func (f *fleet) assertNoDearer(few, many cost) {
	f.Helper()
	const margin = 20
	assert.LessOrEqual(f, many.total(), few.total()+margin, "calls: %v, and with few rows %v", many, few)
	assert.LessOrEqual(f, many.Rows, few.Rows+margin, "rows: %v, and with few rows %v", many, few)
}

func TestIdleCallsDoNotGrowWithTheTasks(t *testing.T) {
	conform(t, func(f *fleet) {
		idleWith := func(tasks int) cost {
			return f.costOf(func() {}, func(r *replica) {
				for i := range tasks {
					r.declare(task{Name: fmt.Sprint(i), Trigger: leapDay()})
				}
			})
		}
		one := idleWith(1)
		assert.Equal(f, one.Calls, idleWith(600).Calls)
		assert.LessOrEqual(f, one.total(), 84, "a poll each second, and a heartbeat of two calls every five: %v", one)
	}, only("memory"))
}

func TestAnIdleReplicaPeeksOnceASecondForAllItsMethods(t *testing.T) {
	conform(t, func(f *fleet) {
		idle := f.costOf(func() {}, func(r *replica) {
			for i := range 20 {
				r.orders(ordersTask{Name: fmt.Sprint(i)}).put("a", after(hour))
			}
		})
		assert.Equal(f, []int{60, 0}, []int{idle.Calls["Peek"], idle.Calls["Claim"]})
	}, only("memory"))
}

func TestWorkThatAReplicaCannotDoCostsItNothing(t *testing.T) {
	// Each row leaves that many rows due, with no replica to run them.
	conformEach(t, map[string]func(*fleet, int){
		"tasks that no replica has": func(f *fleet, n int) {
			gone := f.start()
			for i := range n {
				gone.declare(task{Name: fmt.Sprint("old ", i), Trigger: after(10 * second)})
			}
			f.sleep(5 * second)
			gone.exit()
		},
		"a method that no replica has": func(f *fleet, n int) {
			gone := f.start().orders(ordersTask{Name: "old"})
			for i := range n {
				gone.put(fmt.Sprint(i), after(10*second))
			}
			gone.replica.exit()
		},
		"the backlog of another replica's method": func(f *fleet, n int) {
			stuck := f.start(with(cluster.WithPoolSize(2))).orders(ordersTask{Name: "stuck", Run: doing(f.untilCancelled)})
			for i := range 1 + n {
				stuck.put(fmt.Sprint(i), after(0))
			}
		},
	}, func(f *fleet, leave func(*fleet, int)) {
		beside := func(n int) cost {
			return f.costOf(func() { leave(f, n) }, func(r *replica) {
				r.schedule(task{Trigger: cron("*/10 * * * * *")})
				r.orders(ordersTask{}).put("a", cron("5/10 * * * * *"))
			})
		}
		f.assertNoDearer(beside(1), beside(2000))
		live := f.runsWhere(func(r run) bool { return r.Name == "job" || r.Name == methodName })
		require.Len(f, live, 2*24)
		for _, r := range live {
			assert.WithinDuration(f, r.Scheduled, r.Start, 0)
		}
	}, only("memory"))
}

func TestTheBacklogOfAMethodWithNoFreeWorkerCostsNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		behind := func(n int) cost {
			g := f.gate()
			return f.costOf(func() {}, func(r *replica) {
				// The run ends just after the minute that is measured, so that the replica can exit.
				time.AfterFunc(2*minute+second, g.open)
				stuck := r.orders(ordersTask{Name: "stuck", Run: doing(g.wait), Concurrency: 1})
				for i := range 1 + n {
					stuck.put(fmt.Sprint(i), after(0))
				}
				r.orders(ordersTask{}).put("a", cron("5/10 * * * * *"))
			})
		}
		f.assertNoDearer(behind(1), behind(2000))
		assert.Len(f, f.runsWhere(named(methodName)), 2*12)
	}, only("memory"))
}
