package springtest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
	"github.com/springtime/springtime/trigger"
)

type payroll struct {
	_ scheduling.Scheduled `method:"Pay" name:"pay" cron:"0 0 9 * * FRI" zone:"UTC" every:"2 weeks" startAt:"2027-01-08" endAt:"2027-02-05" calendar:"bank" roll:"preceding" runAtStart:"true"`
	_ scheduling.Scheduled `method:"Pay" name:"poll" fixedRate:"10d" zone:"UTC" endAt:"2027-01-15" runAtStart:"true"`
}

func (*payroll) Pay() {}

func TestFireTimesAndPlayAgreeOnCalendarsAndBounds(t *testing.T) {
	build := func(t *testing.T) *postprocessor.PostProcessor {
		bank, err := trigger.NewCalendar(trigger.Days{Off: []string{"2027-01-22"}})
		require.NoError(t, err)
		pp := postprocessor.New(nil)
		require.NoError(t, pp.Registrar().SetCalendar("bank", bank))
		require.NoError(t, pp.Register(&payroll{}))
		return pp
	}
	const layout = "Jan 2 15h"
	from := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	to := from.AddDate(0, 3, 0)
	played, listed := map[string][]string{}, map[string][]string{}
	for _, record := range springtest.Play(t, from, to, build) {
		played[record.Name] = append(played[record.Name], record.Scheduled.UTC().Format(layout))
	}
	tasks := springtest.Validate(t, build(t))
	for _, name := range tasks.Names() {
		for _, at := range tasks.FireTimes(name, from, to) {
			listed[name] = append(listed[name], at.Format(layout))
		}
	}
	want := map[string][]string{
		"pay":  {"Jan 1 00h", "Jan 8 09h", "Jan 21 09h", "Feb 5 09h"},
		"poll": {"Jan 1 00h", "Jan 1 00h", "Jan 11 00h"},
	}
	assert.Equal(t, want, listed)
	assert.Equal(t, want, played)
}
