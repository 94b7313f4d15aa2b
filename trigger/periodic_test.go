package trigger_test

import (
	"testing"
	"time"

	robfig "github.com/robfig/cron/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/trigger"
)

func second(n int) time.Time { return time.Date(2030, 1, 1, 0, 0, n, 0, time.UTC) }

func TestFirstAndNextTimes(t *testing.T) {
	// The occurrence at 10 s began at 32 s and ended at 55 s.
	slowRun := trigger.Context{Now: second(55), LastScheduled: second(10), LastStart: second(32), LastCompletion: second(55)}
	const ten, end = 10 * time.Second, -1
	for _, c := range []struct {
		d           trigger.Description
		first, next int
	}{
		{trigger.Description{Kind: trigger.KindFixedRate, Period: ten, Misfire: trigger.MisfireOnce}, 0, 40},
		{trigger.Description{Kind: trigger.KindFixedRate, Period: ten, Misfire: trigger.MisfireAll, InitialDelay: ten}, 10, 20},
		{trigger.Description{Kind: trigger.KindFixedRate, Period: ten, Misfire: trigger.MisfireSkip, At: second(-27)}, 3, 60},
		{trigger.Description{Kind: trigger.KindFixedDelay, Period: ten, At: second(4)}, 4, 65},
		{trigger.Description{Kind: trigger.KindFixedDelay, Period: ten, FromStart: true}, 0, 42},
		{trigger.Description{Kind: trigger.KindCron, Expression: "*/10 * * * * *", Zone: time.UTC, Misfire: trigger.MisfireSkip}, 10, 60},
		{trigger.Description{Kind: trigger.KindOneTime, InitialDelay: ten}, 10, end},
		{trigger.Description{Kind: trigger.KindOneTime, At: second(7)}, 7, end},
	} {
		made, err := c.d.Trigger()
		require.NoError(t, err)
		assert.Equal(t, c.d, trigger.Describe(made))
		first, _ := made.Next(trigger.Context{Now: second(0)})
		assert.Equal(t, second(c.first), first, c.d)
		if next, ok := made.Next(slowRun); assert.Equal(t, c.next != end, ok, c.d) && ok {
			assert.Equal(t, second(c.next), next, c.d)
		}
	}
}

func TestARobfigScheduleIsATrigger(t *testing.T) {
	adapted := trigger.FromSchedule(robfig.Every(time.Minute))
	next, ok := adapted.Next(trigger.Context{Now: second(5)})
	assert.True(t, ok)
	assert.Equal(t, second(65), next)
	assert.Equal(t, trigger.KindCustom, trigger.Describe(adapted).Kind)
}

func TestWrongPeriodsAndOptions(t *testing.T) {
	refusal := func(_ trigger.Trigger, err error) error { return err }
	for want, err := range map[string]error{
		"fixed rate 0s: the period must be above zero": refusal(trigger.FixedRate(0)),
		"initial delay -1s is negative":                refusal(trigger.FixedDelay(1, trigger.InitialDelay(-time.Second))),
		"option In does not apply":                     refusal(trigger.FixedRate(1, trigger.In(time.UTC))),
		"option InitialDelay does not apply":           refusal(trigger.Cron("@daily", trigger.InitialDelay(1))),
		"the zone is nil":                              refusal(trigger.Cron("@daily", trigger.In(nil))),
		`unknown misfire policy "some"`:                refusal(trigger.FixedRate(1, trigger.OnMisfire("some"))),
		"keep one":                                     refusal(trigger.FixedRate(1, trigger.InitialDelay(1), trigger.StartAt(second(0)))),
		"the delay is negative":                        refusal(trigger.After(-1)),
		"zero time":                                    refusal(trigger.At(time.Time{})),
	} {
		assert.ErrorContains(t, err, want)
	}
}
