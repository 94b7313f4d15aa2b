package main

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/us"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/springtest"
	"github.com/springtime/springtime/trigger"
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

func TestHolidaysHoldInACalendarWithLocations(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	calendar := cal.NewBusinessCalendar()
	calendar.Locations = []*time.Location{newYork}
	calendar.AddHoliday(us.Holidays...)
	type wrapped struct{ *cal.BusinessCalendar }
	r := registrar.New()
	require.NoError(t, r.SetCalendar("us", calendar))

	for _, zone := range []string{"America/New_York", "Asia/Tokyo"} {
		for i, own := range []trigger.Calendar{nil, calendar, wrapped{calendar}} {
			name := fmt.Sprint(zone, i)
			require.NoError(t, r.AddCronTask(name, func(context.Context) error { return nil }, "CRON_TZ="+zone+" 0 0 9 * * *", trigger.OnCalendar("us", own)))
			task, _ := r.Find(name)
			next, _ := task.Trigger.Next(trigger.Context{Now: time.Date(2021, time.May, 29, 12, 0, 0, 0, time.UTC)})
			assert.Equal(t, "Tue Jun 1", next.Format("Mon Jan 2"), "%s: Monday was Memorial Day", name)
		}
	}
}
