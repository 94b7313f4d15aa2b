package conformance

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file shows that what holds for a task holds for an instance.

func (f *fleet) assertPeriodsTile(runs []run) {
	f.Helper()
	for i, r := range runs[1:] {
		assert.WithinDuration(f, runs[i].Scheduled, r.Previous, 0, "the period of run %d of %q", i+1, r.Key)
	}
}

func TestAPutOfAnotherScheduleLosesNoOccurrenceThatJitterHoldsBack(t *testing.T) {
	conform(t, func(f *fleet) {
		const tenants, monday = 20, 2*day + 9*hour
		f.until(monday - minute)
		reports := ordersTask{Policy: policy{Jitter: 10 * minute}}
		o := f.start().orders(reports)
		putAll := func(expression string) {
			for i := range tenants {
				o.put(fmt.Sprint(i), cron(expression))
			}
		}
		putAll("0 0 9 * * MON-FRI")
		f.until(monday + second)
		require.Less(f, len(f.runs()), tenants/2)
		putAll("0 0 9 * * MON-SAT")
		f.until(monday + 11*minute)
		require.Len(f, f.runs(), tenants)

		if f.Shared { // The replica is down overnight, to spare its polls.
			o.replica.exit()
			f.until(monday + day - minute)
			f.start().orders(reports)
		}
		f.until(monday + day + 11*minute)
		for i := range tenants {
			runs := f.runsWhere(keyed(fmt.Sprint(i)))
			require.Equal(f, []time.Duration{monday, monday + day}, each(runs, func(r run) time.Duration { return r.Scheduled.Sub(f.began) }))
			assert.WithinDuration(f, f.at(monday-3*day), runs[0].Previous, 0, "Monday's period begins on Friday, as it did when it fell due")
			f.assertPeriodsTile(runs)
		}
		assert.Empty(f, f.events(scheduling.EventDropped))
	}, instances, virtual)
}

// backlog gives a method whose one worker is held at the gate, and an instance "a" that has been due
// each second for a while.
func (f *fleet) backlog(g gate, given chan<- string) *orders {
	o := f.start().orders(ordersTask{Concurrency: 1, Run: func(ctx context.Context, data string) error {
		if runOf(ctx).Key == "blocker" {
			return g.wait(ctx)
		}
		select {
		case given <- data:
		default:
		}
		return nil
	}})
	o.put("blocker", after(0))
	f.awaitRuns(1)
	o.put("a", cron(everySecond, misfireAll))
	f.sleep(2*second + tick)
	return o
}

func TestWhatAnInstancesScheduleMadeDueRunsBeforeTheOneThatIsPut(t *testing.T) {
	conform(t, func(f *fleet) {
		g, given := f.gate(), make(chan string, 1)
		o := f.backlog(g, given)
		due := o.get("a").Status.Next
		f.ok(o.Put(f.Context(), "a", cron(everySecond, misfireAll, trigger.EndAt(f.at(day))), "new"))
		put := time.Now()
		g.open()
		f.awaitRunsWhere(1, scheduledAfter(put.Add(second)))

		runs := f.runsWhere(keyed("a"))
		assert.True(f, due.Before(put.Add(-second)))
		assert.WithinDuration(f, due, runs[0].Scheduled, 0)
		f.assertGrid(runs, second)
		f.assertPeriodsTile(runs)
		assert.Equal(f, "new", <-given, "the data changes at once")
		assert.Empty(f, f.events(scheduling.EventDropped))
	}, instances)
}

func TestAOneTimeTriggerThatIsPutOverARecurringOneRunsAfterWhatWasDue(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		o := f.backlog(g, nil)
		due := o.get("a").Status.Next
		o.put("a", at(f.at(-hour)))
		g.open()
		o.awaitLeft()

		runs := f.runsWhere(keyed("a"))
		require.GreaterOrEqual(f, len(runs), 3)
		assert.WithinDuration(f, due, runs[0].Scheduled, 0)
		f.assertGrid(runs[:len(runs)-1], second)
		assert.WithinDuration(f, f.at(-hour), runs[len(runs)-1].Scheduled, 0)
	}, instances)
}

