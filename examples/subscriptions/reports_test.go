package main

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAReportCoversTheTenantsOwnWeek(t *testing.T) {
	w := newWorld(t)
	w.play(t, march(1, 1), func(p *process) {
		p.subscribe("acme")
		answer := p.call("PUT", "/tenants/acme/report", "schedule=0 9 * * WED&zone=asia/tokyo")
		assert.Contains(t, answer, "(Asia/Tokyo)")
		assert.Contains(t, answer, `"next":"2027-03-03T09:00:00+09:00"`)
	})
	w.play(t, march(2, 3), nil) // The invoices of two nights go out.
	w.play(t, march(3, 0), nil)
	w.play(t, march(3, 1), func(p *process) {
		assert.Equal(t, "200", p.call("DELETE", "/tenants/acme/report", ""))
	})
	w.play(t, march(10, 0), nil)

	assert.Equal(t, []string{"Report: we invoiced 200 cents."}, w.texts("acme", "Report"))
}

func TestABadScheduleIsRefused(t *testing.T) {
	newWorld(t).play(t, march(1, 9), func(p *process) {
		p.signUp("acme")
		for _, schedule := range []string{"", "on Mondays", "* * * * *", "DTSTART:20200101T090000Z\nRRULE:FREQ=DAILY;COUNT=2"} {
			assert.Regexp(t, "^400 ", p.call("PUT", "/tenants/acme/report", "zone=UTC&schedule="+url.QueryEscape(schedule)), schedule)
		}
		assert.Regexp(t, `^400 zone "Atlantis" is unknown`, p.call("PUT", "/tenants/acme/report", "schedule=@daily&zone=Atlantis"))
		assert.Regexp(t, `^400 .*zone`, p.call("PUT", "/tenants/acme/report", "schedule=@daily"))
		assert.Regexp(t, "^404 ", p.call("PUT", "/tenants/globex/report", "schedule=@daily&zone=UTC"))
	})
}
