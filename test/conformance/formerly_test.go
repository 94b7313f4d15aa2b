package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func underOldName() ordersTask { return ordersTask{Name: "old"} }

func renamed() ordersTask { return ordersTask{Formerly: []string{"old"}} }

// web starts a process that puts instances, runs none, and is not on the roster.
func (r *replica) web(t ordersTask) *orders {
	o := r.declareOrders(t)
	r.fleet.ok(o.tasks.StartStandby(context.Background()))
	return o
}

// awaitMoved waits until the name has nothing but stubs.
func (r *replica) awaitMoved(name string) {
	f := r.fleet
	f.Helper()
	f.eventually(func(a *assert.Assertions) {
		for _, row := range must(r.store.List(f.Context(), f.namespace, store.ListQuery{Name: name, Limit: 10_000})) {
			a.Equal("stubs", row.Queue, row.Key)
		}
	})
}

func TestAMethodTakesOverWhatItsFormerNameHas(t *testing.T) {
	conform(t, func(f *fleet) {
		old := f.start(withLongHistory).orders(ordersTask{Name: "old", Run: failsWithItsData})
		old.put("failed", after(0))
		old.awaitState("failed", scheduling.StateFailed)
		f.ok(old.tasks.PauseWithReason(f.Context(), "old", "audit"))
		for _, key := range []string{"later", "paused", "both"} {
			old.put(key, after(hour))
		}
		f.ok(old.Pause(f.Context(), "paused"))
		old.put("due", after(0))
		old.replica.exit()
		f.ok(f.start().web(ordersTask{}).Put(f.Context(), "both", after(2*hour), "newer"))

		assert.Equal(f, []string{"both", "due"}, f.start().web(renamed()).keys(scheduling.InstanceQuery{Limit: 2}), "they are listed before they have moved")
		o := f.start(withLongHistory).orders(renamed())
		o.replica.awaitMoved("old")
		assert.Equal(f, "audit", o.status().PauseReason)
		assert.EqualValues(f, 1, o.status().Failures)
		assert.Equal(f, "newer", o.get("both").Data)
		assert.Equal(f, scheduling.StatePaused, o.get("paused").Status.State)
		assert.Equal(f, []string{"failed"}, o.keys(scheduling.InstanceQuery{Failed: true}))
		assert.Len(f, must(o.tasks.SearchHistory(f.Context(), methodName, scheduling.HistoryQuery{Key: "failed"})).Records, 1)
		assert.Empty(f, o.orphans())

		f.ok(o.tasks.Resume(f.Context(), methodName))
		o.awaitLeft("both", "failed", "later", "paused")
		assert.Equal(f, []string{"failed", "due"}, f.keys())
		assert.Equal(f, 1, must(o.Forget(f.Context(), "fail")))
		assert.NotContains(f, o.replica.dump("old")+o.replica.dump(methodName), "data of failed")
	}, clustered)
}

func TestOldAndNewReplicasAgreeOnEachKey(t *testing.T) {
	conform(t, func(f *fleet) {
		old, web, o := f.start().orders(underOldName()), f.start().web(underOldName()), f.start().orders(renamed())
		newWeb := f.start().web(renamed())
		all := []*orders{old, web, o, newWeb}
		for i, putter := range all {
			for j, other := range all {
				key := fmt.Sprint(i, j)
				putter.put(key, after(hour))
				if j%2 == 0 {
					o.replica.awaitMoved("old")
				}
				assert.False(f, must(other.PutIfAbsent(f.Context(), key, after(0), "second")), key)
				assert.Equal(f, "data of "+key, other.get(key).Data)
				assert.True(f, must(other.Delete(f.Context(), key)), key)
				assert.False(f, must(putter.Delete(f.Context(), key)), key)
			}
		}
		o.awaitLeft()
		o.replica.awaitMoved("old")
		assert.Empty(f, f.runs())
		for i, putter := range all {
			putter.put(fmt.Sprint(i), after(0))
		}
		o.awaitLeft()
		assert.ElementsMatch(f, []string{"0", "1", "2", "3"}, f.keys())
		assert.Empty(f, f.failures())
	}, clustered)
}

func TestATakeoverRespectsAUsersTransaction(t *testing.T) {
	conform(t, func(f *fleet) {
		web, o := f.start().web(underOldName()), f.start().orders(renamed())
		inTx := func(by *orders, commit bool, write func(scheduling.WriteOption)) {
			tx := must(by.replica.db.BeginTx(f.Context(), nil))
			write(sqlstore.InTx(tx))
			if commit {
				f.ok(tx.Commit())
			} else {
				f.ok(tx.Rollback())
			}
		}
		inTx(o, true, func(tx scheduling.WriteOption) { o.put("new", after(hour), tx) })
		inTx(web, true, func(tx scheduling.WriteOption) { web.put("old", after(hour), tx) })
		inTx(web, false, func(tx scheduling.WriteOption) { assert.True(f, must(web.Delete(f.Context(), "new", tx))) })
		o.awaitLeft("new", "old")
		inTx(web, true, func(tx scheduling.WriteOption) { assert.True(f, must(web.Delete(f.Context(), "new", tx))) })
		inTx(o, true, func(tx scheduling.WriteOption) { assert.True(f, must(o.Delete(f.Context(), "old", tx))) })
		o.awaitLeft()
	}, only("sqlite", "postgres", "mariadb"))
}

