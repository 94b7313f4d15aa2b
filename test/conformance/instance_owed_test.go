package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file has what an instance is still owed, or owes, when things happen to it.

func TestAMethodIsOverdueWhileOneInstanceOwesASuccess(t *testing.T) {
	type trouble struct {
		trigger trigger.Trigger
		retries int
		stuck   bool
	}
	conformEach(t, map[string]trouble{
		"stuck":    {trigger: after(0), stuck: true},
		"retrying": {trigger: after(0), retries: 1},
		"failing":  {trigger: rate(second)},
	}, func(f *fleet, c trouble) {
		o := f.start().orders(ordersTask{Policy: policy{Retries: c.retries, Backoff: hour}, Run: func(ctx context.Context, _ string) error {
			switch {
			case runOf(ctx).Key != "bad":
				return nil
			case c.stuck:
				return f.untilCancelled(ctx)
			}
			return errBroken
		}})
		o.put("bad", c.trigger)
		o.put("good", rate(second))
		f.sleep(20 * second)
		assert.Greater(f, o.status().Overdue, 19*second)
		assert.True(f, must(o.Delete(f.Context(), "bad")))
		f.eventually(func(a *assert.Assertions) { a.Less(o.status().Overdue, second) })
	}, instances, virtual)
}

func TestAnInstanceWhoseEndPassesInAPauseHasNotFailed(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		o.put("a", cron("5,6 0 * * * *", trigger.EndAt(f.at(10*second))))
		f.ok(o.Pause(f.Context(), "a"))
		f.sleep(15 * second)
		f.ok(o.Resume(f.Context(), "a"))
		o.awaitLeft()
		assert.Zero(f, o.status().Overdue)
		assert.Equal(f, 2, f.dropped(scheduling.DropPaused))
	}, instances, virtual)
}

func TestARunThatIsAskedForDuringAOneTimeInstancesRunIsMade(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		o := f.start().orders(ordersTask{Run: doing(g.wait)})
		o.put("a", after(0))
		f.awaitRuns(1)
		f.ok(o.RunNow(f.Context(), "a"))
		g.open()
		assert.True(f, f.awaitRuns(2)[1].Manual)
		o.awaitLeft()
	}, instances)
}

func TestAnInstanceDoesNotRunOnANewHoliday(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		f.ok(o.tasks.SetCalendar("bank", f.bankOpeningIn(0)))
		o.put("a", cron("5,15 0 0 * * *", trigger.OnCalendar("bank", nil)))
		f.awaitRuns(1)
		f.linger()
		f.ok(o.tasks.SetCalendar("bank", f.bankOpeningIn(1)))
		f.until(20 * second)
		assert.Len(f, f.runs(), 1)
		assert.WithinDuration(f, f.midnight(1).Add(5*time.Second), o.get("a").Status.Next, 0)
	}, instances, virtual)
}

func TestWhatAPauseDroppedIsReportedThoughTheInstanceGoesInItsNextRun(t *testing.T) {
	conformEach(t, map[string]func(*orders){
		"put":     func(o *orders) { o.put("a", leapDay()) },
		"deleted": func(o *orders) { must(o.Delete(o.fleet.Context(), "a")) },
	}, func(f *fleet, change func(*orders)) {
		g := f.gate()
		o := f.start().orders(ordersTask{Run: doing(g.wait)})
		o.put("a", cron("5,6,15 0 * * * *"))
		f.ok(o.tasks.Pause(f.Context(), methodName))
		f.until(15 * second)
		f.ok(o.tasks.Resume(f.Context(), methodName))
		f.awaitRuns(1)
		change(o)
		g.open()
		f.eventually(func(a *assert.Assertions) {
			a.EqualValues(2, o.status().Dropped)
			a.Equal(2, f.dropped(scheduling.DropPaused))
		})
	}, instances, virtual)
}

func TestRetryAllPassesOverALockedInstanceAndNamesIt(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{Run: doing(fail)})
		for _, key := range []string{"a", "b", "c"} {
			o.put(key, after(0))
			o.awaitState(key, scheduling.StateFailed)
		}
		tx := must(o.replica.db.BeginTx(f.Context(), nil))
		defer func() { _ = tx.Rollback() }()
		o.put("b", after(day), sqlstore.InTx(tx))
		count, err := o.RetryAll(f.Context(), scheduling.InstanceQuery{})
		assert.ErrorContains(f, err, `instance "b": its row is locked`)
		assert.Equal(f, 2, count)
		f.awaitRuns(5)
		assert.ElementsMatch(f, []string{"a", "b", "c", "a", "c"}, f.keys())
	}, only("postgres", "mariadb"))
}
