package main

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type outcome struct {
	code           int
	stdout, stderr string
}

func call(args ...string) outcome {
	var stdout, stderr strings.Builder
	code := run(args, &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func previewOf(t *testing.T, args ...string) (p preview) {
	t.Helper()
	got := call(append([]string{"next", "--json"}, args...)...)
	require.Equal(t, exitOK, got.code, got.stderr)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &p))
	return p
}

func TestNextMarksAMovedTime(t *testing.T) {
	want := outcome{stdout: `cron     0 30 2 * * *
dialect  Spring (second minute hour day-of-month month weekday)
fires    at 02:30 every day
zone     Europe/Berlin

Sat 2027-03-27 02:30:00 +01:00 CET
Sun 2027-03-28 03:00:00 +02:00 CEST  * moved from 02:30, which the clock skips
Mon 2027-03-29 02:30:00 +02:00 CEST
`}
	for _, args := range [][]string{
		{"next", "0 30 2 * * *", "--zone", "Europe/Berlin", "--from", "2027-03-27", "-n", "3"},
		{"next", "-zone=europe/berlin", "-n=3", "-from=2027-3-27", " 0 30  2 * * * "},
		{"NEXT", "-n", "3", "CRON_TZ=Europe/Berlin 0 30 2 * * *", "--from", "2027-03-27"},
		{"next", "-n", "3", "-zone", "Europe/Berlin", "-from", "2027-03-27", "--", "0", "30", "2", "*", "*", "*"},
	} {
		assert.Equal(t, want, call(args...), args)
	}
}

func TestNextJSON(t *testing.T) {
	got := call("next", "30 2 * * *", "--json", "--zone", "Europe/Berlin", "--from", "2027-10-31", "-n", "2")
	assert.JSONEq(t, `{"expression": "30 2 * * *", "dialect": "crontab", "words": "at 02:30 every day", "zone": "Europe/Berlin", "times": [
		{"time": "2027-10-31T02:30:00+02:00", "dst": "first of two: the clock repeats 02:30, and only this one fires"},
		{"time": "2027-11-01T02:30:00+01:00"}]}`, got.stdout)
}

func TestNextFollowsTheClock(t *testing.T) {
	p := previewOf(t, "0 30 2 * * *", "-dst", "Clock", "-zone", "Europe/Berlin", "-from", "2027-03-28", "-n", "1")
	assert.Equal(t, []firing{{Time: "2027-03-29T02:30:00+02:00"}}, p.Times)

	got := call("next", "0 30 2 25-31 3 SUN", "-dst", "clock", "-zone", "Europe/Berlin", "-from", "2027-01-01")
	assert.Contains(t, got.stderr, "it fires no more")
}

func TestNextFrom(t *testing.T) {
	for from, want := range map[string]string{
		"2027-01-05":                "2027-01-05T00:00:01+08:00",
		" 2027-01-05  9:30 ":        "2027-01-05T09:30:01+08:00",
		"2027-01-05t09:30:10":       "2027-01-05T09:30:11+08:00",
		"2027-01-05T09:30:10.5z":    "2027-01-05T17:30:11+08:00",
		"2027-01-05 09:30:00 +0100": "2027-01-05T16:30:01+08:00",
		"2027-01-05T09:30-05:00":    "2027-01-05T22:30:01+08:00",
	} {
		assert.Equal(t, want, previewOf(t, "* * * * * *", "-zone", "GMT+8", "-from", from).Times[0].Time, from)
	}
}

func TestNextStartsNow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := previewOf(t, "@every 1500ms", "-zone", "UTC")
		require.Len(t, p.Times, 5)
		assert.Equal(t, "2000-01-01T00:00:01.5Z", p.Times[0].Time)
		assert.Equal(t, "every", p.Dialect)
	})
}

func TestNextFillsPlaceholders(t *testing.T) {
	assert.Equal(t, "@daily", previewOf(t, "${reports.cron:@daily}").Expression)
	t.Setenv("REPORTS_CRON", "@hourly")
	assert.Equal(t, "@hourly", previewOf(t, "${reports.cron:@daily}").Expression)
}

func TestWrongCommandLines(t *testing.T) {
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{nil, exitUsage, "The commands are"},
		{[]string{"nxt"}, exitUsage, `did you mean "next"?`},
		{[]string{"help", "frobnicate"}, exitUsage, `unknown command "frobnicate"`},
		{[]string{"next"}, exitUsage, "no expression is given"},
		{[]string{"next", "@daily", "--bogus"}, exitUsage, "not defined: -bogus"},
		{[]string{"next", "@daily", "-n", "-1"}, exitUsage, "-n -1 is outside 0-100000"},
		{[]string{"next", "@daily", "-n", "100001"}, exitUsage, "is outside 0-100000"},
		{[]string{"next", "@daily", "-zone", "Mars/Olympus"}, exitUsage, `zone "Mars/Olympus" is unknown`},
		{[]string{"next", "@daily", "-dst", "wall"}, exitUsage, "use clock or default"},
		{[]string{"next", "@daily", "-from", "2027-02-30"}, exitUsage, `-from "2027-02-30" is not a time`},
		{[]string{"next", `after:"accrue"`}, exitUsage, `comes after "accrue" has no times of its own`},
		{[]string{"next", "After", "accrue"}, exitUsage, `comes after "accrue" has no times of its own`},
		{[]string{"next", "0 30 25 * * *"}, exitFindings, `cron "0 30 25 * * *": hour 25 is outside 0-23`},
		{[]string{"next", "0", "go.mod", "main.go"}, exitFindings, "quote it"},
		{[]string{"next", "TZ=UTC @daily", "-zone", "Asia/Tokyo"}, exitFindings, "the zone is given twice"},
		{[]string{"next", "${no.such.property}"}, exitFindings, "NO_SUCH_PROPERTY"},
	} {
		got := call(c.args...)
		assert.Equal(t, c.code, got.code, c.args)
		assert.Contains(t, got.stderr, c.says, c.args)
		assert.Empty(t, got.stdout, c.args)
	}
}

func TestHelp(t *testing.T) {
	for _, c := range commands() {
		assert.Contains(t, call("--help").stdout, c.summary)
		got := call("help", c.name)
		assert.Equal(t, exitOK, got.code)
		assert.Contains(t, got.stdout, "usage: springtime "+c.name)
		assert.Equal(t, c.name != "schema", strings.Contains(got.stdout, "-json"), "all but SQL can be had as JSON")
		assert.Equal(t, got, call(c.name, "-h"))
	}
}
