package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

func oneRetry() plan.Rules { return plan.Rules{Retries: 1, Backoff: 5 * time.Minute} }

func TestResumeDropsWhatPassed(t *testing.T) {
	pause := func(r *rig) {
		r.at(1).Pause("")
		r.until(35).Resume()
		r.until(40)
	}
	waiting := func(r *rig) { pause(r.until(0)) }
	tell(t, map[string]story{
		"rate":    {trigger: rate(10, all()), script: waiting, want: []string{"0", "3 from 10 dropped: paused", "40"}},
		"cron":    {trigger: cron(10), script: waiting, want: []string{"3 from 10 dropped: paused", "40"}},
		"custom":  {trigger: custom(10, 20, 40), script: waiting, want: []string{"1 from 10 dropped: paused", "40"}},
		"delay":   {trigger: delay(10), script: waiting, want: []string{"0", "10 at 35"}},
		"one run": {trigger: after(10), script: waiting, want: []string{"10 at 35"}},
		"during a backoff": {
			rate(10, all()), oneRetry(), func(r *rig) { pause(r.runUntil(0, failure())) },
			[]string{"0", "0 at 35 #2", "3 from 10 dropped: paused", "40"},
		},
		"during a run": {trigger: rate(10, all()), want: []string{"0", "3 from 10 dropped: paused", "40"}, script: func(r *rig) {
			r.mustBegin().Pause("")
			r.at(35).Resume()
			r.finish(success())
			r.until(40)
		}},
		"but not what is due at that instant": {trigger: cron(10), want: []string{"1 from 10 dropped: paused", "20"}, script: func(r *rig) {
			r.Pause("")
			r.at(20).Resume()
			r.until(20)
		}},
		"as Enable does": {trigger: cron(10), want: []string{"3 from 10 dropped: paused", "40"}, script: func(r *rig) {
			r.Disable()
			r.at(35).Enable()
			r.until(40)
		}},
	})
}

func TestPausingAgainChangesOnlyTheReason(t *testing.T) {
	r := start(t, rate(10), plan.Rules{})
	r.Pause("audit")
	r.at(1).Pause("")
	assert.Equal(t, "audit", r.Notes.PauseReason)
	r.Pause("outage")
	assert.Equal(t, plan.Notes{Paused: true, PausedAt: minute(0), PauseReason: "outage"}, *r.Notes)
	assert.Empty(t, r.Events)
}

func TestRunsOutsideTheSchedule(t *testing.T) {
	tell(t, map[string]story{
		"requests merge, and are not retried": {cron(10), oneRetry(), func(r *rig) {
			r.RunNow()
			r.RunNow()
			r.runUntil(9, failure())
		}, []string{"manual at 0"}},
		"a delay is not moved": {trigger: delay(10), want: []string{"0", "manual at 5", "10"}, script: func(r *rig) {
			r.until(5).RunNow()
			r.until(10)
		}},
		"only a manual one during a pause": {trigger: cron(10, trigger.RunAtStart()), want: []string{"manual at 0"}, script: func(r *rig) {
			r.Pause("")
			r.RunAtStart(0)
			r.RunNow()
			r.until(20)
		}},
		"one at a start in each quiet time": {trigger: cron(30, trigger.RunAtStart()), want: []string{"start at 0", "start at 10"}, script: func(r *rig) {
			for _, n := range []float64{0, 0, 9, 10} {
				r.at(n).RunAtStart(10 * time.Minute)
				r.until(n)
			}
		}},
		"none at a start unless it is wanted": {trigger: cron(30), script: func(r *rig) {
			r.RunAtStart(0)
			r.until(1)
		}},
	})
}

func TestInterruptAndEnd(t *testing.T) {
	tell(t, map[string]story{
		"an interrupted run is not retried": {rate(10), oneRetry(), func(r *rig) {
			assert.False(r, r.Interrupt())
			assert.True(r, r.mustBegin().Interrupt())
			r.finish(failure())
			r.until(10)
		}, []string{"0", "10"}},
		"a run outlasts End, and nothing follows": {rate(10), oneRetry(), func(r *rig) {
			r.mustBegin().RunNow()
			r.End()
			assert.Equal(r, plan.PhaseRunning, r.Phase())
			r.finish(failure())
			assert.Equal(r, plan.PhaseFinished, r.until(60).Phase())
		}, []string{"0"}},
	})
}

func TestOverdue(t *testing.T) {
	for name, c := range map[string]struct {
		script func(*rig)
		want   time.Duration
	}{
		"on time":                {func(r *rig) { r.until(25) }, 0},
		"no worker came":         {func(r *rig) { r.until(5).at(25) }, 15},
		"a run in flight":        {func(r *rig) { r.mustBegin().at(25) }, 25},
		"from the first failure": {func(r *rig) { r.until(5).runUntil(25, failure()) }, 15},
		"a later success":        {func(r *rig) { r.runUntil(15, failure()).until(25) }, 0},
		"a manual success":       {func(r *rig) { r.runUntil(15, failure()).RunNow(); r.until(16) }, 0},
		"paused":                 {func(r *rig) { r.runUntil(15, failure()).Pause("") }, 0},
		"what a pause dropped":   {func(r *rig) { r.Pause(""); r.at(25).Resume() }, 0},
	} {
		r := start(t, rate(10), plan.Rules{})
		c.script(r)
		assert.Equal(t, c.want*time.Minute, r.Overdue(), name)
	}
}

func TestAStepOnACloneLeavesTheOriginal(t *testing.T) {
	r := start(t, rate(10), oneRetry()).mustBegin()
	r.Pause("audit")
	original, clone := r.State, r.Clone()
	r.State = &clone
	r.finish(failure())
	r.Resume()
	assert.Equal(t, plan.PhaseRetrying, clone.Phase())
	assert.True(t, original.Paused() && original.Active() == 1)
}

func TestAManualRunMakesUpForNothingThatFallsDueAfterIt(t *testing.T) {
	for _, when := range []trigger.Trigger{rate(10, trigger.InitialDelay(10*time.Minute)), cron(10)} {
		r := start(t, when, plan.Rules{Retries: 1, Backoff: time.Hour})
		r.runUntil(15, failure()).RunNow()
		assert.Zero(t, r.until(19).Overdue())
		assert.Equal(t, 3*time.Minute, r.at(23).Overdue())
	}
}
