package plan_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

func TestPreviousUndoesNext(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for _, expr := range []string{"* * * * * *", "* * 9 * * MON", "0 30 2 * * *", "0 0 18 L * *", "*/7 */13 * 1,2 * *", "0 0 0 29 2 MON"} {
		cron, err := trigger.Cron(expr, trigger.In(berlin))
		require.NoError(t, err)
		for range 100 {
			from := time.Unix(random.Int64N(2e9), 0)
			first, _ := cron.Next(trigger.Context{Now: from})
			second, _ := cron.Next(trigger.Context{Now: first})
			for _, begun := range []plan.Time{0, plan.TimeOf(from), plan.TimeOf(first), plan.TimeOf(first) + 1} {
				require.Equal(t, first, plan.Previous(cron, plan.TimeOf(second), begun).In(berlin), "%s before %v", expr, second)
			}
		}
	}
}

func TestTheFirstOccurrenceWithinBoundsHasNoPrevious(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	cron, err := trigger.Cron("@daily", trigger.In(time.UTC), trigger.StartAt(start))
	require.NoError(t, err)
	require.Zero(t, plan.Previous(cron, plan.TimeOf(start), 0))
}
