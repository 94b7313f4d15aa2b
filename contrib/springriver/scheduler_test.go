package springriver

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// What needs a database is tested in test/river.

func TestNewSchedulerRefusals(t *testing.T) {
	for want, opt := range map[string]Option{
		`WithQueue: River has no queue "Big Jobs"`: WithQueue("Big Jobs"),
		`task "export": River has no queue ""`:     WithTaskQueue("export", ""),
		"use up to 64":                             WithQueue(strings.Repeat("q", 65)),
		"lease 15ms is outside 1s-24h":             WithLease(15 * time.Millisecond),
		"grace period -1s is negative":             WithGracePeriod(-time.Second),
	} {
		_, err := NewScheduler(river.NewWorkers(), opt)
		assert.ErrorContains(t, err, want)
	}
	_, err := NewScheduler(nil)
	assert.ErrorContains(t, err, "river.NewWorkers")

	workers := river.NewWorkers()
	_, err = NewScheduler(workers, nil)
	require.NoError(t, err)
	_, err = NewScheduler(workers)
	assert.ErrorContains(t, err, "one scheduler for each River client")
}

func TestScheduleRefusals(t *testing.T) {
	s, err := NewScheduler(river.NewWorkers())
	require.NoError(t, err)
	hourly, err := trigger.FixedRate(time.Hour)
	require.NoError(t, err)
	for want, spoil := range map[string]func(*scheduling.Task){
		"it has no trigger":             func(task *scheduling.Task) { task.Trigger = nil },
		"it has no name":                func(task *scheduling.Task) { task.Name = " " },
		"its name has 2000 bytes":       func(task *scheduling.Task) { task.Name = strings.Repeat("n", 2000) },
		"cannot store its name":         func(task *scheduling.Task) { task.Name = "a\x00" },
		`task "export": overlap cannot`: func(task *scheduling.Task) { task.AllowOverlap = true },
		"retries 40000 is more":         func(task *scheduling.Task) { task.Retries = 40000 },
		`task "export": unsupported operation: River cannot keep Instances`: func(task *scheduling.Task) {
			task.Trigger, task.Instances = nil, &instance.Method{}
		},
		"call Connect first": func(*scheduling.Task) {},
	} {
		task := scheduling.Task{Name: "export", Trigger: hourly, Run: func(context.Context) error { return nil }}
		spoil(&task)
		_, err := s.Schedule(task)
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorContains(t, s.Connect(t.Context(), nil, nil), "nil")
	assert.NoError(t, s.Shutdown(t.Context()))
}

// Rows outlive a release. A change that fails this test needs a new format.
func TestFormatOne(t *testing.T) {
	const text = `{
		"current": {"schedule": "b", "queue": "default"}, "previous": {"schedule": "a", "queue": "default"}, "planned": "b",
		"cursor": {"due": "2026-01-01T01:00:01Z", "scheduled": "2026-01-01T01:00:00Z", "attempt": 1,
			"last_scheduled": "2026-01-01T00:00:00Z", "last_start": "2026-01-01T00:00:01Z", "last_completion": "2026-01-01T00:00:02Z"},
		"changed": "2026-01-01T00:00:02Z", "last_success": "2025-12-31T23:00:02Z", "runs": 2, "failures": 1, "dropped": 3,
		"last": {"scheduled": "2026-01-01T00:00:00Z", "attempt": 1, "lateness": 5, "start": "2026-01-01T00:00:01Z",
			"duration": 7, "outcome": "failed", "error": "no", "replica": "host"}}`
	var s state
	require.NoError(t, json.Unmarshal([]byte(text), &s))
	encoded, err := json.Marshal(s)
	require.NoError(t, err)
	assert.JSONEq(t, text, string(encoded))

	delayed, err := trigger.After(time.Minute)
	require.NoError(t, err)
	assert.Equal(t, `oneTime "" zone="" followClock=false period=0s initialDelay=1m0s at=0001-01-01T00:00:00Z misfire= fromStart=false`,
		keyOf(delayed).Text)
}

func TestAKeyReadsBackAsItsSchedule(t *testing.T) {
	must := func(made trigger.Trigger, err error) trigger.Trigger {
		require.NoError(t, err)
		return made
	}
	start := time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC)
	for _, when := range []trigger.Trigger{
		must(trigger.Cron("CRON_TZ=Europe/Berlin 30  4 1,15 * 5", trigger.FollowClock(), trigger.OnMisfire(trigger.MisfireAll))),
		must(trigger.Cron("@daily", trigger.In(time.FixedZone("", 9*3600)), trigger.RunAtStart(), trigger.EndAt(start))),
		must(trigger.FixedRate(1500*time.Microsecond, trigger.StartAt(start))),
		must(trigger.FixedDelay(time.Hour, trigger.FromStart(), trigger.InitialDelay(time.Microsecond))),
		must(trigger.At(start)),
		trigger.Func(func(trigger.Context) (time.Time, bool) { return start, true }),
	} {
		assert.Equal(t, stored.ScheduleOf(when), keyOf(when).parse())
	}
	assert.Zero(t, scheduleKey{Text: "no schedule"}.parse())
}

