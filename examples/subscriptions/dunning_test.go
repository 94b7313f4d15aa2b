package main

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
)

func TestRemindersStopWhenTheTenantPays(t *testing.T) {
	w := newWorld(t)
	w.play(t, march(1, 1), func(p *process) {
		p.subscribe("acme")
		p.subscribe("globex")
	})
	w.play(t, march(1, 2), func(p *process) { // The first invoices go out, and then no more.
		assert.NoError(t, p.pp.Registrar().Pause(p.t.Context(), "Invoices.Issue"))
	})
	w.play(t, march(4, 3), nil)
	w.play(t, march(5, 3), func(p *process) {
		assert.Equal(t, "200", p.call("POST", "/tenants/acme/payment", ""))
	})
	w.play(t, march(7, 4), nil)
	w.play(t, march(10, 5), nil)

	assert.Equal(t, []string{"Reminder 1: you owe 100 cents."}, w.texts("acme", "Reminder"))
	assert.Empty(t, w.texts("acme", "Your account"))
	assert.Len(t, w.texts("globex", "Reminder"), 2)
	assert.Equal(t, []string{"Your account is suspended."}, w.texts("globex", "Your account"))
}

func TestRemindersGoOnAfterACrash(t *testing.T) {
	before, after := newWorld(t), newWorld(t)
	before.play(t, march(1, 1), func(p *process) { p.subscribe("acme") })
	before.play(t, march(1, 2), func(p *process) {
		assert.NoError(t, p.pp.Registrar().Pause(p.t.Context(), "Invoices.Issue"))
	})
	// The crash comes when the first reminder has committed, and the scheduler has not heard of it.
	springtest.Play(t, march(4, 3), march(4, 3).Add(time.Minute), func(t *testing.T) *postprocessor.PostProcessor {
		p := before.build(t)
		require.NoError(t, p.pp.Registrar().Use(func(ctx context.Context, run scheduling.Run, next func(context.Context) error) error {
			if run.Name == "Dunning.Remind" {
				defer p.crashInto(after)
			}
			return next(ctx)
		}))
		return p.pp
	})
	after.play(t, march(4, 4), nil)
	assert.Equal(t, []string{"Reminder 1: you owe 100 cents."}, after.texts("acme", "Reminder"))

	after.play(t, march(7, 4), nil)
	assert.Len(t, after.texts("acme", "Reminder 2"), 1)
}
