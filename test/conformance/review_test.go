package conformance

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
)

// This file has the cases in which due work could be passed over, or wait where no replica looks.

// A distantStore takes a while to answer peeks and claims.
type distantStore struct {
	cluster.Store
	peek, claim time.Duration
}

func (s distantStore) Peek(ctx context.Context, namespace string, queues []string) (time.Time, []time.Time, error) {
	time.Sleep(s.peek)
	return s.Store.Peek(ctx, namespace, queues)
}

func (s distantStore) Claim(ctx context.Context, namespace string, request store.ClaimRequest) (store.Claimed, error) {
	defer time.Sleep(s.claim)
	return s.Store.Claim(ctx, namespace, request)
}

func answersAfter(peek, claim time.Duration) replicaOption {
	return over(func(s cluster.Store) cluster.Store { return distantStore{s, peek, claim} })
}

func TestAStoreThatIsSlowerThanThePollsStillHasItsWorkRun(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start(answersAfter(1100*time.Millisecond, 0))
		r.declare(task{Trigger: after(0)})
		r.orders(ordersTask{}).put("a", after(0))
		f.sleep(10 * second)
		assert.ElementsMatch(f, []string{"", "a"}, f.keys())
	}, only("memory"))
}

func TestAStreamOfPutsInTransactionsHoldsUpNoRun(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start(answersAfter(20*time.Millisecond, 0)).orders(ordersTask{})
		for i := range 100 {
			tx := must(o.replica.db.BeginTx(f.Context(), nil))
			o.put(fmt.Sprint(i), after(0), sqlstore.InTx(tx))
			f.ok(tx.Commit())
			f.sleep(5 * time.Millisecond)
		}
		assert.Greater(f, len(f.runs()), 50)
	}, only("sqlite"))
}

func TestLockedTasksAreReportedAndStopNoOther(t *testing.T) {
	conformEach(t, map[string]int{"alone": 1, "in a fleet": 3}, func(f *fleet, replicas int) {
		const locked = 12
		name := func(i int) string { return fmt.Sprint("locked ", i) }
		for range replicas {
			r := f.start()
			for i := range locked {
				r.schedule(task{Name: name(i), Trigger: at(f.at(10 * second))})
			}
			r.schedule(task{Name: "free", Trigger: rate(second)})
		}
		for i := range locked {
			defer f.memory.Lock(store.ID{Name: name(i)})()
		}
		f.until(30 * second)
		assert.GreaterOrEqual(f, len(f.runsWhere(named("free"))), 28)
		for i := range locked {
			assert.Contains(f, f.reported(), fmt.Sprintf("task %q: its row is locked", name(i)))
		}
	}, only("memory"))
}

func TestATaskThatIsScheduledAgainDuringItsRunGoesOnAfterIt(t *testing.T) {
	conform(t, func(f *fleet) {
		r, job := f.start(), task{Trigger: rate(2 * second), Run: takes(second)}
		first := r.schedule(job)
		f.awaitRuns(1)
		first.Cancel()
		r.schedule(job)
		f.until(5 * second)
		assert.Equal(f, inSeconds(0, 2, 4), f.starts())
	}, only("memory"))
}

func TestAControlFromAReplicaThatHasWithdrawnReachesOneThatLives(t *testing.T) {
	conform(t, func(f *fleet) {
		const tasks = 20
		serve := func() (r *replica, jobs []*job) {
			r = f.start()
			for i := range tasks {
				jobs = append(jobs, r.schedule(task{Name: fmt.Sprint(i), Trigger: leapDay()}))
			}
			return r, jobs
		}
		serve()
		leaver, _ := serve()
		_, jobs := serve()
		for _, j := range jobs {
			j.Cancel()
		}
		f.linger()
		leaver.exit()
		f.sleep(2 * minute)
		for _, j := range jobs {
			f.ok(as[native.SharedController](f, j.Future).Shared().RunNow(f.Context()))
		}
		f.sleep(2 * second)
		assert.Len(f, f.runs(), tasks)
	}, only("memory"))
}

