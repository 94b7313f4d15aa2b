package conformance

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func TestALimitBoundsTheRunsOfAllReplicasTogether(t *testing.T) {
	conformEach(t, map[string]string{"plain": "-", "in groups": "Tenant"}, func(f *fleet, groupBy string) {
		var m *mails
		var load meter
		for _, r := range f.several() {
			m = r.mails("2", groupBy, load.around(takes(tick/2)))
		}
		m.send("a", 10, after(0))
		m.send("b", 10, after(0))
		runs := f.awaitRuns(20)
		most, _ := load.peaks()
		assert.Equal(f, 2, most)
		assert.Empty(f, f.failures())
		if f.Virtual {
			assert.LessOrEqual(f, runs[19].Start.Sub(runs[0].Start), 10*tick/2, "no place stays idle")
			assert.Equal(f, 1, f.runs()[19].Attempt)
		}
	}, instances)
}

func TestARateBoundsTheAttemptsThatBeginInAnyPeriod(t *testing.T) {
	conformEach(t, map[string]string{"plain": "-", "in groups": "Tenant"}, func(f *fleet, groupBy string) {
		var m *mails
		for _, r := range f.several() {
			m = r.mails("10/s", groupBy, succeed)
		}
		m.send("a", 3, after(0))
		f.sleep(700 * time.Millisecond)
		m.send("b", 37, after(0))
		runs := f.awaitRuns(40)
		if f.Virtual {
			assert.Equal(f, 10, mostWithin(runs, second))
			assert.Less(f, runs[39].Start.Sub(runs[0].Start), 3800*time.Millisecond)
		} else { // A stall between a run's admission and the record of its start shortens the gap.
			assert.LessOrEqual(f, mostWithin(runs, 3*second), 30+10)
			assert.Greater(f, runs[39].Start.Sub(f.began), 3*second)
		}
	}, instances)
}

func TestRetriesCountUnderARateAndWaitingUsesNone(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: after(0), Run: fail, Policy: policy{Limit: "2/m", Retries: 4, Backoff: second}})
		f.until(30 * second)
		assert.Equal(f, scheduling.LimitWait{Limit: "2/m", Waiting: 1}, j.Status().Limited)
		assert.Equal(f, 30*second, j.Status().Overdue)
		f.until(3 * minute)
		assert.Equal(f, []int{1, 2, 3, 4, 5}, f.attempts())
		assert.Equal(f, inSeconds(0, 1, 60, 64, 120), each(f.starts(), func(d time.Duration) time.Duration { return d.Truncate(second) }))
		assert.Zero(f, j.Status().Limited)
	}, instances, virtual)
}

func TestALimitPerGroupHoldsBackNoOtherGroup(t *testing.T) {
	conform(t, func(f *fleet) {
		var m *mails
		var load meter
		g := f.gate()
		for _, r := range f.several() {
			m = r.mails("1 per group", "Tenant", load.around(func(ctx context.Context) error {
				if tenantOf(runOf(ctx)) == "stuck" {
					return g.wait(ctx)
				}
				return takes(tick / 5)(ctx)
			}))
		}
		m.send("stuck", 30, after(0))
		m.send("a", 5, after(0))
		m.send("b", 5, after(tick))
		f.awaitRuns(11)
		m.awaitLimited("mails", scheduling.LimitWait{Limit: "1 per group", Waiting: 29, Groups: []string{"stuck"}})
		assert.Equal(f, "stuck", must(m.List(f.Context(), scheduling.InstanceQuery{Prefix: "stuck/"}))[0].Group)
		g.open()
		f.awaitRuns(40)
		_, ofOne := load.peaks()
		assert.Equal(f, 1, ofOne)
		m.awaitLimited("mails", scheduling.LimitWait{})
	}, instances)
}

func TestEachGroupHasARateOfItsOwn(t *testing.T) {
	conform(t, func(f *fleet) {
		var m *mails
		for _, r := range f.several() {
			m = r.mails("5/m per group", "Tenant", succeed)
		}
		m.send("a", 12, after(0))
		m.send("b", 12, after(10*second))
		f.until(2*minute + 15*second)
		for _, tenant := range []string{"a", "b"} {
			runs := f.runsWhere(ofTenant(tenant))
			assert.Len(f, runs, 12)
			assert.Equal(f, 5, mostWithin(runs, minute))
		}
	}, instances, virtual)
}

