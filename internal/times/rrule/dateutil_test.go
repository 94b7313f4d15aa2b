package rrule_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	ruleCount = flag.Int("rules", 300, "how many random rules to compare with python-dateutil")
	ruleSeed  = flag.Uint64("seed", 1, "the seed of those rules")
)

// mostCompared is how many occurrences of each sample are compared.
const mostCompared = 40

func TestRandomRulesAgreeWithDateutil(t *testing.T) {
	r := rand.New(rand.NewPCG(*ruleSeed, 0))
	samples := make([]sample, *ruleCount)
	for i := range samples {
		samples[i] = randomSample(r)
	}
	outcomes := map[string]int{}
	for i, theirs := range dateutil(t, samples) {
		s := samples[i]
		zone := in([]string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kolkata"}[i%4])
		if s.whyDateutilMayDiffer() != "" || s.meetsAChange(zone, theirs) {
			zone = time.UTC
		}
		ours := s.ours(t, zone)
		switch reason := s.whyDateutilMayDiffer(); {
		case slices.Equal(ours, theirs) && len(ours) == 0:
			outcomes["agree that there is no occurrence"]++
		case slices.Equal(ours, theirs):
			outcomes["agree"]++
		case reason != "":
			outcomes["differ, since "+reason]++
			assert.Equal(t, s.model(mostCompared), ours, s.text())
		default:
			assert.Equal(t, theirs, ours, "%s\nin %s", s.text(), zone)
		}
	}
	for outcome, n := range outcomes {
		t.Logf("%5d %s", n, outcome)
	}
	assert.Greater(t, outcomes["agree"], len(samples)*2/3)
}

// whyDateutilMayDiffer gives what section 3.3.10 of RFC 5545 says of the sample, if dateutil does otherwise.
func (s sample) whyDateutilMayDiffer() string {
	weeks := s.by["BYWEEKNO"]
	plain := func(d weekday) bool { return d.number == 0 }
	counted := func(d weekday) bool { return d.number != 0 }
	atNewYear := func(week int) bool { return week == 1 || week == -1 || week >= 52 || week <= -52 }
	switch {
	case weeks != nil && !s.namesDays():
		return "a weekday that the rule leaves out is the start's, where dateutil takes all seven"
	case slices.ContainsFunc(weeks, atNewYear):
		return "a numbered week has seven days, where dateutil splits or misnumbers the one at New Year"
	case slices.ContainsFunc(s.days, plain) && slices.ContainsFunc(s.days, counted):
		return "each item of BYDAY adds days, where dateutil wants both an item with a number and one without"
	case s.freq == "WEEKLY" && s.by["BYSETPOS"] != nil && s.start.Weekday() != s.weekStart:
		return "BYSETPOS counts from the beginning of the week, where dateutil counts the first week from the start"
	}
	return ""
}

// meetsAChange reports whether the start, the end or one of times is near a change of the zone's clock.
func (s sample) meetsAChange(zone *time.Location, times []string) bool {
	times = append([]string{s.start.Format(stampLayout), s.until.Format(stampLayout)}, times...)
	for _, t := range s.excluded {
		times = append(times, t.Format(stampLayout))
	}
	return slices.ContainsFunc(times, func(text string) bool {
		t, _ := time.ParseInLocation(stampLayout, text, zone)
		_, before := t.Add(-2 * time.Hour).Zone()
		_, after := t.Add(2 * time.Hour).Zone()
		return before != after
	})
}

// ours lists the sample's first occurrences. Each must also be found from any instant after the one before.
func (s sample) ours(t *testing.T, zone *time.Location) []string {
	times := []string{}
	schedule, err := build(s.text(), zone)
	if err != nil {
		require.Regexp(t, "never occurs|takes away every", err.Error(), s.text())
		return times
	}
	previous := s.start.AddDate(-1, 0, 0)
	for at, ok := schedule.Next(previous); ok && at.Year() <= s.lastYear && len(times) < mostCompared; at, ok = schedule.Next(at) {
		for _, from := range []time.Time{previous.Add(at.Sub(previous) / 3), at.Add(-1)} {
			again, _ := schedule.Next(from)
			require.Equal(t, at, again, "%s\nfrom %s", s.text(), from)
		}
		times, previous = append(times, at.Format(stampLayout)), at
	}
	return times
}

func dateutil(t *testing.T, samples []sample) (times [][]string) {
	type request struct {
		Text           string
		LastYear, Most int
	}
	var requests []request
	for _, s := range samples {
		requests = append(requests, request{s.text(), s.lastYear, mostCompared})
	}
	input, err := json.Marshal(requests)
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), pythonWithDateutil(t), "testdata/expand.py")
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &times))
	require.Len(t, times, len(samples))
	return times
}

// pythonWithDateutil skips the test if there is none, and notes that for make test. Under CI=true it fails.
func pythonWithDateutil(t *testing.T) string {
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.CommandContext(t.Context(), python, "-c", "import dateutil.rrule").Run() == nil {
			return python
		}
	}
	const missing = "no python3 has dateutil (on Debian: apt-get install python3-dateutil)"
	require.NotEqual(t, "true", os.Getenv("CI"), missing)
	if log, err := os.OpenFile(os.Getenv("SPRINGTIME_SKIPS"), os.O_APPEND|os.O_WRONLY, 0); err == nil {
		_, _ = fmt.Fprintln(log, "SKIPPED: the comparison of recurrence rules, because "+missing)
		require.NoError(t, log.Close())
	}
	t.Skip("SKIPPED: " + missing)
	return ""
}
