package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/springtest"
)

func TestATrialExpiresUnlessTheTenantSubscribes(t *testing.T) {
	w := newWorld(t)
	w.play(t, march(1, 9), func(p *process) {
		p.signUp("acme")
		p.subscribe("globex")
	})
	w.play(t, march(15, 8), nil)
	assert.Equal(t, []string{"Welcome to your trial."}, w.texts("acme", ""))

	w.play(t, march(15, 9), nil)
	assert.Equal(t, []string{"Your trial has ended."}, w.texts("acme", "Your trial"))
	assert.Empty(t, w.texts("globex", "Your trial"))
}

func TestASignUpThatFailsSchedulesNothing(t *testing.T) {
	w := newWorld(t)
	w.play(t, march(1, 9), func(p *process) {
		assert.Regexp(t, "^400 email", p.call("PUT", "/tenants/acme", "email=acme"))
		assert.Regexp(t, "^400 a tenant's id", p.call("PUT", "/tenants/a%2Fb", "email=acme@example.com"))
		p.signUp("acme")
	})
	w.play(t, march(2, 9), func(p *process) {
		assert.Regexp(t, "^409", p.call("PUT", "/tenants/acme", "email=acme@example.com"))
	})
	assert.Len(t, w.texts("acme", "Welcome"), 1)
}

// This test needs no clock: Validate checks every tag, and RunInstance runs one instance now.
func TestExpireEndsTheTrial(t *testing.T) {
	p := newWorld(t).build(t)
	tasks := springtest.Validate(t, p.pp)
	p.signUp("acme")

	require.NoError(t, tasks.RunInstance("Trials.Expire", "acme/trial"))
	assert.Contains(t, p.call("GET", "/tenants/acme", ""), `"state":"expired"`)
}
