package postprocessor_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHealthFollowsTheLifecycle(t *testing.T) {
	for enabled, runs := range map[string]int{"true": 1, "false": 0} {
		inBubble(t, func(a *app) {
			a.props["scheduling.enabled"] = enabled
			health := func() error { return a.Registrar().Health(a.Context()) }
			a.ok(a.Provide(newTicker), a.Validate(a.Context()))
			assert.ErrorContains(a, health(), "not been started")
			a.start()
			assert.NoError(a, health(), "scheduling.enabled=%s", enabled)
			assert.Len(a, a.after(1), runs)
			a.ok(a.Destroy(a.Context()))
			assert.ErrorContains(a, health(), "destroyed")
		})
	}
}

func TestAFailedStartIsNotHealthy(t *testing.T) {
	inBubble(t, func(a *app) {
		a.props["scheduling.enabled"], a.props["scheduling.pool.size"] = "false", "many"
		assert.Error(a, a.Start(a.Context()))
		assert.Error(a, a.Registrar().Health(a.Context()))
	})
}
