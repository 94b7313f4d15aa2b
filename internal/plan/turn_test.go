package plan_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

func TestTheScheduleMovesOnAfterASlowRun(t *testing.T) {
	slow := func(r *rig) {
		r.at(10).mustBegin().at(45).finish(success())
		r.until(55)
	}
	first := trigger.InitialDelay(10 * time.Minute)
	tell(t, map[string]story{
		"rate, once": {trigger: rate(10, first), script: slow, want: []string{"10", "20 at 45", "2 from 30 dropped: misfire", "50"}},
		"rate, all":  {trigger: rate(10, first, all()), script: slow, want: []string{"10", "20 at 45", "30 at 45", "40 at 45", "50"}},
		"cron, skip": {trigger: cron(10), script: slow, want: []string{"10", "3 from 20 dropped: misfire", "50"}},
		"delay":      {trigger: delay(7), script: slow, want: []string{"0 at 10", "52"}},
		"one run":    {trigger: after(10), script: slow, want: []string{"10"}},
		"custom":     {trigger: custom(10, 20, 50), script: slow, want: []string{"10", "20 at 45", "50"}},
		"an end": {
			trigger: cron(10, trigger.EndAt(minute(30).In(nil))), script: slow, want: []string{"10", "2 from 20 dropped: misfire"},
		},
		"maxLateness drops a backlog in one piece": {
			trigger: cron(10, all()), rules: plan.Rules{MaxLateness: 6 * time.Minute}, script: slow,
			want: []string{"10", "2 from 20 dropped: maxLateness", "40 at 45", "50"},
		},
		"maxLateness with a custom trigger": {
			trigger: custom(10, 20, 30, 50), rules: plan.Rules{MaxLateness: time.Minute}, script: slow,
			want: []string{"10", "2 from 20 dropped: maxLateness", "50"},
		},
	})
}

func TestClaim(t *testing.T) {
	tell(t, map[string]story{
		"nothing before its time": {trigger: cron(10), script: func(r *rig) { assert.False(r, r.at(9.99).begin()) }},
		"one at a time": {trigger: rate(1), want: []string{"0"}, script: func(r *rig) {
			r.mustBegin().RunNow()
			assert.False(r, r.at(0.5).begin())
			assert.Equal(r, minute(1), r.Due(false), "only the claim's expiry is due")
		}},
		"overlap": {trigger: rate(1), rules: plan.Rules{Overlap: true}, want: []string{"0", "1"}, script: func(r *rig) {
			r.mustBegin().at(1).mustBegin()
			assert.Len(r, r.Running(), 2)
			assert.Equal(r, minute(2), r.NextAttempt())
		}},
		"a release is no attempt": {trigger: rate(10), want: []string{"0", "0 at 1", "10"}, script: func(r *rig) {
			r.mustBegin().Release(r.claim)
			r.at(1).until(10)
			assert.EqualValues(r, 2, r.Totals.Runs)
		}},
		"skip": {trigger: rate(10), want: []string{"1 from 0 dropped: misfire", "10"}, script: func(r *rig) {
			r.Skip(plan.DropMisfire)
			r.until(10)
		}},
	})
}

func TestFinish(t *testing.T) {
	retries := plan.Rules{Retries: 2, Backoff: time.Minute}
	endsWith := func(results ...plan.Result) func(*rig) {
		return func(r *rig) {
			for _, result := range results {
				r.Now = r.Due(false)
				r.mustBegin().finish(result)
			}
			r.until(10)
		}
	}
	lease, shutdown := stopped(plan.StoppedByLease), stopped(plan.StoppedByShutdown)
	tell(t, map[string]story{
		"retries double their wait": {rate(10), retries, endsWith(failure(), failure(), failure()), []string{"0", "0 at 1 #2", "0 at 3 #3", "10"}},
		"a permanent failure":       {rate(10), retries, endsWith(plan.Result{Outcome: "failed", Err: errBroken}), []string{"0", "10"}},
		"stopped by the user":       {rate(10), retries, endsWith(stopped(plan.StoppedByUser)), []string{"0", "10"}},
		"three reruns at most":      {rate(10), retries, endsWith(lease, lease, lease, lease), []string{"0", "0 #2", "0 #3", "0 #4", "error", "10"}},
		"shutdowns do not count": {
			rate(10), retries, endsWith(shutdown, shutdown, shutdown, shutdown), []string{"0", "0 #2", "0 #3", "0 #4", "0 #5", "10"},
		},
		"a rerun uses no retry": {
			rate(10), retries, endsWith(lease, failure(), failure()), []string{"0", "0 #2", "0 at 1 #3", "0 at 3 #4", "10"},
		},
		"onCrash skip": {rate(10), plan.Rules{SkipCrashed: true}, endsWith(lease), []string{"0", "10"}},
		"an expired claim": {rate(10), retries, func(r *rig) {
			r.mustBegin().at(0.9).ExpireClaims()
			r.at(1).ExpireClaims()
			assert.False(r, r.Finish(r.claim, success()))
			r.until(10)
		}, []string{"0", "0 crashed", "error", "0 at 1 #2", "10"}},
		"a delay counts from the run's end, however late the result": {delay(5), retries, func(r *rig) {
			r.mustBegin().at(4).Finish(r.claim, plan.Result{Start: minute(0), Duration: time.Minute, Outcome: plan.Succeeded})
			r.until(6)
		}, []string{"0", "6"}},
	})
}

