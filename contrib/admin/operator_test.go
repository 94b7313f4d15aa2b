package admin_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const minutely = "0 * * * * *"

func TestLiveProblemsComeFirstAndSayTheirCause(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
		none, fails := scheduling.Policy{}, fail(errors.New("no"))
		s := start(cron("paused", minutely, fails, none), cron("hung", minutely, take(time.Hour), none), cron("slow", minutely, take(80*time.Second), none))
		pass(200 * time.Second)
		s.do("pause", "paused")
		s.do("pause", "hung")
		pass(2 * time.Second)

		troubles := map[string]string{}
		attention := list{}
		for _, task := range read[api.TaskList](s, "api=tasks").Attention.Tasks {
			attention.Tasks, troubles[task.Name] = append(attention.Tasks, row{Name: task.Name}), task.Trouble
		}
		assert.Equal(t, []string{"hung", "slow", "paused"}, attention.names())
		assert.Equal(t, "A run has gone on for 2m22s, and the pause does not stop it.", troubles["hung"])
		assert.Equal(t, "Its last run took 1m20s, but the next was due after 1m. It has dropped 1 occurrence in all.", troubles["slow"])
	})
}

func TestACancelledTaskNeedsNoAttention(t *testing.T) {
	s := newSite(t, registrar.FixedRateTask{Name: "job", Period: time.Hour, Run: fail(errors.New("no"))})
	require.Eventually(t, func() bool { return read[api.TaskList](s, "api=tasks").Attention.Total == 1 }, time.Minute, time.Millisecond)
	require.NoError(t, s.Cancel("job"))
	assert.Zero(t, read[api.TaskList](s, "api=tasks").Attention)
}

func TestTheFilterTakesPatterns(t *testing.T) {
	s := newSite(t, hourly("Payments.Capture", succeed), hourly("OldPayments.Capture", succeed), hourly("Payments.Refund", succeed))
	assert.Equal(t, []string{"Payments.Capture", "Payments.Refund"}, read[list](s, "api=tasks&q=+payments.*").names())
	assert.Equal(t, []string{"Payments.Capture"}, read[list](s, "api=tasks&q=P?yments.*+capture").names())
}

func TestThePreviewOfAResumeComesTrue(t *testing.T) {
	for misfire, catchUp := range map[trigger.Misfire]int{trigger.MisfireSkip: 1, trigger.MisfireOnce: 1, trigger.MisfireAll: 7} {
		onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
			options := []trigger.Option{trigger.OnMisfire(misfire), trigger.InitialDelay(time.Minute)}
			s := start(registrar.FixedRateTask{Name: "dropped", Run: succeed, Period: time.Minute, Options: options},
				registrar.FixedRateTask{Name: "rate", Run: succeed, Period: time.Minute, Options: options},
				registrar.CronTask{Name: "caught up", Run: succeed, Expression: minutely, Options: options[:1]})
			s.do("pause", "dropped")
			s.do("pause", "caught up")
			s.do("pause", "rate")
			assert.Equal(t, api.ResumePreview{Words: "No occurrence has passed."}, read[api.ResumePreview](s, "api=resume&name=dropped"))
			pass(450 * time.Second)
			for _, name := range []string{"dropped", "caught+up"} {
				preview := read[api.ResumePreview](s, "api=resume&name="+name)
				assert.Equal(t, []int{7, catchUp}, []int{preview.Passed, preview.CatchUp}, "%s, misfire %s", name, misfire)
			}
			s.do("resume", "dropped")
			s.do("resumeAndCatchUp", "caught up")
			s.do("resumeAndCatchUp", "rate")
			pass(5 * time.Second)
			assert.EqualValues(t, catchUp, s.status("rate").Runs, misfire)
			assert.EqualValues(t, 7, s.status("dropped").Dropped, misfire)
			assert.EqualValues(t, catchUp, s.status("caught up").Runs, misfire)
		})
	}
}

// stagesOf flattens a chain without branches.
func stagesOf(o api.Occurrence) []api.Stage {
	if len(o.Followers) == 0 {
		return []api.Stage{o.Stage}
	}
	return append([]api.Stage{o.Stage}, stagesOf(o.Followers[0])...)
}