func TestAFreeReplicaFindsItsTaskBehindThoseThatOnlyABusyOneHas(t *testing.T) {
	conform(t, func(f *fleet) {
		busy, shared := f.start(with(cluster.WithPoolSize(1))), task{Name: "shared", Trigger: at(f.at(5 * second))}
		busy.schedule(task{Name: "long", Trigger: after(0), Run: takes(15 * second)})
		for i := range 2 * workers {
			busy.schedule(task{Name: fmt.Sprint(i), Trigger: after(second)})
		}
		busy.schedule(shared)
		f.start().schedule(shared)
		f.until(7 * second)
		assert.Len(f, f.runsWhere(named("shared")), 1)
	}, only("memory"))
}

func TestAClaimThatIsAnsweredDuringAShutdownBeginsNoRun(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start(answersAfter(0, 10*time.Millisecond))
		slowObserver := &scheduling.Hooks{Observers: []scheduling.Observer{func(e scheduling.Event) {
			if e.Kind == scheduling.EventCancelled {
				time.Sleep(20 * time.Millisecond)
			}
		}}}
		r.schedule(task{Name: "first to be cancelled", Trigger: leapDay(), Hooks: slowObserver})
		r.schedule(task{Name: "last", Trigger: after(10 * second), Run: takes(5 * second)})
		f.until(10005 * time.Millisecond)
		r.exit()
		assert.Empty(f, f.runs())
		f.start().schedule(task{Name: "last", Trigger: after(10 * second)})
		f.linger()
		assert.Equal(f, []int{1}, f.attempts())
	}, only("memory"))
}

func TestReplicasThatStopLeaveNoRowsOfTheirOwn(t *testing.T) {
	conform(t, func(f *fleet) {
		for i := range 3 {
			r := f.start()
			r.schedule(task{Name: fmt.Sprint(i), Trigger: after(0), Run: takes(6 * second)}).awaitDone()
			r.exit()
		}
		rows := must(f.memory.List(f.Context(), f.namespace, store.ListQuery{Limit: 10}))
		assert.Equal(f, []string{""}, each(rows, func(row store.Row) string { return row.Key }), "only the roster stays")
	}, only("memory"))
}

func TestPutsInRivalTransactionsLeaveTheLastDataToRunAndNeverOverlap(t *testing.T) {
	conform(t, func(f *fleet) {
		const keys, rounds = 4, 25
		var mu sync.Mutex
		running, ran := map[string]bool{}, map[string][]string{}
		method := ordersTask{Run: func(ctx context.Context, data string) error {
			key := runOf(ctx).Key
			mu.Lock()
			assert.False(f, running[key], "two runs of %s overlap", key)
			running[key], ran[key] = true, append(ran[key], data)
			mu.Unlock()
			time.Sleep(10 * time.Millisecond)
			mu.Lock()
			defer mu.Unlock()
			running[key] = false
			return nil
		}}
		replicas := []*orders{f.start().orders(method), f.start().orders(method)}
		var putting sync.WaitGroup
		for name, o := range replicas {
			putting.Go(func() {
				for i := range keys * rounds {
					tx := must(o.replica.db.BeginTx(f.Context(), nil))
					data, end := fmt.Sprint(name, " ", i/keys), tx.Commit
					if i/keys%3 == 1 {
						data, end = "rolled back", tx.Rollback
					}
					assert.NoError(f, o.Put(f.Context(), fmt.Sprint(i%keys), after(0), data, sqlstore.InTx(tx)))
					time.Sleep(time.Duration(i%7) * time.Millisecond)
					assert.NoError(f, end())
				}
			})
		}
		putting.Wait()
		replicas[0].awaitLeft()
		mu.Lock()
		defer mu.Unlock()
		assert.Len(f, ran, keys)
		for key, data := range ran {
			assert.Contains(f, []string{"0 24", "1 24"}, data[len(data)-1], key)
			assert.NotContains(f, data, "rolled back", key)
			assert.Len(f, slices.Compact(slices.Sorted(slices.Values(data))), len(data), "%s ran twice with the same data", key)
		}
	}, only("postgres"))
}
