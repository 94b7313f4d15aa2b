package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func (o *orders) orphans() []string {
	return each(must(o.tasks.Orphans(o.fleet.Context())), func(o scheduling.Orphan) string { return o.Name })
}

// orphanReports counts what the error handlers have heard of that name being an orphan.
func (f *fleet) orphanReports(name string) (count int) {
	for _, err := range f.failures() {
		if errors.Is(err, scheduling.ErrOrphaned) && strings.Contains(err.Error(), fmt.Sprintf("formerly:%q", name)) {
			count++
		}
	}
	return count
}

func TestWorkThatNoReplicaHasIsOverdueUnderItsStoredName(t *testing.T) {
	conform(t, func(f *fleet) {
		old := f.start(withLongHistory, withBriefLease).orders(ordersTask{Name: "old", Run: failsWithItsData})
		old.put("failed", after(0))
		old.awaitState("failed", scheduling.StateFailed)
		old.put("paused", after(hour))
		f.ok(old.Pause(f.Context(), "paused"))
		old.replica.schedule(task{Name: "old task", Trigger: after(hour)})
		o := f.start(withLongHistory, withBriefLease).orders(ordersTask{})
		assert.Empty(f, o.orphans())
		assert.ErrorIs(f, o.tasks.Forget(f.Context(), "old"), scheduling.ErrInUse)
		assert.ErrorIs(f, o.tasks.Forget(f.Context(), methodName), scheduling.ErrInUse)

		old.replica.exit()
		web := f.start().declareOrders(ordersTask{Name: "old"})
		f.ok(web.tasks.StartStandby(f.Context()))
		web.put("due", after(0))
		f.eventually(func(a *assert.Assertions) { a.Equal(1, f.orphanReports("old")) })
		orphans := must(o.tasks.Orphans(f.Context()))
		require.Len(f, orphans, 2)
		method, task := orphans[0], orphans[1]
		assert.Equal(f, []string{"old", "old task"}, []string{method.Name, task.Name})
		assert.Positive(f, method.Overdue)
		assert.Zero(f, task.Overdue)
		assert.Nil(f, task.Instances)
		assert.Equal(f, []string{`due "data of due"`, `failed "data of failed"`, `paused "data of paused"`},
			each(must(method.Instances.List(f.Context(), scheduling.InstanceQuery{})), func(in scheduling.Instance[json.RawMessage]) string {
				assert.NoError(f, in.Err)
				return in.Key + " " + string(in.Data)
			}))
		assert.Equal(f, 2, must(method.Instances.DeleteAll(f.Context(), scheduling.InstanceQuery{Failed: true}))+must(method.Instances.Forget(f.Context(), "due")))
		assert.Equal(f, []string{"old", "old task"}, o.orphans(), "a paused instance is still found")

		f.ok(o.tasks.Forget(f.Context(), "old"))
		f.ok(o.tasks.Forget(f.Context(), "old task"))
		assert.Empty(f, o.orphans())
		assert.Equal(f, "[] []", o.replica.dump("old"))
	}, clustered)
}

func TestAnOrphanedTaskIsReportedOnceItIsDue(t *testing.T) {
	conformEach(t, map[string]func(*job){
		"its replica stops":    func(j *job) { j.replica.exit() },
		"its replica dies":     func(j *job) { j.replica.Cut() },
		"it is cancelled":      func(j *job) { j.Cancel() },
		"it dies during a run": func(j *job) { j.fleet.until(2*minute + second); j.replica.Cut() },
	}, func(f *fleet, lose func(*job)) {
		o := f.start().orders(ordersTask{})
		lose(f.start().schedule(task{Trigger: after(2 * minute), Run: lasts(10 * second)}))
		f.sleep(second)
		assert.Zero(f, f.orphanReports("job"))
		f.until(10 * minute)
		assert.Equal(f, 1, f.orphanReports("job"))
		assert.Equal(f, []string{"job"}, o.orphans())
		f.until(70 * minute)
		assert.Equal(f, 2, f.orphanReports("job"), "the handler is reminded")

		f.start().schedule(task{Trigger: after(2 * minute)}).awaitDone()
		assert.Empty(f, o.orphans())
	}, only("memory"))
}

func TestWhatIsMeantToWaitIsNotReportedAsOrphaned(t *testing.T) {
	conform(t, func(f *fleet) {
		old := f.start().orders(ordersTask{Name: "paused"})
		f.ok(old.tasks.Pause(f.Context(), "paused"))
		old.put("a", after(0))
		old.replica.schedule(task{Name: "disabled", Trigger: rate(second)})
		old.replica.schedule(task{Name: "restarts", Trigger: rate(second)})
		start := func(more ...registrar.Task) *orders {
			o := f.start().declareOrders(ordersTask{})
			f.ok(o.tasks.Add(append(more, registrar.CronTask{Name: "disabled", Run: succeed, Expression: "-"})...))
			f.ok(o.tasks.Start(f.Context()))
			return o
		}
		o := start()
		f.sleep(minute)
		old.replica.exit()
		f.sleep(10 * second)
		start(registrar.FixedRateTask{Name: "restarts", Run: succeed, Period: second})
		f.sleep(6 * minute)
		assert.Empty(f, f.failures())
		assert.Equal(f, []time.Duration{0}, each(must(o.tasks.Orphans(f.Context())), func(o scheduling.Orphan) time.Duration { return o.Overdue }))
	}, only("memory"))
}

func TestOnlyTheFirstHundredOrphansAreRead(t *testing.T) {
	conform(t, func(f *fleet) {
		gone := f.start()
		for i := range 1000 {
			gone.declare(task{Name: fmt.Sprintf("%03d", i), Trigger: after(minute + time.Duration(i)*time.Millisecond)})
		}
		f.sleep(5 * second)
		gone.exit()
		f.sleep(2 * minute)
		o := f.start().declareOrders(ordersTask{})
		orphans := o.orphans()
		require.Len(f, orphans, 100)
		assert.Equal(f, []string{"000", "099"}, []string{orphans[0], orphans[99]})
		assert.Equal(f, map[string]int{"Queues": 1, "Get": 1, "Peek": 1, "Queued": 1}, o.replica.TakeCalls())
	}, only("memory"))
}
