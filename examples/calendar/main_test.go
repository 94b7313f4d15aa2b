package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/springtest"
)

func TestRunsKeepToWorkdays(t *testing.T) {
	from := time.Date(2021, time.May, 20, 0, 0, 0, 0, time.UTC)
	runs := map[string][]string{}
	for _, record := range springtest.Play(t, from, from.AddDate(0, 5, 0), func(t *testing.T) *postprocessor.PostProcessor {
		pp, err := newApp()
		require.NoError(t, err)
		return pp
	}) {
		runs[record.Name] = append(runs[record.Name], record.Scheduled.Format("Mon Jan 2"))
	}
	assert.Equal(t, map[string][]string{
		// The 31st of May was Memorial Day, and the 9th of October a working Saturday.
		"Books.Settle": {"Fri May 28", "Wed Jun 30", "Fri Jul 30", "Tue Aug 31", "Thu Sep 30"},
		"Books.Pay":    {"Thu Jun 3", "Mon Jul 5", "Wed Aug 4", "Fri Sep 3", "Mon Oct 11"},
	}, runs)
}
