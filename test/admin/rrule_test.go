package admin_test

import (
	"testing"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func TestRescheduleToAPastedRule(t *testing.T) {
	onBoth(t, func(t *testing.T, s *service) {
		s.add(registrar.CronTask{Name: "job", Run: succeed, Expression: "CRON_TZ=Europe/Berlin 0 30 2 29 2 *"})
		p := s.open("task=job")
		p.click("#detail [data-verb=reschedule]")
		p.choose("#kind", "rrule")
		p.fill("#rule", "FREQ=MONTHLY;BYDAY=2TUE")
		p.mentions("#preview", `BYDAY "2TUE" is not valid`)
		p.fill("#rule", "DTSTART:21000101T090000\nRRULE:FREQ=MONTHLY;BY\n DAY=2TU")
		p.mentions("#preview", "at 09:00 on the second Tuesday of every month")
		p.click("#reschedule .primary")
		s.await("job", func(status scheduling.Status) bool {
			return status.Schedule.String() == "rrule FREQ=MONTHLY;BYDAY=2TU in Europe/Berlin, from 2100-01-01T08:00:00Z"
		})
		p.mentions("#facts", `rrule:"FREQ=MONTHLY;BYDAY=2TU" startAt:"2100-01-01 09:00"`)
	})
}
