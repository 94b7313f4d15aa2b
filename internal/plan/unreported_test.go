package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// These are rare orders of events in which an occurrence could go missing without a true report.

func pastNoon(minutes time.Duration) plan.Time {
	return plan.TimeOf(time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC).Add(minutes * time.Minute))
}

// claimedAtNoon gives an hourly task whose first occurrence has claim 1.
func claimedAtNoon(t *testing.T) *plan.Step {
	hourly, err := trigger.FixedRate(time.Hour)
	require.NoError(t, err)
	s := &plan.Step{State: &plan.State{}, Totals: &plan.Totals{}, Rules: &plan.Rules{}, Trigger: hourly, Now: pastNoon(0)}
	s.Start()
	require.NotNil(t, s.Claim(plan.Claim{ID: 1}))
	return s
}

// deployRate changes the schedule to every ten minutes, at one minute past.
func deployRate(t *testing.T, s *plan.Step, at plan.Time) {
	rate, err := trigger.FixedRate(10*time.Minute, trigger.StartAt(pastNoon(-59).In(time.UTC)))
	require.NoError(t, err)
	old := s.Trigger
	s.Now, s.Trigger = at, rate
	s.Deploy(old)
}

func TestARateThatIsReplacedBeforeItsTurnDropsThePointsOfItsOwnGrid(t *testing.T) {
	s := claimedAtNoon(t)
	deployRate(t, s, pastNoon(7))
	deployRate(t, s, pastNoon(22))
	require.Len(t, s.Records, 1)
	assert.Equal(t, pastNoon(11), s.Records[0].Scheduled)
	assert.Equal(t, 2, s.Records[0].Count)
}

func TestARateThatHasNotRunKeepsItsGridWhenTheClockIsSetBack(t *testing.T) {
	s := claimedAtNoon(t)
	s.Finish(1, plan.Result{Start: s.Now, Outcome: plan.Succeeded})
	deployRate(t, s, pastNoon(35))
	s.Now = pastNoon(15)
	s.Rewind()
	assert.Equal(t, pastNoon(21), s.Next.Scheduled)
}

func TestAnInterruptOfAClaimThatNeverBeganLosesNothing(t *testing.T) {
	s := claimedAtNoon(t)
	s.Interrupt()
	s.Release(1)
	turn := s.Claim(plan.Claim{ID: 2})
	require.NotNil(t, turn)
	assert.Equal(t, pastNoon(0), turn.Scheduled)
	assert.False(t, turn.Interrupted)
}

func TestLateOccurrencesOfTwoSchedulesAreReportedApart(t *testing.T) {
	s := claimedAtNoon(t)
	s.Finish(1, plan.Result{Start: s.Now, Outcome: plan.Succeeded})
	rate, err := trigger.FixedRate(10*time.Minute, trigger.OnMisfire(trigger.MisfireAll))
	require.NoError(t, err)
	old := s.Trigger
	s.Now, s.Trigger = pastNoon(65), rate
	s.Deploy(old)

	s.Now, s.Rules.MaxLateness, s.Records = pastNoon(90), time.Minute, nil
	s.Prepare()
	require.Len(t, s.Records, 2)
	assert.Equal(t, []plan.Time{pastNoon(60), pastNoon(70)}, []plan.Time{s.Records[0].Scheduled, s.Records[1].Scheduled})
	assert.Equal(t, []int{1, 2}, []int{s.Records[0].Count, s.Records[1].Count})
}
