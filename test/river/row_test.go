package river_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// value gives an expression over the table of tasks, as text.
func (f *fleet) value(expression string) (text string) {
	f.t.Helper()
	query := fmt.Sprintf("SELECT coalesce((%s)::text, '') FROM %s.springtime_river_task", expression, f.schema)
	require.NoError(f.t, f.pool.QueryRow(f.t.Context(), query).Scan(&text))
	return text
}

// countWrites has the database count the updates of the table of tasks from now on.
func (f *fleet) countWrites() (count func() int) {
	f.exec(`CREATE SEQUENCE %[1]s.writes;
		CREATE FUNCTION %[1]s.count_write() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM nextval(''%[1]s.writes''); RETURN NULL; END';
		CREATE TRIGGER counted AFTER UPDATE ON %[1]s.springtime_river_task FOR EACH ROW EXECUTE FUNCTION %[1]s.count_write()`, f.schema)
	return func() (n int) {
		require.NoError(f.t, f.pool.QueryRow(f.t.Context(), "SELECT last_value - (NOT is_called)::int FROM "+f.schema+".writes").Scan(&n))
		return n
	}
}

func later(period time.Duration) trigger.Trigger {
	return must(trigger.FixedRate(period, trigger.InitialDelay(period)))
}

func TestAnIdleSchedulerWritesOnlyForAChangedDefinition(t *testing.T) {
	const tasks, lease = 30, 2 * time.Second
	f := newFleet(t)
	n := f.node(springriver.WithLease(lease))
	var last scheduling.Future
	for i := range tasks {
		last = n.schedule(scheduling.Task{Name: fmt.Sprint(i), Trigger: later(time.Hour)})
	}
	began, writes := time.Now(), f.countWrites()
	time.Sleep(lease)
	assert.LessOrEqual(t, writes(), int(time.Since(began)/(lease/4))+2, "one row at each quarter of a lease")

	require.NoError(t, last.(scheduling.Controller).Update(t.Context(), scheduling.Task{Run: succeed, Trigger: later(2 * time.Hour)}))
	const changedSeen = "max(seen_at) FILTER (WHERE state ? 'previous')"
	seen := f.value(changedSeen)
	f.await("the changed row to be marked as seen", func() bool { return f.value(changedSeen) > seen })

	f.exec(`UPDATE %s.springtime_river_task SET state = state || '{"deployed": 2}' WHERE state ? 'previous'`, f.schema)
	f.await("the old deploy to be forgotten", func() bool { return f.value(changedSeen) == "" })
}

func TestALateBacklogGoesInAFewWritesAndGetsNoJobs(t *testing.T) {
	f := newFleet(t)
	n := f.node(springriver.WithLease(time.Hour))
	writes := f.countWrites()
	status := n.schedule(scheduling.Task{
		Trigger: must(trigger.FixedRate(time.Hour, trigger.StartAt(time.Now().Add(-9999*time.Hour-30*time.Minute)), trigger.OnMisfire(trigger.MisfireAll))),
		Policy:  scheduling.Policy{MaxLateness: time.Minute},
	}).Status()
	assert.EqualValues(t, 10_000, status.Dropped)
	assert.Len(t, f.eventsOf(scheduling.EventDropped), 1)
	assert.Equal(t, 1, writes())
	require.Len(t, f.jobs(), 1)
	assert.WithinDuration(t, status.Next, f.jobs()[0].ScheduledAt, time.Millisecond)
}

func TestAScheduleWithNewKeysHasAKeyOfItsOwn(t *testing.T) {
	f := newFleet(t)
	end := time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	other := f.node().schedule(scheduling.Task{Trigger: later(time.Hour)})
	f.node().schedule(scheduling.Task{Trigger: must(trigger.FixedRate(time.Hour, trigger.InitialDelay(time.Hour), trigger.EndAt(end)))})
	assert.Contains(t, f.value("state #>> '{current,schedule}'"), "fixedRate?endAt=2200")
	f.await("the other process to read it", func() bool { return other.Status().Schedule.EndAt.Equal(end) })
}

func TestARollingRestartMakesOneRunAtStart(t *testing.T) {
	f := newFleet(t)
	task := scheduling.Task{Trigger: must(trigger.Cron("0 0 0 29 2 *", trigger.RunAtStart()))}
	first := f.node().schedule(task)
	f.await("the run", func() bool { return first.Status().Runs == 1 })
	assert.Equal(t, first.Status().Next, f.node().schedule(task).Status().Next)
	assert.False(t, f.ran()[0].Manual)
}

func TestWhatPassesAfterDisableNeverRuns(t *testing.T) {
	f := newFleet(t)
	n, task := f.idleNode(&river.Config{}), scheduling.Task{Trigger: every(time.Second)}
	n.schedule(task).(native.SharedController).Disable()
	f.await("the mark", func() bool { return f.value("state #> '{notes,disabled}'") == "true" })
	enabled := time.Now()
	assert.Positive(t, n.schedule(task).Status().Dropped)
	n.start()
	assert.True(t, f.awaitRuns(1)[0].Scheduled.After(enabled))
}

func TestADelayDoesNotWaitOutAClockThatWasSetBack(t *testing.T) {
	f := newFleet(t)
	future := f.node().schedule(scheduling.Task{Trigger: must(trigger.FixedDelay(time.Hour))})
	f.await("the run", func() bool { return future.Status().Runs == 1 })
	// This is the row as a clock that was a day ahead would have left it.
	f.exec(`UPDATE %s.springtime_river_task SET state = state || jsonb_build_object('changed', now() + '24h', 'cursor', jsonb_build_object(
		'due', now() + '25h', 'scheduled', now() + '25h', 'attempt', 1,
		'last_scheduled', now() + '24h', 'last_start', now() + '24h', 'last_completion', now() + '24h'))`, f.schema)
	f.await("a new job", func() bool { return len(f.jobs()) == 3 })
	assert.WithinDuration(t, time.Now().Add(time.Hour), f.jobs()[2].ScheduledAt, time.Minute)
}