func TestAnOccurrenceIsFollowedDownItsChain(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
		mendedAt := time.Now().Add(2 * time.Hour)
		accrue := func(ctx context.Context) error {
			switch run, _ := scheduling.RunFrom(ctx); {
			case run.Shard == 1 && time.Now().Before(mendedAt):
				return errors.New("no rates")
			case run.Shard == 2:
				return take(time.Minute)(ctx)
			}
			return nil
		}
		after, _ := trigger.AfterTask("accrue")
		s := start(cron("accrue", "0 0 1 * * *", accrue, scheduling.Policy{Shards: 3}), registrar.TriggerTask{Name: "post", Run: succeed, Trigger: after})
		latest := func() api.Occurrence { return read[api.Occurrence](s, "api=occurrence&name=post") }
		assert.Equal(t, []string{"post"}, read[api.TaskDetail](s, "api=task&name=accrue").Followers)
		assert.Equal(t, []api.Stage{api.StageWaiting, api.StageWaiting}, stagesOf(latest()))

		pass(time.Hour + 30*time.Second)
		assert.Equal(t, []api.Stage{api.StageRunning, api.StageWaiting}, stagesOf(latest()))
		assert.Equal(t, []api.Stage{api.StageSucceeded, api.StageFailed, api.StageRunning}, latest().Shards)

		pass(time.Hour)
		assert.Equal(t, []api.Stage{api.StageFailed, api.StageDropped}, stagesOf(latest()))
		assert.Equal(t, "no rates", latest().Error)
		assert.True(t, latest().Retry)

		s.do("runNow", "accrue")
		pass(2 * time.Minute)
		assert.Equal(t, []api.Stage{api.StageSucceeded, api.StageSkipped}, stagesOf(latest()))

		s.do("retry", "accrue")
		pass(time.Minute)
		night := read[api.Occurrence](s, "api=occurrence&name=accrue&at=2000-01-01+01:00")
		assert.Equal(t, []api.Stage{api.StageSucceeded, api.StageSucceeded}, stagesOf(night))
		assert.Equal(t, []api.Stage{api.StageSucceeded, api.StageSucceeded, api.StageSucceeded}, night.Shards)
	})
}

func TestABackfillNamesItsDays(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
		s := start(registrar.CronTask{Name: "job", Run: take(time.Minute), Expression: "CRON_TZ=Asia/Tokyo 0 0 1 * * MON-FRI"})
		assert.Equal(t, api.Days{Count: 7, Words: "29 Nov 1999 – 3 Dec 1999 and 6–7 Dec 1999"},
			read[api.BackfillPreview](s, "api=backfill&name=job&from=1999-11-29&to=1999-12-07").Days)
		require.Equal(t, http.StatusNoContent, s.post(`{"verb": "backfill", "task": "job", "from": "1999-11-29", "to": "1999-12-07"}`).Code)
		pass(150 * time.Second)
		s.do("cancelBackfill", "job")
		assert.Equal(t, api.BackfillTimes{
			Ran: api.Days{Count: 2, Words: "29–30 Nov 1999"}, Open: api.Days{Count: 1, Words: "1 Dec 1999"}, Left: api.Days{Count: 4, Words: "2–3 Dec 1999 and 6–7 Dec 1999"},
		}, read[api.TaskDetail](s, "api=task&name=job").BackfillTimes)
	})
}

func TestReportsAndLimitsAreShownOnlyToReaders(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
		type letter struct{ Tenant string }
		var outbox scheduling.Instances[letter]
		s := start(registrar.InstancesTask[letter]{Name: "send", Instances: &outbox, GroupBy: "Tenant", Policy: scheduling.Policy{Limit: "1 per group"},
			Run: func(ctx context.Context, _ letter) error {
				scheduling.Progress(ctx, 3, 10)
				scheduling.Logger(ctx).Info("secret line")
				return errors.Join(scheduling.Checkpoint(ctx, "secret cursor"), take(time.Hour)(ctx))
			}},
			registrar.FixedRateTask{Name: "wait", Period: time.Hour, Run: func(context.Context) error { return scheduling.Snooze(time.Minute) }})
		now, _ := trigger.After(0)
		for _, key := range []string{"secret-1", "secret-2", "secret-3"} {
			require.NoError(t, outbox.Put(t.Context(), key, now, letter{"secret tenant"}))
			pass(time.Second)
		}
		pass(90 * time.Second)

		in := read[api.InstanceDetail](s, "api=instance&name=send&key=secret-1")
		require.Len(t, in.Running, 1)
		report := in.Running[0].Report
		assert.Equal(t, []any{"secret tenant", int64(3), `"secret cursor"`, "secret line"}, []any{in.Group, report.Done, report.Checkpoint, report.Lines[0].Text})
		list := read[api.TaskList](s, "api=tasks")
		require.Len(t, list.Limits, 1)
		use := list.Limits[0].Tasks[0]
		assert.Equal(t, []any{2, []string{"secret tenant"}, "secret-1"}, []any{use.Waiting, use.Groups, use.Holders[0].Key})
		assert.Equal(t, []any{scheduling.StateSnoozed, 2}, []any{list.Tasks[1].State, list.Tasks[1].Snoozes})
		assert.Zero(t, list.Attention, "a snooze is no failure")

		s.handler = admin.NewHandler(s.ScheduledTaskRegistrar)
		for _, query := range []string{"tasks&window=1h", "task&name=send", "count&name=send&prefix=s", "resume&name=send&key=other"} {
			assert.NotContains(t, s.send("GET", "/?api="+query, "").Body.String(), "secret", query)
		}
		refused(t, s.send("GET", "/?api=count&name=send&prefix=s", ""), http.StatusForbidden, "withheld")
		assert.EqualValues(t, 3, read[api.TaskDetail](s, "api=task&name=send").Running[0].Report.Done)
	})
}
