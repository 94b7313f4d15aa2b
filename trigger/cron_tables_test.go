package trigger_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/trigger"
)

func cronTable(t *testing.T, name string) [][]string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	var rows [][]string
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "#") {
			rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
		}
	}
	require.NotEmpty(t, rows)
	return rows
}

// checkCronRow takes an expression, a zone, a start and the fire times that follow it.
func checkCronRow(t *testing.T, row []string, opts ...trigger.Option) {
	t.Helper()
	loc, err := time.LoadLocation(row[1])
	require.NoError(t, err)
	from, err := time.Parse(time.RFC3339Nano, row[2])
	require.NoError(t, err)

	cron, err := trigger.Cron(row[0], append(opts, trigger.In(loc))...)
	if row[3] == "never" {
		assert.ErrorContains(t, err, `write "-" to disable`, row)
		return
	}
	require.NoError(t, err, row)
	var got []string
	for c := (trigger.Context{Now: from}); len(got) < len(row[3:]); {
		next, ok := cron.Next(c)
		if !ok {
			got = append(got, "end")
			continue
		}
		got = append(got, next.Format(time.RFC3339))
		c = trigger.Context{Now: next, LastScheduled: next, LastStart: next, LastCompletion: next}
	}
	// London in winter is +00:00 in some rows and Z in Go.
	assert.Equal(t, strings.ReplaceAll(strings.Join(row[3:], " "), "+00:00", "Z"), strings.Join(got, " "), row[:3])
}

func TestCronTables(t *testing.T) {
	for name, opts := range map[string][]trigger.Option{
		"spring.tsv":      nil,
		"quartz.tsv":      {trigger.InDialect(trigger.DialectQuartz)},
		"month-end.tsv":   nil,
		"dst-default.tsv": nil,
		"dst-clock.tsv":   {trigger.FollowClock()},
	} {
		t.Run(name, func(t *testing.T) {
			for _, row := range cronTable(t, name) {
				checkCronRow(t, row, opts...)
			}
		})
	}
}

func TestCronRefusesInvalidTable(t *testing.T) {
	for _, row := range cronTable(t, "invalid.tsv") {
		_, err := trigger.Cron(row[0])
		assert.ErrorContains(t, err, row[0])
	}
}

func TestCronCasesFromOtherSchedulers(t *testing.T) {
	for name, row := range map[string][]string{
		"six fields AND the days": {
			"0 0 9 1-7 * MON", "UTC", "2026-01-01T00:00:00Z",
			"2026-01-05T09:00:00Z", "2026-02-02T09:00:00Z", "2026-03-02T09:00:00Z",
		},
		"a skipped time fires after the gap": {
			"0 30 2 * * ?", "Europe/Zurich", "2022-03-26T12:00:00+01:00",
			"2022-03-27T03:00:00+02:00", "2022-03-28T02:30:00+02:00",
		},
		"a repeated time fires once": {
			"0 0 1 * * *", "America/Los_Angeles", "2014-11-01T12:00:00-07:00",
			"2014-11-02T01:00:00-07:00", "2014-11-03T01:00:00-08:00",
		},
	} {
		t.Run(name, func(t *testing.T) { checkCronRow(t, row) })
	}
	t.Run("a prefix with a bad zone and no fields", func(t *testing.T) {
		_, err := trigger.Cron("TZ=0")
		assert.ErrorContains(t, err, `zone "0" is unknown`)
	})
}

func TestCronEveryFirstFiresOnePeriodAfterTheStart(t *testing.T) {
	cron, err := trigger.Cron("@every 1500ms")
	require.NoError(t, err)
	start := time.Date(2026, 1, 1, 0, 0, 0, 7, time.UTC)
	first, ok := cron.Next(trigger.Context{Now: start})
	require.True(t, ok)
	assert.Equal(t, 1500*time.Millisecond, first.Sub(start))
}
