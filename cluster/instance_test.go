package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/internal/memstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A forgetfulStore makes every write, and loses the answers to some.
type forgetfulStore struct {
	*memstore.Store
	losing              bool
	claims, swaps, rows atomic.Int64
	peeks               atomic.Int64
}

func (s *forgetfulStore) answer(calls *atomic.Int64, err error) error {
	if calls.Add(1)%2 == 1 && s.losing {
		return errors.New("the answer was lost")
	}
	return err
}

func (s *forgetfulStore) ClaimInstances(ctx context.Context, namespace, method string, want cluster.InstanceClaimRequest) ([]cluster.InstanceRow, error) {
	rows, err := s.Store.ClaimInstances(ctx, namespace, method, want)
	return rows, s.answer(&s.claims, err)
}

func (s *forgetfulStore) SwapInstances(ctx context.Context, namespace, method string, swaps []cluster.InstanceSwap) ([]string, error) {
	keys, err := s.Store.SwapInstances(ctx, namespace, method, swaps)
	return keys, s.answer(&s.swaps, err)
}

func (s *forgetfulStore) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	written, err := s.Store.Swap(ctx, namespace, swaps)
	return written, s.answer(&s.rows, err)
}

func (s *forgetfulStore) PeekInstances(ctx context.Context, namespace string, methods []string) (time.Time, []cluster.InstancePeek, error) {
	s.peeks.Add(1)
	return s.Store.PeekInstances(ctx, namespace, methods)
}

// A shop is a replica with methods of instances, of which the first is named "0".
type shop struct {
	orders scheduling.Instances[int]
	tasks  registrar.ScheduledTaskRegistrar

	mu       sync.Mutex
	ran      []int
	failures []error
}

func openShop(t *testing.T, store cluster.Store, methods int) *shop {
	scheduler, err := cluster.NewScheduler(store)
	require.NoError(t, err)
	s := &shop{}
	require.NoError(t, s.tasks.SetScheduler(scheduler))
	require.NoError(t, s.tasks.SetErrorHandler(func(_ context.Context, _ scheduling.Run, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.failures = append(s.failures, err)
	}))
	for i, field := 0, &s.orders; i < methods; i, field = i+1, new(scheduling.Instances[int]) {
		require.NoError(t, s.tasks.Add(registrar.InstancesTask[int]{
			Name: fmt.Sprint(i), Instances: field, Policy: scheduling.Policy{OnCrash: scheduling.CrashSkip},
			Run: func(_ context.Context, id int) error {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.ran = append(s.ran, id)
				return nil
			},
		}))
	}
	require.NoError(t, s.tasks.Start(t.Context()))
	t.Cleanup(func() {
		assert.NoError(t, errors.Join(s.tasks.Destroy(context.Background()), scheduler.Shutdown(context.Background())))
		time.Sleep(time.Minute)
	})
	return s
}

func (s *shop) put(t *testing.T, id int, delay time.Duration) {
	once, err := trigger.After(delay)
	require.NoError(t, err)
	require.NoError(t, s.orders.Put(t.Context(), fmt.Sprint(id), once, id))
}

func (s *shop) after(d time.Duration) (ran []int, failures error) {
	time.Sleep(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ran, errors.Join(s.failures...)
}

func TestALostAnswerNeitherLosesNorDoublesAnInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, &forgetfulStore{Store: memstore.New(time.Now), losing: true}, 1)
		var want []int
		for id := range 100 {
			want = append(want, id)
			s.put(t, id, time.Duration(id/10)*time.Second)
		}
		ran, _ := s.after(time.Minute)
		assert.ElementsMatch(t, want, ran)
		listed, _ := s.tasks.Find("0")
		assert.Equal(t, []int64{100, 0}, []int64{listed.Status.Runs, listed.Status.Failures})
	})
}

func TestAnIdleReplicaPeeksOnceASecondForAllItsMethods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &forgetfulStore{Store: memstore.New(time.Now)}
		s := openShop(t, store, 20)
		s.put(t, 1, time.Hour)
		time.Sleep(1500 * time.Millisecond)
		store.peeks.Store(0)
		time.Sleep(time.Minute)
		assert.Equal(t, []int64{60, 0}, []int64{store.peeks.Load(), store.claims.Load()})
	})
}

func TestADamagedInstanceFailsAloneAndSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, store := t.Context(), memstore.New(time.Now)
		_, err := store.PutInstance(ctx, "default", "0", cluster.InstancePut{Key: "1", Version: 1, Schedule: `{"kind":"lunar"}`, Data: "1"})
		require.NoError(t, err)
		s := openShop(t, store, 1)
		s.put(t, 2, time.Second)
		s.put(t, 3, time.Second)
		rows, err := store.ListInstances(ctx, "default", "0", "3", false, 1)
		require.NoError(t, err)
		_, err = store.SwapInstances(ctx, "default", "0", []cluster.InstanceSwap{{Key: "3", Replaces: rows[0].Version, Version: 1, Due: rows[0].Due, State: "{"}})
		require.NoError(t, err)

		ran, failures := s.after(5 * time.Second)
		assert.ElementsMatch(t, []int{2, 3}, ran)
		assert.ErrorContains(t, failures, `instance "1": this replica cannot follow its stored schedule {"kind":"lunar"}`)
		assert.ErrorContains(t, failures, `instance "3": its stored state "{" is damaged`)
		_, found, err := s.orders.Get(ctx, "1")
		assert.True(t, found)
		require.ErrorContains(t, err, "lunar")

		s.put(t, 1, 0)
		ran, _ = s.after(time.Second)
		assert.ElementsMatch(t, []int{1, 2, 3}, ran)
	})
}