func TestGroupsTakeTurns(t *testing.T) {
	conformEach(t, map[string]struct {
		limit string
		delay time.Duration
	}{"due at once": {}, "due later": {delay: minute}, "under a rate": {limit: "20/s"}}, func(f *fleet, row struct {
		limit string
		delay time.Duration
	},
	) {
		m := f.start().mails(row.limit, "Tenant", takes(tick))
		m.send("loud", 1500, after(row.delay))
		f.sleep(second)
		m.send("quiet", 1, after(row.delay))
		f.sleep(row.delay + 2*second)
		quiet := f.runsWhere(ofTenant("quiet"))
		require.Len(f, quiet, 1)
		assert.LessOrEqual(f, quiet[0].Lateness, second+tick)
		loud := each(f.runsWhere(ofTenant("loud")), func(r run) time.Time { return r.Scheduled })
		assert.IsNonDecreasing(f, loud)
		must(m.DeleteAll(f.Context(), scheduling.InstanceQuery{}))
	}, instances, virtual)
}

func TestMoreGroupsThanOneListingHoldsAllHaveATurnBeforeAnyHasItsThird(t *testing.T) {
	conform(t, func(f *fleet) {
		m := f.start().mails("", "Tenant", takes(tick/25))
		f.ok(m.service.Pause(f.Context(), "mails"))
		const groups = 2300
		for i := range groups {
			m.send(fmt.Sprint(i), 3, after(0))
		}
		f.ok(m.service.Resume(f.Context(), "mails"))
		served := map[string]int{}
		for _, r := range f.awaitRuns(3 * groups) {
			served[tenantOf(r.Run)]++
			require.False(f, served[tenantOf(r.Run)] == 3 && len(served) < groups, "%d groups have had a turn", len(served))
		}
	}, only("pool", "memory"))
}

func TestTasksThatNameALimitShareIt(t *testing.T) {
	conform(t, func(f *fleet) {
		var load meter
		var tasks []task
		for i := range 6 {
			tasks = append(tasks, task{Name: fmt.Sprint(i), Trigger: at(f.at(second)), Run: load.around(takes(tick / 5)), Policy: policy{Limit: "ledger: 1"}})
		}
		tasks[0].Shards = 5
		for _, r := range f.several() {
			r.serve(tasks...)
		}
		runs := f.awaitRuns(10)
		most, _ := load.peaks()
		assert.Equal(f, 1, most)
		f.linger()
		assert.Len(f, f.runs(), 10)
		assert.Empty(f, f.failures())
		if f.Virtual {
			// The last shard may be kept for another replica for two seconds, and then wait for a poll.
			assert.Less(f, runs[9].Start.Sub(f.began), 5*second)
		}
	}, instances)
}

func TestShardsAndBackfillsKeepToALimit(t *testing.T) {
	conform(t, func(f *fleet) {
		var load meter
		var s service
		for _, r := range f.several() {
			s = r.serve(task{Trigger: f.hourlyFrom(-5*hour + second), Run: load.around(takes(4 * second)), Policy: policy{Shards: 6, Limit: "2"}})
		}
		f.until(4 * second) // The shards that were kept for other replicas have been asked for by now.
		s.awaitLimited("job", scheduling.LimitWait{Limit: "2", Waiting: 4})
		f.ok(s.Backfill(f.Context(), "job", f.at(-2*hour), f.began))
		runs := f.awaitRuns(18)
		most, _ := load.peaks()
		assert.Equal(f, 2, most)
		assert.Less(f, runs[17].Start.Sub(f.began), 48*second)
	}, instances, virtual)
}

func TestAShardThatHasWaitedForALimitUsesThePlaceThatItGets(t *testing.T) {
	conform(t, func(f *fleet) {
		sharded := task{Trigger: f.hourlyFrom(10 * second), Policy: policy{Shards: 2, Limit: "1/1500ms"}}
		j := f.start().schedule(sharded)
		other := f.start()
		other.schedule(sharded)
		f.until(9 * second)
		other.Cut() // It still counts as one that would take its share.
		j.awaitEnded(2)
		assert.Equal(f, 2, mostWithin(f.runs(), 1600*time.Millisecond))
	}, instances, shared, virtual)
}

