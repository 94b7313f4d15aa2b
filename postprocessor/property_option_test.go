package postprocessor_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type layered struct {
	_ scheduling.Scheduled `method:"Poll" fixedRate:"${layered.rate}" timeout:"${layered.timeout}"`
}

func (*layered) Poll() {}

func TestAFixedPropertyGoesBeforeTheEnvironmentAndKeepsTheRest(t *testing.T) {
	t.Setenv("LAYERED_RATE", "1h")
	t.Setenv("LAYERED_TIMEOUT", "1m")
	t.Setenv("SCHEDULING_ENABLED", "true")
	pp := postprocessor.New(nil,
		postprocessor.WithProperty("scheduling.enabled", "false"),
		postprocessor.WithProperty("layered.rate", "2h"),
		postprocessor.WithProperty("scheduling.tasks.layered.Poll.retries", "3"))
	t.Cleanup(func() { assert.NoError(t, pp.Destroy(context.Background())) })
	require.NoError(t, pp.Register(&layered{}))
	require.NoError(t, pp.Start(t.Context()))

	task, _ := pp.Registrar().Find("layered.Poll")
	assert.Equal(t, scheduling.StateNew, task.Status.State)
	assert.Equal(t, 2*time.Hour, task.Status.Schedule.Period)
	assert.Equal(t, scheduling.Policy{Timeout: time.Minute, Retries: 3}, task.Policy)
}
