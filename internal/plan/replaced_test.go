package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

func TestARateThatIsReplacedBeforeItsTurnDropsThePointsOfItsOwnGrid(t *testing.T) {
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	minute := func(n time.Duration) plan.Time { return plan.TimeOf(noon.Add(n * time.Minute)) }
	slow, err := trigger.FixedDelay(time.Hour)
	require.NoError(t, err)
	rate, err := trigger.FixedRate(10*time.Minute, trigger.StartAt(noon))
	require.NoError(t, err)

	s := plan.Step{State: &plan.State{}, Totals: &plan.Totals{}, Rules: &plan.Rules{}, Trigger: slow, Now: minute(0)}
	s.Start()
	require.NotNil(t, s.Claim(plan.Claim{ID: 1}))
	s.Now, s.Trigger = minute(7), rate
	s.Deploy(slow)
	s.Now, s.Trigger = minute(22), slow
	s.Deploy(rate)

	require.Len(t, s.Records, 1)
	assert.Equal(t, minute(10), s.Records[0].Scheduled)
	assert.Equal(t, 2, s.Records[0].Count)
}