func TestABacklogDoesNotStarveATaskThatSharesItsLimit(t *testing.T) {
	conformEach(t, map[string]string{"at once": "partner: 1", "a rate": "partner: 4/s"}, func(f *fleet, limit string) {
		var load meter
		m := f.start().mails(limit, "Tenant", load.around(takes(tick)))
		m.send("a", 300, after(0))
		r := f.replicas[0]
		if f.Shared {
			r = f.start()
		}
		r.schedule(task{Name: "sync", Trigger: rate(5 * second), Run: load.around(takes(tick)), Policy: policy{Limit: limit}})
		f.until(29 * second)
		syncs := f.runsWhere(named("sync"))
		assert.Len(f, syncs, 6)
		for _, r := range syncs {
			assert.LessOrEqual(f, r.Lateness, 2100*time.Millisecond)
		}
		assert.Greater(f, len(f.runs()), 95, "the limit allows 116")
		assert.LessOrEqual(f, mostWithin(f.runs(), second), 4)
		must(m.DeleteAll(f.Context(), scheduling.InstanceQuery{}))
	}, instances, virtual)
}

func TestWorkThatWaitsHoldsNoWorkerAndNoOtherLimit(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		tasks := []task{
			{Name: "holder", Trigger: at(f.began), Run: g.wait, Policy: policy{Limit: "b: 1"}},
			{Name: "other", Trigger: rate(second), Policy: policy{Limit: "a: 1"}},
		}
		for i := range 2 * workers {
			tasks = append(tasks, task{Name: fmt.Sprint("waiter ", i), Trigger: at(f.at(tick)), Policy: policy{Limit: "a: 1, b: 1"}})
		}
		s := f.start().serve(tasks...)
		f.until(minute + tick)
		for _, r := range f.runsWhere(named("other")) {
			assert.Zero(f, r.Lateness)
		}
		assert.Len(f, f.runs(), 1+61)
		s.awaitLimited("waiter 3", scheduling.LimitWait{Limit: "b: 1", Waiting: 1})
		g.open()
		f.sleep(tick)
		assert.Len(f, f.runs(), 1+61+2*workers)
		assert.Empty(f, f.events(scheduling.EventStarved))
	}, instances, virtual)
}

func TestWorkWithTwoBusyLimitsNeitherDeadlocksNorStarves(t *testing.T) {
	conform(t, func(f *fleet) {
		var a, b meter
		both := a.around(b.around(takes(second)))
		tasks := []task{
			{Name: "a", Trigger: delay(time.Millisecond), Run: a.around(takes(3100 * time.Millisecond)), Policy: policy{Limit: "a: 1"}},
			{Name: "b", Trigger: delay(time.Millisecond), Run: b.around(takes(4300 * time.Millisecond)), Policy: policy{Limit: "b: 1"}},
			{Name: "ab", Trigger: delay(time.Millisecond), Run: both, Policy: policy{Limit: "a: 1, b: 1"}},
			{Name: "ba", Trigger: delay(time.Millisecond), Run: both, Policy: policy{Limit: "b: 1, a: 1"}},
		}
		for _, r := range f.several() {
			r.serve(tasks...)
		}
		f.until(3 * minute)
		for _, t := range tasks {
			assert.GreaterOrEqual(f, len(f.runsWhere(named(t.Name))), 6, t.Name)
		}
		for _, m := range []*meter{&a, &b} {
			most, _ := m.peaks()
			assert.Equal(f, 1, most)
		}
	}, only("pool", "memory"))
}

func TestAManualRunDoesNotWaitBehindItsMethodsBacklog(t *testing.T) {
	conform(t, func(f *fleet) {
		m := f.start().mails("1", "-", takes(tick))
		m.send("a", 200, after(0))
		m.send("vip", 1, after(hour))
		f.ok(m.RunNow(f.Context(), "vip/0000"))
		assert.LessOrEqual(f, f.awaitRunsWhere(1, ofTenant("vip"))[0].Start.Sub(f.began), second)
		must(m.DeleteAll(f.Context(), scheduling.InstanceQuery{}))
	}, instances, virtual)
}

