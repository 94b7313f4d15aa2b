package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

func TestAnotherScheduleTakesOver(t *testing.T) {
	to := func(next trigger.Trigger) func(*rig) {
		return func(r *rig) {
			r.until(7).Reschedule(r.replace(next))
			r.until(20)
		}
	}
	tell(t, map[string]story{
		"a rate carries on from the last run": {trigger: rate(60), script: to(rate(10)), want: []string{"0", "10", "20"}},
		"an overdue rate runs at once":        {trigger: rate(60), script: to(rate(6)), want: []string{"0", "7", "13", "19"}},
		"a delay carries on too":              {trigger: rate(60), script: to(delay(9)), want: []string{"0", "9", "18"}},
		"cron starts afresh":                  {trigger: rate(60), script: to(cron(5)), want: []string{"0", "10", "15", "20"}},
		"so does a task that has not run":     {trigger: cron(30), script: to(rate(10)), want: []string{"7", "17"}},
		"no occurrence comes again":           {trigger: rate(60), script: to(custom(0, 12)), want: []string{"0", "12"}},
		"the old one's backlog runs first": {trigger: rate(3, all()), want: []string{"0 at 7", "3 at 7", "6 at 7", "10"}, script: func(r *rig) {
			r.at(7).Deploy(r.replace(cron(10)))
			r.until(10)
		}},
		"unless it is paused": {trigger: rate(3, all()), want: []string{"3 from 0 dropped: paused", "10"}, script: func(r *rig) {
			r.Pause("")
			r.at(7).Deploy(r.replace(cron(10)))
			r.Resume()
			r.until(10)
		}},
		"by hand, it abandons a retry": {rate(60), oneRetry(), func(r *rig) {
			r.runUntil(1, failure()).Reschedule(r.replace(cron(10)))
			r.until(10)
		}, []string{"0", "10"}},
		"a deploy waits for it": {rate(60), oneRetry(), func(r *rig) {
			r.runUntil(1, failure()).Deploy(r.replace(cron(10)))
			r.until(10)
		}, []string{"0", "0 at 5 #2", "10"}},
	})
}

func TestRecheck(t *testing.T) {
	with := func(next trigger.Trigger) func(*rig) {
		return func(r *rig) {
			r.until(7).replace(next)
			r.Recheck()
			r.until(30)
		}
	}
	inTen := trigger.Func(func(c trigger.Context) (time.Time, bool) { return c.Now.Add(10 * time.Minute), true })
	broken := trigger.Func(func(trigger.Context) (time.Time, bool) { panic("boom") })
	tell(t, map[string]story{
		"another answer moves it":         {trigger: custom(5, 10), script: with(custom(5, 20)), want: []string{"5", "20"}},
		"the same question is asked":      {trigger: inTen, script: with(inTen), want: []string{"10", "20", "30"}},
		"a task that had ended may go on": {trigger: custom(5), script: with(custom(5, 20)), want: []string{"5", "20"}},
		"a failure moves nothing": {trigger: custom(10), want: []string{"error"}, script: func(r *rig) {
			r.replace(broken)
			r.Recheck()
			assert.Equal(r, minute(10), r.NextAttempt())
		}},
	})
}

func TestSame(t *testing.T) {
	in := func(hours int) trigger.Trigger {
		return must(trigger.Cron("@daily", trigger.In(time.FixedZone("", hours*3600))))
	}
	same := func(a, b trigger.Trigger) bool { return plan.Same(trigger.Describe(a), trigger.Describe(b)) }
	assert.True(t, same(rate(5), rate(5)) && same(in(9), in(9)))
	assert.False(t, same(rate(5), rate(5, all())) || same(in(9), in(-5)) || same(custom(), custom()))
}

func TestAStepOfTheClock(t *testing.T) {
	tell(t, map[string]story{
		"what ran does not run again": {trigger: cron(10), want: []string{"10", "20", "30"}, script: func(r *rig) {
			r.until(25).at(5).Rewind()
			r.until(30)
		}},
		"a clock that was ahead at the start": {trigger: cron(10), want: []string{"-20"}, script: func(r *rig) {
			r.at(-25).Rewind()
			r.until(-15)
		}},
		"a jump ahead that is corrected": {
			trigger: cron(10), want: []string{"10 at 45", "3 from 20 dropped: misfire", "50", "20", "30", "40", "60"},
			script: func(r *rig) {
				r.at(45).until(52).at(12).Rewind()
				r.until(60)
			},
		},
		"a retry waits no longer than its backoff": {rate(60), oneRetry(), func(r *rig) {
			r.runUntil(1, failure()).at(-30).Rewind()
			r.until(-20)
		}, []string{"0", "0 at -25 #2"}},
		"Shift keeps what is to come as far off": {rate(10), oneRetry(), func(r *rig) {
			r.runUntil(1, failure()).at(101).Shift(100 * time.Minute)
			assert.Equal(r, time.Minute, r.Overdue())
			r.until(110)
		}, []string{"0", "100 at 105 #2", "110"}},
	})
}