func TestAStoredKeyWithAnEmptyListOfPartsIsTheSameSchedule(t *testing.T) {
	monthEnd, err := trigger.Cron("0 0 0 L * *", trigger.In(time.UTC))
	require.NoError(t, err)
	own := keyOf(monthEnd)
	assert.True(t, scheduleKey{Text: strings.Replace(own.Text, "cron ", "cron? ", 1)}.is(own))
	assert.False(t, scheduleKey{Text: strings.Replace(own.Text, "cron ", "cron?runAtStart=true ", 1)}.is(own))
}

func TestTheRescuerEndsAJobThatNoRunNeeds(t *testing.T) {
	s, err := NewScheduler(river.NewWorkers())
	require.NoError(t, err)
	hourly, err := trigger.FixedRate(time.Hour)
	require.NoError(t, err)
	d, err := s.define(scheduling.Task{Name: "export", Trigger: hourly})
	require.NoError(t, err)
	// The database's clock is a day behind this process's.
	now, f := time.Now().AddDate(0, 0, -1), s.newFuture(d)
	s.futures[d.Name], f.view = f, &step{row: &row{jobID: 7, now: now}}
	timeout := func(task string, id int64, fetched time.Time) time.Duration {
		job := &river.Job[jobArgs]{JobRow: &rivertype.JobRow{ID: id, AttemptedAt: &fetched}, Args: jobArgs{Task: task}}
		return (&worker{s: s}).Timeout(job)
	}

	assert.Negative(t, timeout("export", 8, now), "a job that has just been fetched")
	assert.Negative(t, timeout("export", 7, now.Add(-time.Hour)), "the job of a long run")
	assert.Equal(t, time.Minute, timeout("export", 6, now.Add(-time.Hour)), "a job that the row has left behind")
	assert.Equal(t, time.Minute, timeout("retired", 5, now), "the job of a task that this process lacks")
}

func TestAScheduleWithoutAZoneKeepsThatOfItsRow(t *testing.T) {
	daily, err := trigger.Cron("0 0 9 * * *")
	require.NoError(t, err)
	r, zones := &row{}, map[string]bool{}
	for _, host := range []string{"Asia/Kathmandu", "America/Lima"} {
		c := config{hostZone: stored.Zone{ZoneName: host}}
		d, err := c.define(scheduling.Task{Name: "export", Trigger: daily})
		require.NoError(t, err)
		zones[trigger.Describe(d.triggerFor(r, d.version.scheduleKey)).Zone.String()] = true
	}
	assert.Equal(t, map[string]bool{time.Local.String(): true, "Asia/Kathmandu": true}, zones, "the first host's own, and then that by name")
}
