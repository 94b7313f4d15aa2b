package admin_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
)

func TestARescheduleToARule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRegistrar()
		require.NoError(t, r.SetCalendar("bank", weekdays{}))
		s := startSite(t, r, registrar.CronTask{Name: "job", Run: succeed, Expression: "CRON_TZ=Asia/Tokyo 0 0 9 * * *"})
		event := `BEGIN:VEVENT\r\nDESCRIPTION:` + strings.Repeat("long ", 1000) + `\r\nDTSTART:20000301T060000\r\nRRULE:FREQ=DAILY\r\nEND:VEVENT`
		for _, step := range [][2]string{
			{`"rrule": "FREQ=WEEKLY", "startAt": "2000-01-03 10:00", "calendar": "bank"`, "rrule FREQ=WEEKLY in Asia/Tokyo, calendar bank, from 2000-01-03T01:00:00Z"},
			{`"rrule": "FREQ=MONTHLY", "zone": "UTC"`, "rrule FREQ=MONTHLY in UTC, calendar bank, from 2000-01-03T10:00:00Z"},
			{`"rrule": "` + event + `"`, "rrule FREQ=DAILY in UTC, calendar bank, from 2000-03-01T06:00:00Z"},
			{`"rrule": "DTSTART;TZID=Asia/Tokyo:20000104T093000\nRRULE:FREQ=MONTHLY;BYDAY=2TU", "calendar": ""`,
				"rrule FREQ=MONTHLY;BYDAY=2TU in Asia/Tokyo, from 2000-01-04T00:30:00Z"},
		} {
			answer := s.post(rescheduleJob(step[0]))
			require.Equal(t, 204, answer.Code, answer.Body.String())
			assert.Equal(t, step[1], s.status("job").Schedule.String())
		}
		refused(t, s.post(rescheduleJob(`"rrule": "FREQ=DAILY;BYEASTER=1"`)), 400, `"BYEASTER" is not supported`)

		type schedule struct {
			Kind, Value, Words string
			Keys               map[string]string
		}
		assert.Equal(t, schedule{
			"rrule", "FREQ=MONTHLY;BYDAY=2TU", "at 09:30 on the second Tuesday of every month, from 2000-01-04 09:30:00 JST",
			map[string]string{"startAt": "2000-01-04 09:30"},
		}, read[struct{ Schedule schedule }](s, "api=task&name=job").Schedule)
	})
}
