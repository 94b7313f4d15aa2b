package admin_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/trigger"
)

type weekdays struct{}

func (weekdays) IsWorkday(t time.Time) bool { return t.Weekday()%6 != 0 }

func rescheduleJob(keys string) string {
	return `{"verb": "reschedule", "task": "job", "schedule": {` + keys + `}}`
}

func TestARescheduleKeepsWhatItLeavesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRegistrar()
		require.NoError(t, r.SetCalendar("bank", weekdays{}))
		s := startSite(t, r, registrar.CronTask{Name: "job", Run: succeed, Expression: "CRON_TZ=Asia/Tokyo 0 0 9 * * *"})
		const bounds = ", from 2000-01-02T15:00:00Z, until 2000-06-30T14:59:59.999999999Z"
		for _, step := range [][2]string{
			{`"fixedDelay": "1h"`, "fixedDelay 1h0m0s"},
			{`"cron": "0 0 8 * * *"`, "cron 0 0 8 * * * in Asia/Tokyo"},
			{`"cron": "0 0 8 ? * 2", "Dialect": "quartz", "calendar": "bank", "roll": "following", "offset": "1", "every": "2 weeks",
				"startAt": "2000-01-03", "endAt": "2000-06-30"`,
				"cron 0 0 8 ? * 2 in Asia/Tokyo, dialect quartz, every 2 weeks, calendar bank, roll following, offset 1" + bounds},
			{`"cron": "0 0 7 ? * 2"`,
				"cron 0 0 7 ? * 2 in Asia/Tokyo, dialect quartz, every 2 weeks, calendar bank, roll following, offset 1" + bounds},
			{`"cron": "0 0 7 * * *", "calendar": "", "every": "", "dialect": ""`, "cron 0 0 7 * * * in Asia/Tokyo" + bounds},
		} {
			answer := s.post(rescheduleJob(step[0]))
			require.Equal(t, 204, answer.Code, answer.Body.String())
			assert.Equal(t, step[1], s.status("job").Schedule.String())
		}
		refused(t, s.post(rescheduleJob(`"cron": "@daily", "calendar": "nyse"`)), 400, `no calendar "nyse"`)

		type schedule struct {
			Value string
			Keys  map[string]string
		}
		type task struct {
			Schedule, Declared schedule
			Verbs              []string
		}
		moved := read[task](s, "api=task&name=job")
		assert.Equal(t, schedule{"0 0 7 * * *", map[string]string{"startAt": "2000-01-03", "endAt": "2000-06-30"}}, moved.Schedule)
		assert.Equal(t, "0 0 9 * * *", moved.Declared.Value)
		assert.Contains(t, moved.Verbs, "reset")
		s.do("reset", "job")
		assert.Equal(t, task{Schedule: moved.Declared, Verbs: []string{"pause", "runNow", "reschedule", "cancel"}}, read[task](s, "api=task&name=job"))
	})
}

func TestACalendarWithoutANameIsNotLostInSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, registrar.CronTask{Name: "job", Run: succeed, Expression: "CRON_TZ=UTC 0 0 9 * * *",
			Options: []trigger.Option{trigger.OnCalendar("", weekdays{})}})
		assert.Len(t, read[list](s, "api=tasks&window=9d").Tasks[0].Coming, 5)
		refused(t, s.post(rescheduleJob(`"cron": "@daily"`)), 400, "has no name")
		assert.Equal(t, 204, s.post(rescheduleJob(`"cron": "@daily", "calendar": ""`)).Code)
	})
}

func TestThePreviewGivesTheRunThatFollows(t *testing.T) {
	for _, task := range []registrar.Task{
		hourly("job", take(time.Second)),
		registrar.FixedDelayTask{Name: "job", Run: take(time.Second), Delay: time.Hour},
		registrar.CronTask{Name: "job", Run: take(time.Second), Expression: "CRON_TZ=UTC @hourly"},
	} {
		for _, given := range []string{"fixedDelay=10m", "fixedDelay=2h", "fixedRate=10m", "fixedRate=2h", "cron=0 0 3 * * *"} {
			for _, wait := range []time.Duration{time.Minute, 90 * time.Minute} { // before the hour's run, and after it
				synctest.Test(t, func(t *testing.T) {
					s := newSite(t, task)
					pass(wait)
					s.do("runNow", "job")
					pass(time.Minute)
					assertPreviewComesTrue(s, given, fmt.Sprintf("%T to %s after %v", task, given, wait))
				})
			}
		}
	}
}

func assertPreviewComesTrue(s site, given, place string) {
	preview := read[struct {
		Next   []time.Time
		AtOnce bool
	}](s, "api=preview&name=job&"+strings.ReplaceAll(given, " ", "+"))

	key, value, _ := strings.Cut(given, "=")
	require.Equal(s.t, 204, s.post(rescheduleJob(`"`+key+`": "`+value+`"`)).Code)
	synctest.Wait()
	status := s.status("job")
	if assert.Equal(s.t, status.Active == 1, preview.AtOnce, place) && !preview.AtOnce {
		assert.WithinDuration(s.t, status.Next, preview.Next[0], 0, place)
	}
}
