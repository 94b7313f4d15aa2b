package postprocessor_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type order struct{ ID int }

type orders struct {
	Expiry scheduling.Instances[order] `method:"Expire" name:"expiry" concurrency:"${at.once:1}" retries:"1"`

	mu      sync.Mutex
	expired []string
}

func (o *orders) Expire(ctx context.Context, data order) error {
	run, _ := scheduling.RunFrom(ctx)
	o.mu.Lock()
	o.expired = append(o.expired, run.Key)
	o.mu.Unlock()
	time.Sleep(time.Second)
	if data.ID < 0 {
		return errors.New("no such order")
	}
	return nil
}

func TestAnInstancesFieldIsBoundFromStartUntilDestroy(t *testing.T) {
	inBubble(t, func(a *app) {
		o, now := &orders{}, must(trigger.After(0))
		a.ok(a.Register(o))
		require.ErrorContains(a, o.Expiry.Put(a.Context(), "early", now, order{}), "after Start")
		a.start()
		a.ok(o.Expiry.Put(a.Context(), "good", now, order{1}), o.Expiry.Put(a.Context(), "bad", now, order{-1}))
		time.Sleep(time.Minute)
		synctest.Wait()
		assert.Equal(a, []string{"good", "bad", "bad"}, o.expired)

		untyped, ok := a.Registrar().Instances("expiry")
		require.True(a, ok)
		left := must(untyped.List(a.Context(), scheduling.InstanceQuery{}))
		require.Len(a, left, 1)
		assert.JSONEq(a, `{"ID":-1}`, string(left[0].Data))
		assert.Equal(a, scheduling.StateFailed, left[0].Status.State)

		a.ok(a.Destroy(a.Context()))
		require.ErrorIs(a, o.Expiry.Put(a.Context(), "late", now, order{}), scheduling.ErrShutdown)
	})
}

func TestReloadChangesTheConcurrencyOfInstances(t *testing.T) {
	inBubble(t, func(a *app) {
		o := &orders{}
		a.props["scheduling.pool.size"] = "8"
		a.ok(a.Register(o))
		a.start()
		for _, key := range []string{"a", "b", "c", "d"} {
			a.ok(o.Expiry.Put(a.Context(), key, must(trigger.After(0)), order{}))
		}
		active := func() int {
			synctest.Wait()
			return len(must(a.Registrar().Running(a.Context(), "expiry")))
		}
		assert.Equal(a, 1, active())
		a.props["scheduling.tasks.expiry.concurrency"] = "3"
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, 3, active())
	})
}

func TestAPutOnAPoolIsRefusedWhileSchedulingIsDisabled(t *testing.T) {
	inBubble(t, func(a *app) {
		o := &orders{}
		a.props["scheduling.enabled"] = "false"
		a.ok(a.Register(o))
		a.start()
		assert.ErrorContains(a, o.Expiry.Put(a.Context(), "a", must(trigger.After(0)), order{}), "would never run")
		assert.Empty(a, must(o.Expiry.List(a.Context(), scheduling.InstanceQuery{})))
	})
}

type misdeclared struct {
	OtherType scheduling.Instances[string] `method:"Expire"`
	hidden    scheduling.Instances[order]  `method:"Expire"`
	Pointer   *scheduling.Instances[order] `method:"Expire"`
	Untagged  scheduling.Instances[order]
	Timed     scheduling.Instances[order] `method:"Expire" cron:"@daily" concurrency:"0" overlap:"allow" concurency:"2"`
}

func (m *misdeclared) Expire(ctx context.Context, o order) error {
	return m.hidden.Put(ctx, "", nil, o)
}

func TestMistakesInInstancesFields(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(a.Register(&misdeclared{}))
		err := a.Start(a.Context())
		for _, want := range []string{
			"but its field holds string", "no method is named", "hidden is not exported", "Pointer is a pointer", `cron "@daily": it does not go on an Instances field`,
			`concurrency "0": not a number of runs`, "two runs of one key never overlap", `did you mean "concurrency"`,
		} {
			assert.ErrorContains(a, err, want)
		}
	})
}