func TestAOneTimeInstanceThatIsDueIsReplacedByAPut(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		o := f.start().orders(ordersTask{Concurrency: 1, Run: doing(g.wait)})
		o.put("blocker", after(0))
		f.awaitRuns(1)
		o.put("a", after(0))
		f.sleep(tick)
		o.put("a", leapDay())
		g.open()
		o.awaitLeft("a")
		f.linger()
		assert.Equal(f, []string{"blocker"}, f.keys())
	}, instances)
}

func TestAManualRunFromBeforeAPutDoesNotStandInForIt(t *testing.T) {
	conformEach(t, map[string]trigger.Trigger{"recurring": leapDay(), "one-time": after(day)}, func(f *fleet, before trigger.Trigger) {
		g := f.gate()
		o := f.start().orders(ordersTask{Run: doing(g.wait)})
		o.put("a", before)
		f.ok(o.RunNow(f.Context(), "a"))
		f.awaitRuns(1)
		o.put("a", after(tick))
		g.open()
		o.awaitLeft()
		assert.Equal(f, []bool{true, false}, each(f.runs(), func(r run) bool { return r.Manual }))
	}, instances)
}

func TestARateThatIsPutOverAnotherCarriesOnFromTheLastRun(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		o.put("a", rate(hour))
		first := f.awaitRuns(1)[0].Scheduled
		o.put("a", rate(2*hour))
		f.eventually(func(a *assert.Assertions) { a.WithinDuration(first.Add(2*hour), o.get("a").Status.Next, 0) })
		assert.Len(f, f.runs(), 1)
	}, instances)
}

func (o *orders) awaitBackfill(key string) (progress scheduling.BackfillProgress) {
	o.fleet.Helper()
	o.fleet.eventually(func(a *assert.Assertions) {
		progress = o.get(key).Status.Backfill
		a.Positive(progress.Total)
		a.False(progress.Active)
	})
	return progress
}

func TestAnInstanceIsBackfilledAloneAndMovesNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx := f.Context()
		o := f.start().orders(ordersTask{Run: doing(failsIn(1991)), Policy: policy{Retries: 1, Backoff: tick, MaxLateness: tick}})
		o.put("a", newYears())
		o.put("b", newYears())
		f.ok(o.Backfill(ctx, "a", year(1990), year(1993)))
		assert.Equal(f, scheduling.BackfillProgress{First: year(1990), Last: year(1992), Total: 3, Done: 3, Failed: 1}, o.awaitBackfill("a"))
		assert.Equal(f, []int{1990, 1991, 1991, 1992}, yearsOf(f.runsWhere(backfilled)))
		assert.Equal(f, []string{"a", "a", "a", "a"}, f.keys())
		assert.Equal(f, year(1989), f.runs()[0].Previous)
		status := o.awaitState("a", scheduling.StateScheduled)
		assert.WithinDuration(f, firstOf(newYears()), status.Next, 0)
		assert.True(f, status.Last.Backfill)
		assert.Zero(f, o.status().Overdue)

		require.ErrorIs(f, o.Backfill(ctx, "absent", year(1990), year(1993)), scheduling.ErrNoInstance)
		o.put("once", after(day))
		assert.ErrorContains(f, o.Backfill(ctx, "once", year(1990), year(1993)), `instance "once"`)
	}, instances)
}

func TestAnInstancesBackfillSurvivesACrash(t *testing.T) {
	conform(t, func(f *fleet) {
		a := f.start(withBriefLease)
		o := a.orders(ordersTask{Run: doing(func(ctx context.Context) error {
			if runOf(ctx).Scheduled.Year() == 1990 {
				return nil
			}
			a.Cut()
			return f.untilCancelled(ctx)
		})})
		o.put("a", newYears())
		_ = o.Backfill(f.Context(), "a", year(1990), year(1993)) // The cut may come before the answer.
		f.awaitRuns(2)
		assert.Equal(f, 3, f.start().orders(ordersTask{}).awaitBackfill("a").Done)
		assert.Equal(f, []int{1990, 1991, 1991, 1992}, yearsOf(f.runs()))
	}, instances, shared)
}

