package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNextShowsTheOtherReading(t *testing.T) {
	assert.Equal(t, outcome{stdout: `cron     0 0 6 ? * 2-6
dialect  Spring (second minute hour day-of-month month weekday)
fires    at 06:00 Tuesday to Saturday
zone     UTC

Tue 2027-01-05 06:00:00 +00:00 UTC

Dialect quartz reads it differently: at 06:00 Monday to Friday
Mon 2027-01-04 06:00:00 +00:00 UTC
`}, call("next", "0 0 6 ? * 2-6", "-zone", "UTC", "-from", "2027-01-03", "-n", "1"))

	assert.Equal(t, "robfig", previewOf(t, "0 0 9 1-7 * MON").Others[0].Dialect)
	assert.Empty(t, previewOf(t, "0 0 6 ? * MON-FRI").Others)
	assert.Contains(t, call("next", "0 0 22-6 * * ?").stderr, "With -dialect quartz it fires")
	assert.NotContains(t, call("next", "0 6 * * ? *").stderr, "With -dialect")

	t.Setenv("SCHEDULING_CRON_DIALECT", "quartz")
	assert.Equal(t, "Quartz", previewOf(t, "0 0 6 ? * 2-6").Dialect)
	assert.Equal(t, "Spring", previewOf(t, "0 0 6 ? * 2-6", "-dialect", "spring").Dialect)
}

func TestNextTakesTheKeysOfATag(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gulf.txt")
	require.NoError(t, os.WriteFile(path, []byte("weekend fri, Saturday\r\n2027-01-31 # a holiday\nworking 2027-01-29\nknownUntil 2027-02-28\n"), 0o600))
	args := []string{
		"0 0 18 L * *", "-zone", "UTC", "-from", "2026-01-01", "-calendar", path, "-roll", "preceding",
		"-every", "2 months", "-startAt", "2027-01-01", "-endAt", "2027-03-31", "-runAtStart",
	}
	p := previewOf(t, args...)
	assert.Contains(t, p.Words, "at 18:00 on the last workday of every month, in every 2nd month, by calendar gulf")
	assert.Equal(t, []firing{{Time: "2026-01-01T00:00:00Z"}, {Time: "2027-01-29T18:00:00Z"}, {Time: "2027-03-31T18:00:00Z"}}, p.Times)
	notes := call(append([]string{"next"}, args...)...).stderr
	assert.Contains(t, notes, "no more before endAt")
	assert.Contains(t, notes, "data ends on 2027-02-28")

	assert.Contains(t, call("next", "@daily", "-calendar", "nyse").stderr, "only Saturday and Sunday are off")
	assert.Contains(t, call("next", "0 0 0 * * ? 2020").stderr, "its years are over")
	assert.Contains(t, call("next", "@daily", "-roll", "following").stderr, "it needs a calendar")
	assert.Equal(t, exitUsage, call("next", "@daily", "-calendar", "missing.txt").code)
	require.NoError(t, os.WriteFile(path, []byte("\nholiday 2027-01-01"), 0o600))
	assert.Contains(t, call("next", "@daily", "-calendar", path).stderr, `gulf.txt:2: "holiday" is unknown`)
}

func TestListShowsSchedulers(t *testing.T) {
	var out strings.Builder
	require.NoError(t, printTasks(&out, []task{{Name: "A", Scheduler: "cluster"}, {Name: "B"}}))
	assert.Regexp(t, `SCHEDULER.*\nA +cluster .*\nB +default `, out.String())
}
