package limit_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/plan"
)

func TestARateOfAnySizeIsKeptAndNearlyUsedUpInLittleSpace(t *testing.T) {
	for _, most := range []int{1, 100, 5000} {
		random := rand.New(rand.NewPCG(1, uint64(most)))
		rule := limit.Rule{Max: most, Period: time.Second}
		request := limit.Request{Bounds: limit.Bounds([]limit.Rule{rule}, "task", nil, ""), Want: 1}
		var ledger limit.Ledger
		var starts []plan.Time
		const periods = 10
		first := plan.UnixNano(0)
		for now := first; now < first.Add(periods*rule.Period); now = now.Add(time.Duration(random.IntN(300_000))) {
			ledger.Expire(now)
			if limit.Admit(request, []*limit.Ledger{&ledger}, now, time.Second).Granted == 1 {
				ledger.AddStart(limit.Start{Count: 1, Until: now.Add(rule.Period)}, rule)
				starts = append(starts, now)
			}
			require.Less(t, len(ledger.Starts), 400)
		}
		for i := range starts[most:] {
			require.GreaterOrEqual(t, starts[i+most].Sub(starts[i]), rule.Period)
		}
		assert.GreaterOrEqual(t, float64(len(starts)), 0.98*periods*float64(most))
	}
}

func TestALedgerTellsWhenItsRateWasUsedUp(t *testing.T) {
	rule, first := limit.Rule{Max: 3, Period: time.Second}, plan.UnixNano(0)
	var ledger limit.Ledger
	ledger.AddStart(limit.Start{Count: 2, Until: first.Add(time.Second)}, rule)
	ledger.AddStart(limit.Start{Count: 1, Until: first.Add(1500 * time.Millisecond)}, rule)
	for after, usedUp := range map[time.Duration]bool{499 * time.Millisecond: false, 500 * time.Millisecond: true, 999 * time.Millisecond: true, time.Second: false} {
		assert.Equal(t, usedUp, ledger.UsedUpAt(first.Add(after), rule), after)
	}
}