func TestALimitAndItsGroupsFollowAnUpdate(t *testing.T) {
	conform(t, func(f *fleet) {
		m := f.start().mails("1/h", "-", takes(second))
		m.send("a", 100, after(0))
		m.send("b", 100, after(0))
		m.awaitLimited("mails", scheduling.LimitWait{Limit: "1/h", Waiting: 199})
		m.reload("3/h", "")
		f.linger()
		assert.Len(f, f.runs(), 3, "what has begun still counts")
		m.reload("2/h per group", "Tenant")
		f.linger()
		assert.Len(f, f.runsWhere(ofTenant("b")), 2)
		assert.Len(f, f.runs(), 7)
		m.reload("", "")
		f.awaitRuns(200)
	}, instances, virtual)
}

func TestATaskThatWaitsFollowsAnUpdateAndAPause(t *testing.T) {
	conform(t, func(f *fleet) {
		given := task{Trigger: rate(second), Policy: policy{Limit: "1/h"}}
		j := f.start().schedule(given)
		f.until(5 * second)
		assert.Equal(f, "1/h", j.Status().Limited.Limit)
		j.pause()
		assert.Zero(f, j.Status().Limited)
		j.resume()
		f.until(10 * second)
		assert.Len(f, f.runs(), 1)
		given.Limit = "-"
		j.update(given)
		f.until(12 * second)
		assert.GreaterOrEqual(f, len(f.runs()), 3)
	}, instances, virtual)
}

func TestADeadHoldersPlaceIsFreeWhenItsLeaseEndsAndALiveOnesNever(t *testing.T) {
	conform(t, func(f *fleet) {
		holder := f.start(withGrace(0))
		holder.schedule(task{Name: "holder", Trigger: after(0), Run: f.untilCancelled, Policy: policy{Limit: "ledger: 1", OnCrash: scheduling.CrashSkip}})
		f.start().schedule(task{Name: "waiter", Trigger: after(second), Policy: policy{Limit: "ledger: 1"}})
		f.until(2 * minute)
		assert.Len(f, f.runs(), 1)
		holder.Kill()
		waited := f.awaitRuns(2)[1].Start.Sub(f.at(2 * minute))
		assert.InDelta(f, 13*second, waited, float64(4*second))
	}, clustered, virtual)
}

func TestATaskThatWaitedOnADeadReplicaIsRunByAnother(t *testing.T) {
	conform(t, func(f *fleet) {
		given := task{Trigger: rate(10 * second), Policy: policy{Limit: "1/m"}}
		first := f.start(withGrace(0))
		first.schedule(given)
		f.until(12 * second)
		f.start().schedule(given)
		first.Kill()
		assert.Equal(f, minute, f.awaitRuns(2)[1].Start.Sub(f.began).Truncate(second))
	}, clustered, virtual)
}

func TestCallsFollowTheRunsAndNotTheBacklog(t *testing.T) {
	conformEach(t, map[string]string{"plain": "-", "in groups": "Tenant"}, func(f *fleet, groupBy string) {
		r := f.start()
		m := r.mails("1/10s", groupBy, succeed)
		for i := range 50 {
			m.send(fmt.Sprint(i), 40, after(0))
		}
		f.until(15 * second)
		r.TakeCalls()
		f.sleep(100 * second)
		calls := r.TakeCalls()
		assert.Len(f, f.runs(), 12)
		assert.Equal(f, 10, calls["Claim"])
		assert.LessOrEqual(f, calls["Swap"], 20+4*10, "heartbeats, and a few for each run")
		must(m.DeleteAll(f.Context(), scheduling.InstanceQuery{}))
	}, only("memory"))
}

func TestALimitLeavesNoRowBehind(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		m := r.mails("partner: 100/s, 1 per group, 5/m per group", "Tenant", succeed)
		for i := range 20 {
			m.send(fmt.Sprint(i), 2, after(0))
		}
		f.awaitRuns(40)
		f.sleep(7 * minute)
		assert.NotContains(f, must(r.store.Queues(f.Context(), f.namespace, "", 100)), "ledgers")
	}, only("memory"))
}

func TestASchedulerThatKeepsNoLimitsRefusesThem(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		given := task{Trigger: rate(hour), Policy: policy{Limit: "2"}}
		_, err := r.Schedule(r.define(given))
		require.ErrorIs(f, err, errors.ErrUnsupported)
		require.ErrorContains(f, err, "limit")
		require.ErrorContains(f, r.tryToServe(service{registrar.New(), f}, given), `limit "2"`)
	}, only("lone", "river"))
}
