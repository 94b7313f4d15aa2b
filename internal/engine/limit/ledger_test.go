package limit_test

import (
	"cmp"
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

func TestGroupsDoNotPassTheirSeniorityOnAndSoStarveATask(t *testing.T) {
	rules := []limit.Rule{{Name: "shared", Max: 1}, {Name: "tenant", Max: 1, PerGroup: true}}
	ledgers, now := map[limit.Key]*limit.Ledger{}, plan.UnixNano(0)
	granted := func(who string, rules []limit.Rule, group string) bool {
		now = now.Add(time.Millisecond)
		request := limit.Request{Who: who, Bounds: limit.Bounds(rules, who, nil, group), Want: 1, Patience: time.Minute}
		request.Changes = 2 // It keeps a place in all its bounds.
		var own []*limit.Ledger
		for _, b := range request.Bounds {
			ledgers[b.Key()] = cmp.Or(ledgers[b.Key()], &limit.Ledger{})
			own = append(own, ledgers[b.Key()])
		}
		return limit.Admit(request, own, now, time.Minute).Granted > 0
	}
	require.True(t, granted("task", rules[:1], ""))
	shared := ledgers[limit.Bounds(rules, "task", nil, "")[0].Key()]

	next, other := "a", "b"
	for round := range 3 {
		shared.Set(limit.Hold{Holder: 1, Count: 1, Until: plan.Never})
		require.False(t, granted("method", rules, next) || granted("method", rules, other) || granted("task", rules[:1], ""))
		shared.Set(limit.Hold{Holder: 1})
		assert.Equal(t, round < 2, granted("method", rules, next), "each group that waited longer goes first once")
		next, other = other, next
	}
	assert.True(t, granted("task", rules[:1], ""))
}
