package conformance

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/harness"
)

func TestAHolderThatCannotRenewIsToldThatItsLeaseIsLost(t *testing.T) {
	conform(t, func(f *fleet) {
		a := f.start()
		a.schedule(task{Trigger: rate(day), Run: func(ctx context.Context) error {
			<-ctx.Done()
			assert.ErrorIs(f, context.Cause(ctx), cluster.ErrLeaseLost)
			assert.Len(f, f.runs(), 1, "nobody else has begun")
			time.Sleep(minute)
			return nil
		}})
		onB := f.start().schedule(task{Trigger: rate(day), Run: lasts(2 * minute)})
		a.Cut()
		f.until(30 * second)
		a.Mend()
		f.until(200 * second)
		assert.Equal(f, []string{"0 crashed A", "0 succeeded B"}, onB.lines())
		assert.Contains(f, f.reported(), "is refused: the lease was lost")
	}, clustered, virtual)
}

func TestAnOutageIsReportedOnceAndLosesNoResult(t *testing.T) {
	conform(t, func(f *fleet) {
		ticking := task{Trigger: rate(20*second, misfireAll), Run: lasts(2 * second)}
		onA := f.start().schedule(ticking)
		f.start().schedule(ticking)
		f.until(second)
		f.outage(0, func() {
			f.until(50 * second)
			assert.Len(f, f.runs(), 1)
			assert.Equal(f, 2, strings.Count(f.reported(), "the store cannot be used: "+harness.ErrDown.Error()), "once on each replica")
			assert.NotEmpty(f, onA.Status().State)
			assert.ErrorIs(f, onA.controller().Pause(f.Context()), harness.ErrDown)
		})
		f.until(63 * second)
		assert.Equal(f, inSeconds(0, 20, 40, 60), f.logical())
		assert.Equal(f, "0 succeeded A", onA.lines()[0])
	}, clustered, virtual)
}

func TestLostAnswersNeitherLoseNorDoubleARun(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: after(10 * second), Run: lasts(5 * second), Policy: policy{OnCrash: scheduling.CrashSkip}})
		f.until(9 * second)
		j.replica.Suffer(harness.Unanswered, 2*second) // around the claim
		f.until(14 * second)
		j.replica.Suffer(harness.Unanswered, 5*second) // around the result
		j.awaitDone()
		assert.Equal(f, []string{"10 succeeded A"}, j.lines())
		assert.Len(f, f.runs(), 1)
		assert.NotContains(f, f.reported(), "refused")
	}, clustered, virtual)
}

// A forgetfulStore makes every claim and swap, and loses every other answer to each.
type forgetfulStore struct {
	store.Store
	claims, swaps atomic.Int64
}

func (s *forgetfulStore) Claim(ctx context.Context, namespace string, request store.ClaimRequest) (store.Claimed, error) {
	claimed, err := s.Store.Claim(ctx, namespace, request)
	if s.claims.Add(1)%2 == 1 {
		return store.Claimed{}, harness.ErrLost
	}
	return claimed, err
}

func (s *forgetfulStore) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	written, err := s.Store.Swap(ctx, namespace, swaps)
	if s.swaps.Add(1)%2 == 1 {
		return nil, harness.ErrLost
	}
	return written, err
}

func TestALostAnswerNeitherLosesNorDoublesAnInstance(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start(over(func(s store.Store) store.Store { return &forgetfulStore{Store: s} }))
		o := r.orders(ordersTask{Policy: policy{OnCrash: scheduling.CrashSkip}})
		var want []string
		for i := range 100 {
			want = append(want, fmt.Sprint(i))
			o.put(want[i], after(time.Duration(i/10)*second))
		}
		f.sleep(minute)
		assert.ElementsMatch(f, want, f.keys())
		assert.Equal(f, []int64{100, 0}, []int64{o.status().Runs, o.status().Failures})
	}, clustered, virtual)
}

func TestAStartWhileTheStoreIsAwayCatchesUp(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		r.Cut()
		j := r.declare(task{Trigger: rate(minute)})
		f.until(10100 * time.Millisecond)
		assert.Equal(f, scheduling.StateNew, j.Status().State)
		r.Mend()
		f.until(12 * second)
		assert.Len(f, f.runs(), 1)
	}, clustered, virtual)
}

func TestAnOutageFromBeforeAShardedTaskIsScheduledIsReported(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start((*replica).Cut)
		f.ok(r.tryToServe(service{registrar.New(), f}, task{Trigger: cron("@daily"), Policy: policy{Shards: 2}}))
		f.sleep(5 * second)
		told := each(f.events(scheduling.EventError), func(e scheduling.Event) error { return e.Err })
		assert.ErrorIs(f, errors.Join(told...), harness.ErrDown)
	}, clustered, virtual)
}

func TestAStoreThatLosesItsDataIsFilledAgain(t *testing.T) {
	conform(t, func(f *fleet) {
		wipe := f.memory.Snapshot()
		f.start().schedule(task{Trigger: cron("*/20 * * * * *")})
		f.until(21 * second)
		wipe()
		f.until(41 * second)
		require.Equal(f, inSeconds(20, 40), f.starts())
		assert.Greater(f, f.runs()[1].Token, f.runs()[0].Token)
	}, only("memory"))
}

