package admin_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type troubledRow struct {
	Name, PauseReason string
	Problems          []string
	OverdueMS         float64
	PausedAt          time.Time
	Running           []struct{ Start time.Time }
}

func cron(name, expression string, run func(context.Context) error, policy scheduling.Policy) registrar.Task {
	return registrar.CronTask{Name: name, Expression: "CRON_TZ=UTC " + expression, Run: run, Policy: policy}
}

func TestProblems(t *testing.T) {
	const daily = "0 1 0 * * *"
	none, stuck, fails := scheduling.Policy{}, take(24*time.Hour), fail(errors.New("no"))
	failsSlowly := func(ctx context.Context) error { return errors.Join(take(40*time.Second)(ctx), errors.New("no")) }
	firstShardFails := func(ctx context.Context) error {
		if run, _ := scheduling.RunFrom(ctx); run.Shard == 0 {
			return errors.New("no")
		}
		return nil
	}
	for _, c := range []struct {
		task registrar.Task
		want string // six and a half minutes after the start
	}{
		{cron("fine", minutely, succeed, none), ""},
		{cron("in the middle of a run", minutely, take(50*time.Second), none), ""},
		{cron("jittered", minutely, succeed, scheduling.Policy{Jitter: 59 * time.Second}), ""},
		{cron("overlapping", minutely, take(3*time.Minute), scheduling.Policy{AllowOverlap: true}), ""},
		{cron("a long daily run", daily, stuck, none), ""},
		{cron("stuck past its next occurrence", minutely, stuck, none), "overdue"},
		{cron("allowed to be slow", minutely, stuck, scheduling.Policy{OverdueAfter: 10 * time.Minute}), ""},
		{cron("past its own limit", daily, stuck, scheduling.Policy{OverdueAfter: 5 * time.Minute}), "overdue"},
		{cron("failing", minutely, fails, none), "failing"},
		{cron("fine in shards", minutely, succeed, scheduling.Policy{Shards: 3}), ""},
		{cron("failing in one shard", minutely, firstShardFails, scheduling.Policy{Shards: 3}), "failing"},
		{cron("failing, and trying again", minutely, failsSlowly, none), "failing"},
		{cron("failing for too long", minutely, fails, scheduling.Policy{OverdueAfter: 5 * time.Minute}), "overdue failing"},
		{cron("too slow, and running again", "0 */2 * * * *", take(130*time.Second), none), "dropping"},
		{cron("too slow for its schedule", "0 */3 * * * *", take(200*time.Second), none), "dropping"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t, c.task)
			pass(390 * time.Second)
			task := read[struct{ Tasks []troubledRow }](s, "api=tasks").Tasks[0]
			assert.Equal(t, c.want, strings.Join(task.Problems, " "), task.Name)
			for _, state := range []string{"overdue", "failing", "dropping"} {
				assert.Equal(t, strings.Contains(c.want, state), read[list](s, "api=tasks&state="+state).Matched == 1, "%s: %s", task.Name, state)
			}
		})
	}
}

func TestTheWorstComesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newSite(t, hourly("fine", succeed),
			cron("fails", "0 * * * * *", fail(errors.New("no")), scheduling.Policy{}),
			cron("stuck", "0 * * * * *", take(time.Hour), scheduling.Policy{})), time.Now()
		pass(7 * time.Minute)
		a := read[struct {
			Attention struct {
				Counts map[string]int
				Tasks  []troubledRow
			}
		}](s, "api=tasks&state=paused").Attention
		assert.Equal(t, map[string]int{"overdue": 1, "failing": 1}, a.Counts)
		require.Len(t, a.Tasks, 2)
		assert.Equal(t, "stuck", a.Tasks[0].Name)
		assert.EqualValues(t, 360_000, a.Tasks[0].OverdueMS)
		assert.WithinDuration(t, start.Add(time.Minute), a.Tasks[0].Running[0].Start, 0)
		assert.Equal(t, []string{"fails", "stuck"}, read[list](s, "api=tasks&state=attention").names())
	})
}

func TestAPauseHasItsReasonAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, hourly("job", succeed))
		refused(t, s.post(`{"verb": "resume", "task": "job", "reason": "x"}`), 400, "does not go with resume")
		refused(t, s.post(`{"verb": "pause", "task": "job", "reason": "`+strings.Repeat("x", 1001)+`"}`), 400, "the limit is 1000")
		require.Equal(t, 204, s.post(`{"verb": "pause", "task": "job", "reason": " the bank is down "}`).Code)
		assert.Equal(t, troubledRow{Name: "job", PauseReason: "the bank is down", PausedAt: time.Now().UTC()}, read[troubledRow](s, "api=task&name=job"))
		s.do("resume", "job")
		assert.Equal(t, troubledRow{Name: "job"}, read[troubledRow](s, "api=task&name=job"))
	})
}