// A dyingStore cuts its replica off at one of its writes, before or after that is applied.
type dyingStore struct {
	store.Store
	// left counts down twice for each write.
	left chan struct{}
	die  func()
}

func (s dyingStore) write(apply func() ([]bool, error)) (written []bool, err error) {
	for _, step := range []func(){func() { written, err = apply() }, func() {}} {
		select {
		case <-s.left:
			step()
		default:
			s.die()
			return nil, errors.New("the process has died")
		}
	}
	return written, err
}

func (s dyingStore) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	return s.write(func() ([]bool, error) { return s.Store.Swap(ctx, namespace, swaps) })
}

func (s dyingStore) SwapPairs(ctx context.Context, namespace string, pairs [][2]store.Swap) ([]bool, error) {
	return s.write(func() ([]bool, error) { return s.Store.SwapPairs(ctx, namespace, pairs) })
}

func TestATakeoverThatIsCutOffLosesAndRepeatsNothing(t *testing.T) {
	points := map[string]int{}
	for i := range 14 {
		points[fmt.Sprint("at ", i)] = i
	}
	conformEach(t, points, func(f *fleet, point int) {
		old := f.start().orders(underOldName())
		old.replica.schedule(task{Name: "old job", Trigger: after(minute)})
		want := []string{""}
		for i := range 300 {
			want = append(want, fmt.Sprint(i))
			old.put(fmt.Sprint(i), after(minute))
		}
		start := func(r *replica) {
			r.orders(renamed())
			r.declare(task{Formerly: []string{"old job"}, Trigger: after(minute)})
		}
		left := make(chan struct{}, point)
		for range point {
			left <- struct{}{}
		}
		var dying *replica
		dying = f.start(over(func(s cluster.Store) cluster.Store { return dyingStore{s, left, func() { dying.Cut() }} }))
		start(dying)
		f.sleep(2 * second)
		dying.Cut()
		if point%4 < 2 { // Otherwise the deploy is rolled back.
			start(f.start())
		}
		f.until(2 * minute)
		assert.ElementsMatch(f, want, f.keys())
	}, only("memory"))
}

func TestARenamedTaskKeepsItsPlacePauseAndHistory(t *testing.T) {
	conform(t, func(f *fleet) {
		start := func(t task) *job {
			t.Trigger, t.Run = rate(10*second), lasts(4*second)
			return f.start(withLongHistory).schedule(t)
		}
		old := start(task{Name: "old"})
		f.until(12 * second)
		j := start(task{Formerly: []string{"old"}})
		f.until(25 * second)
		f.ok(old.Future.(scheduling.Controller).Pause(f.Context()))
		f.until(35 * second)
		assert.Equal(f, scheduling.StatePaused, j.Status().State, "the old replica's controls reach it")
		f.ok(j.Future.(scheduling.Controller).Resume(f.Context()))
		f.until(45 * second)
		j.replica.exit()
		f.until(65 * second)
		j = start(task{Formerly: []string{"old"}})
		old.replica.exit()
		j.replica.exit()
		j = start(task{})
		f.until(75 * second)

		assert.Equal(f, inSeconds(0, 10, 20, 40, 50, 60, 70), f.logical())
		assert.Equal(f, []string{"old", "old", "job", "job", "old", "old", "job"}, each(f.runs(), func(r run) string { return r.Name }))
		assert.EqualValues(f, 7, j.Status().Runs)
		records := must(j.Future.(native.SharedController).SearchHistory(f.Context(), scheduling.HistoryQuery{Outcome: scheduling.OutcomeSucceeded, Limit: 10})).Records
		assert.Len(f, records, 7)
		assert.Empty(f, f.failures())
	}, clustered, virtual)
}

func TestATaskThatHasRunUnderBothNamesGoesOnFromTheNewer(t *testing.T) {
	conform(t, func(f *fleet) {
		for _, t := range []task{{Name: "old"}, {}, {Formerly: []string{"old"}}} {
			t.Trigger = cron("*/10 * * * * *")
			j := f.start().schedule(t)
			f.sleep(20*second + second)
			assert.Len(f, j.history(), map[bool]int{false: 2, true: 6}[t.Formerly != nil])
			j.replica.exit()
		}
		assert.Equal(f, inSeconds(10, 20, 30, 40, 50, 60), f.logical())
	}, clustered, virtual)
}