// search reads every page of the method's history.
func (o *orders) search(q scheduling.HistoryQuery) (records []scheduling.Record) {
	for {
		page := must(o.tasks.SearchHistory(o.fleet.Context(), methodName, q))
		records = append(records, page.Records...)
		if page.Next == "" {
			return records
		}
		q.Page = page.Next
	}
}

func keysOf(records []scheduling.Record) []string {
	return each(records, func(r scheduling.Record) string { return r.Key })
}

func TestTheHistoryOfAMethodIsSearchedByKey(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		for _, key := range []string{"a", "ab", "b"} {
			o.put(key, after(0))
		}
		o.awaitLeft()
		f.eventually(func(a *assert.Assertions) { a.Len(o.search(scheduling.HistoryQuery{}), 3) })
		assert.Equal(f, []string{"a"}, keysOf(o.search(scheduling.HistoryQuery{Key: "a"})))
		assert.Empty(f, o.search(scheduling.HistoryQuery{Key: "c"}))
	}, instances)
}

func TestALongHistoryHasEveryRunOfAnInstanceThoughThatIsGone(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start(withLongHistory).orders(ordersTask{Run: doing(failsIn(1975))})
		var keys []string
		for i := range 100 {
			keys = append(keys, fmt.Sprint(i))
			o.put(keys[i], at(year(1999))) // They share a logical time, and so only their keys tell them apart.
		}
		o.put("yearly", newYears())
		f.ok(o.Backfill(f.Context(), "yearly", year(1965), year(1995)))
		o.awaitBackfill("yearly")
		o.awaitLeft("yearly")
		o.put("7", at(year(1960)))
		o.awaitLeft("yearly")
		o.replica.exit()

		o = f.start(withLongHistory).orders(ordersTask{})
		years := func(q scheduling.HistoryQuery) []int {
			return each(o.search(q), func(r scheduling.Record) int { return r.Scheduled.Year() })
		}
		assert.ElementsMatch(f, keys, keysOf(o.search(scheduling.HistoryQuery{From: year(1996), Limit: 7})))
		assert.Equal(f, []int{1999, 1960}, years(scheduling.HistoryQuery{Key: "7"}))
		assert.Len(f, years(scheduling.HistoryQuery{Key: "yearly", Limit: 4}), 30)
		assert.Equal(f, []int{1971, 1970}, years(scheduling.HistoryQuery{Key: "yearly", From: year(1970), To: year(1972)}))
		assert.Equal(f, []int{1975}, years(scheduling.HistoryQuery{Key: "yearly", Outcome: scheduling.OutcomeFailed}))
		assert.Empty(f, years(scheduling.HistoryQuery{Key: "7", Outcome: scheduling.OutcomeFailed}))
	}, instances, shared)
}

func TestAMethodStaysOverdueHoweverManyOthersFail(t *testing.T) {
	conform(t, func(f *fleet) {
		const others = 40
		o := f.start().orders(ordersTask{Policy: policy{Retries: 1, Backoff: tick}, Run: doing(func(ctx context.Context) error {
			if r := runOf(ctx); r.Key == "monthly" || r.Attempt == 1 {
				return errBroken
			}
			return nil
		})})
		o.put("monthly", rate(30*day))
		failed := f.awaitRuns(2)[0].Scheduled
		for i := range others {
			o.put(fmt.Sprint(i), after(0))
		}
		f.awaitRuns(2 + 2*others)
		o.awaitLeft("monthly")
		f.linger()
		since := time.Since(failed)
		f.eventually(func(a *assert.Assertions) { a.GreaterOrEqual(o.status().Overdue, since) })

		assert.True(f, must(o.Delete(f.Context(), "monthly")))
		f.eventually(func(a *assert.Assertions) { a.Zero(o.status().Overdue) })
	}, instances)
}
