package admin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/registrar"
)

// maxStretches bounds the stretches of days that are named.
const maxStretches = 12

// batchState gives nil for a task that can have neither shards nor a backfill.
func batchState(ctx context.Context, task registrar.ScheduledTask) (*plan.State, error) {
	return (*hidden.Of(&task))(ctx)
}

func backfillTimesOf(state *plan.State, zone *time.Location) api.BackfillTimes {
	ran, open, left := state.BackfillTimes()
	times := api.BackfillTimes{Ran: daysOf(ran, zone), Left: daysOf(left, zone)}
	if !open.IsZero() {
		times.Open = daysOf([]time.Time{open}, zone)
	}
	return times
}

// A stretch is days that follow each other, each as its midnight in UTC.
type stretch struct{ first, last time.Time }

func (s stretch) String() string {
	const layout = "2 Jan 2006"
	switch {
	case s.first.Equal(s.last):
		return s.first.Format(layout)
	case s.first.Year() == s.last.Year() && s.first.Month() == s.last.Month():
		return s.first.Format("2–") + s.last.Format(layout)
	}
	return s.first.Format(layout) + " – " + s.last.Format(layout)
}

// daysOf names the dates that those times have in a zone.
func daysOf(times []time.Time, zone *time.Location) api.Days {
	if len(times) == 0 {
		return api.Days{}
	}
	var stretches []stretch
	for _, t := range slices.SortedFunc(slices.Values(times), time.Time.Compare) {
		year, month, day := t.In(zone).Date()
		date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
		if n := len(stretches); n > 0 && date.Sub(stretches[n-1].last) <= 24*time.Hour {
			stretches[n-1].last = date
		} else {
			stretches = append(stretches, stretch{date, date})
		}
	}
	var names []string
	for _, s := range stretches[:min(len(stretches), maxStretches)] {
		names = append(names, s.String())
	}
	if len(stretches) > maxStretches {
		end := stretches[len(stretches)-1].last
		names = append(names, fmt.Sprintf("more up to %v", stretch{end, end}))
	}
	return api.Days{Count: len(times), Words: words.Join(names, "and")}
}
