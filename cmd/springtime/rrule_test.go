package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNextExplainsARule(t *testing.T) {
	want := outcome{stderr: "springtime next: it fires no more: the rule has ended\n", stdout: `rrule    RRULE:FREQ=DAILY;COUNT=3
         EXDATE:20270329T023000
fires    at 02:30 every day, from 2027-03-27 02:30:00 CET, 3 times, but not on 2027-03-29 at 02:30
zone     Europe/Berlin

Sat 2027-03-27 02:30:00 +01:00 CET
Sun 2027-03-28 03:00:00 +02:00 CEST  * moved from 02:30, which the clock skips
`}
	const lines = "RRULE:FREQ=DAILY;CO\r\n UNT=3\r\nEXDATE:20270329T023000\r\n"
	event := "BEGIN:VEVENT\r\nDESCRIPTION:costs ${price}" + strings.Repeat(".", 5000) + "\r\nDTSTART;TZID=Europe/Berlin:20270327T023000\r\n" + lines + "END:VEVENT\r\n"
	assert.Equal(t, want, call("next", event, "--from", "2027-01-01"))
	assert.Equal(t, want, call("next", lines, "--startAt", "2027-03-27 02:30", "--zone", "Europe/Berlin", "--from", "2027-01-01", "--dialect", "quartz"))

	refusal := call("next", "FREQ=WEEKLY;BYDAY=MON")
	assert.Equal(t, exitFindings, refusal.code)
	assert.Contains(t, refusal.stderr, `rrule "FREQ=WEEKLY;BYDAY=MON": BYDAY "MON" is not valid`)
}