func TestARenamedChainMissesNoOccurrence(t *testing.T) {
	conform(t, func(f *fleet) {
		start := func(first, second string, formerly ...[]string) *replica {
			formerly = append(formerly, nil, nil)
			r, tasks := f.start(), registrar.New()
			r.connect(tasks)
			f.ok(tasks.Add(registrar.CronTask{Name: first, Run: lasts(5 * time.Second), Expression: "*/10 * * * * *", Formerly: formerly[0]},
				registrar.TriggerTask{Name: second, Run: succeed, Trigger: must(trigger.AfterTask(first)), Formerly: formerly[1]}))
			f.ok(tasks.Start(f.Context()))
			return r
		}
		old := start("old first", "old second")
		f.until(22 * second)
		start("first", "second", []string{"old first"}, []string{"old second"})
		f.until(38 * second)
		old.exit()
		f.until(48 * second)
		followed := f.runsWhere(func(r run) bool { return r.Name == "second" || r.Name == "old second" })
		assert.Equal(f, inSeconds(10, 20, 30, 40), each(followed, func(r run) time.Duration { return r.Scheduled.Sub(f.began) }))
		assert.Empty(f, f.failures())
	}, only("memory"))
}

func TestTheKeyCanBeRemovedAndTheStubsGo(t *testing.T) {
	conform(t, func(f *fleet) {
		slow := with(cluster.WithLease(hour))
		web := f.start().web(underOldName())
		keeping := with(cluster.WithLongHistory(90 * 24 * hour))
		old := f.start(keeping).orders(underOldName())
		old.put("early", after(0))
		old.awaitLeft()
		old.replica.exit()
		web.put("first", after(hour))
		o := f.start(slow).orders(renamed())
		o.replica.awaitMoved("old")
		o.replica.exit()
		o = f.start(slow).orders(ordersTask{})
		web.put("straggler", after(0))
		f.sleep(2 * hour)
		assert.Equal(f, []string{"early", "straggler", "first"}, f.keys())
		o.replica.exit()
		f.sleep(15 * 24 * hour)
		o = f.start(keeping).orders(ordersTask{})
		f.sleep(minute)
		assert.Len(f, must(o.tasks.SearchHistory(f.Context(), methodName, scheduling.HistoryQuery{Key: "early"})).Records, 1)
		must(o.Forget(f.Context(), "early"))
		assert.Equal(f, "[] []", o.replica.dump("old"))
	}, only("memory"))
}

type checkout struct {
	Expiry scheduling.Instances[string] `method:"Expire" formerly:"older, old"`
	_      scheduling.Scheduled         `method:"Sum" cron:"@daily"`
}

func (*checkout) Expire(string) {}
func (*checkout) Sum()          {}

func TestFormerlyAsATagAndAProperty(t *testing.T) {
	conform(t, func(f *fleet) {
		if f.Shared {
			f.start().web(underOldName()).put("a", after(0))
		}
		pp := f.start().application(properties{"scheduling.tasks.checkout.Sum.formerly": " Orders.Sum#2 ,"}, &checkout{})
		formerly := each(pp.Registrar().Tasks(), func(t registrar.ScheduledTask) []string { return t.Formerly })
		assert.Equal(f, []string{"older", "old", "Orders.Sum#2"}, slices.Concat(formerly...))
		if f.Shared {
			f.eventually(func(a *assert.Assertions) { a.Equal([]string{"a"}, f.keys()) })
		}
	}, only("pool", "memory"))
}

func TestStartRefusesAFormerNameThatIsNotFree(t *testing.T) {
	for former, want := range map[string]string{
		"checkout.Sum":    "that is its name now",
		"checkout.Expire": "another task has that name now",
		"old":             `task "checkout.Expire" claims that name too`,
	} {
		pp := postprocessor.New(nil, postprocessor.WithProperties(func(key string) (string, bool) {
			return former, key == "scheduling.tasks.checkout.Sum.formerly"
		}))
		require.NoError(t, pp.Register(&checkout{}))
		assert.ErrorContains(t, pp.Start(t.Context()), want)
	}
}

func TestRiverRefusesFormerly(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		_, err := r.Schedule(r.define(task{Formerly: []string{"old"}, Trigger: rate(hour)}))
		require.ErrorIs(f, err, errors.ErrUnsupported)
		assert.ErrorContains(f, err, "formerly")
	}, only("river"))
}

func TestBulkCallsReachWhatHasYetToMove(t *testing.T) {
	conform(t, func(f *fleet) {
		old := f.start().orders(ordersTask{Name: "old", Run: failsWithItsData})
		for _, key := range []string{"retried", "deleted"} {
			old.put(key, after(0))
			old.awaitState(key, scheduling.StateFailed)
		}
		old.replica.exit()
		web := f.start().web(renamed())
		assert.Equal(f, 1, must(web.DeleteAll(f.Context(), scheduling.InstanceQuery{Prefix: "del"})))
		assert.Equal(f, 1, must(web.RetryAll(f.Context(), scheduling.InstanceQuery{})))
		f.start().orders(renamed()).awaitLeft()
		assert.Equal(f, []string{"retried", "deleted", "retried"}, f.keys())
	}, clustered, virtual)
}