// A losingStore loses the row of "job" just before a write to it, once its follower's row has
// moved on from the version untold. It does nothing while that is zero.
type losingStore struct {
	store.Store
	untold *atomic.Int64
}

func (s losingStore) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	_, followers, err := s.Get(ctx, namespace, nil, []store.ID{{Name: "post"}})
	untold := s.untold.Load()
	for _, swap := range swaps {
		if err == nil && untold != 0 && followers[0].Version != untold && swap.Name == "job" && swap.Replaces != 0 {
			_, err = s.Put(ctx, namespace, nil, []store.Swap{{Row: swap.Row, Replaces: swap.Replaces, Remove: true}})
		}
	}
	if err != nil {
		return nil, err
	}
	return s.Store.Swap(ctx, namespace, swaps)
}

func TestARowThatIsLostWhileItsFollowersAreToldIsDeclaredAgain(t *testing.T) {
	conform(t, func(f *fleet) {
		var untold atomic.Int64
		for range 2 {
			r := f.start(over(func(s store.Store) store.Store { return losingStore{s, &untold} }))
			r.schedule(follower("post", "job"))
			r.schedule(task{Trigger: cron("*/20 * * * * *"), Followers: []string{"post"}})
		}
		f.until(19 * second)
		untold.Store(f.replicas[0].row("post", "").Version)
		f.until(21 * second)
		untold.Store(0)
		f.until(45 * second)
		assert.Len(f, f.runs(), 4, "each of the two tasks, for 20 and for 40")
	}, clustered, virtual)
}

func TestADamagedRowIsReportedAndStopsNoOther(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start(with(cluster.WithPoolSize(1)))
		r.schedule(task{Trigger: rate(10 * second)})
		r.schedule(task{Name: "other", Trigger: after(15 * second)})
		r.damage("job", "", func(string) string { return "oops" })
		f.until(30 * second)
		assert.Equal(f, inSeconds(0, 15), f.starts())
		assert.Equal(f, 1, strings.Count(f.reported(), "is damaged; remove it with Forget"), f.reported())
	}, clustered, virtual)
}

func TestADamagedInstanceFailsAloneAndSaysWhy(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		for _, key := range []string{"1", "2", "3"} {
			o.put(key, after(second))
		}
		o.replica.damage(methodName, "1", func(state string) string {
			return regexp.MustCompile(`"kind":"[^"]*"`).ReplaceAllString(state, `"kind":"lunar"`)
		})
		o.replica.damage(methodName, "3", func(string) string { return "{" })

		f.sleep(5 * second)
		assert.Equal(f, []string{"2"}, f.keys())
		assert.Regexp(f, `instance "1": [^\n]*cannot follow [^\n]*lunar`, f.reported())
		assert.Regexp(f, `instance "3": [^\n]*is damaged`, f.reported())
		_, found, err := o.Get(f.Context(), "1")
		assert.True(f, found)
		require.ErrorContains(f, err, "lunar")

		o.put("1", after(0))
		o.put("3", after(0))
		f.sleep(second)
		assert.ElementsMatch(f, []string{"1", "2", "3"}, f.keys())
	}, clustered, virtual)
}

func TestALockedInstanceHoldsUpNoOtherAndItsResultIsKept(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		slow := ordersTask{Run: doing(onlyFirst(g.ignoringContext))}
		o := f.start().orders(slow)
		f.start().orders(slow)
		o.put("running", after(0))
		f.awaitRuns(1)
		o.put("due", after(second))
		o.put("other", after(2*second))
		unlockRunning := f.memory.Lock(store.ID{Name: methodName, Key: "running"})
		unlockDue := f.memory.Lock(store.ID{Name: methodName, Key: "due"})
		g.open()
		f.sleep(3 * o.replica.lease)
		assert.Equal(f, []string{"running", "other"}, f.keys())

		unlockRunning()
		unlockDue()
		o.awaitLeft()
		assert.Equal(f, []string{"running", "other", "due"}, f.keys())
	}, only("memory"))
}

func TestAReplicaWithMoreJitterSeesAnInstanceThatIsRunning(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().orders(ordersTask{Run: doing(takes(10 * second))}).put("a", after(0))
		f.awaitRuns(1)
		deployed := f.start().orders(ordersTask{Policy: policy{Jitter: 10 * minute}})
		f.ok(deployed.Pause(f.Context(), "a"))
		f.ok(deployed.Resume(f.Context(), "a"))
		f.sleep(11 * minute)
		assert.Len(f, f.runs(), 1)
	}, only("memory"))
}

func TestAnInstancesTokensRiseWhenTheClockIsSetBack(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{Run: doing(takes(10 * second))})
		o.put("a", leapDay())
		f.sleep(10 * minute)
		f.ok(o.RunNow(f.Context(), "a"))
		f.awaitRuns(1)

		f.memory.StepClock(-5 * minute)
		f.sleep(minute)
		f.ok(o.RunNow(f.Context(), "a"))
		runs := f.awaitRuns(2)
		assert.Greater(f, runs[1].Token, runs[0].Token)
	}, only("memory"))
}
