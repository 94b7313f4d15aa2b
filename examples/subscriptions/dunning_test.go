package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