func TestATriggerThatFailsIsAskedAgainLater(t *testing.T) {
	for want, answer := range map[string]func() time.Time{
		"does not advance": noon,
		"zero time":        func() time.Time { return time.Time{} },
		"panicked: boom":   func() time.Time { panic("boom") },
		"Goexit":           func() time.Time { runtime.Goexit(); return noon() },
	} {
		r := start(t, custom(0), plan.Rules{}).mustBegin()
		r.Trigger = trigger.Func(func(trigger.Context) (time.Time, bool) { return answer(), true })
		r.Finish(r.claim, plan.Result{Start: r.Now, Outcome: plan.Succeeded})
		assert.ErrorContains(t, r.Events[0].Err, want)
		r.until(0.1).Trigger = custom(0, 5)
		assert.Equal(t, []string{"0", "error", "error", "error", "5"}, r.until(5).log, "at 0, 1 and 3 s")
		assert.True(t, r.Ended())
	}
}

func TestBackoff(t *testing.T) {
	for _, c := range []struct {
		first time.Duration
		n     int
		want  time.Duration
	}{{0, 1, time.Second}, {0, 4, 8 * time.Second}, {time.Minute, 4, 5 * time.Minute}, {0, 1 << 30, 5 * time.Minute}, {time.Hour, 3, time.Hour}} {
		assert.Equal(t, c.want, plan.Backoff(c.first, c.n), c)
	}
}

func TestJitterHoldsBackAnOccurrenceThatAChangeStillOwes(t *testing.T) {
	r := start(t, cron(10), plan.Rules{Jitter: 5 * time.Minute})
	upcoming, found := r.Upcoming()
	assert.True(t, found && upcoming.Scheduled == minute(10) && minute(10) <= upcoming.Due && upcoming.Due < minute(15), upcoming)
	r.at(10).Reschedule(r.replace(cron(30)))
	assert.Equal(t, upcoming.Due, r.Due(false))
	assert.Equal(t, minute(30), r.until(15).Next.Scheduled)
	assert.EqualValues(t, 1, r.Totals.Runs)
}

type weekdays struct{}

func (weekdays) IsWorkday(t time.Time) bool { return t.Weekday()%6 != 0 }

func TestDaysOffAreNotCountedAsDropped(t *testing.T) {
	const day = 24 * 60
	r := start(t, must(trigger.Cron("0 0 12 * * *", trigger.In(time.UTC), trigger.OnCalendar("", weekdays{}))), plan.Rules{})
	r.at(14 * day).until(14 * day)
	assert.Equal(t, plan.Totals{Runs: 1, Dropped: 9, LastSuccess: r.Now, MadeUpTo: minute(day), OwedSince: minute(2 * day)}, *r.Totals)
}

func TestACrashIsReportedWithItsShard(t *testing.T) {
	r := start(t, rate(10), plan.Rules{Shards: 2})
	r.mustBegin().mustBegin().at(1).ExpireClaims()
	if assert.Len(t, r.Events, 2) {
		assert.ErrorContains(t, r.Events[0].Err, "shard 1 of the run")
		assert.ErrorContains(t, r.Events[1].Err, "shard 0 of the run")
	}
}
