package trigger_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/trigger"
)

// calendarFunc cannot be compared, like many a user's calendar.
type calendarFunc func(time.Time) bool

func (f calendarFunc) IsWorkday(t time.Time) bool { return f(t) }

func weekdays(t time.Time) bool { return t.Weekday() != time.Saturday && t.Weekday() != time.Sunday }

func utcDate(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func newCron(t *testing.T, expr string, opts ...trigger.Option) trigger.Trigger {
	t.Helper()
	cron, err := trigger.Cron(expr, append([]trigger.Option{trigger.In(time.UTC)}, opts...)...)
	require.NoError(t, err)
	return cron
}

func TestBusinessDaysTable(t *testing.T) {
	calendars := map[string]trigger.Calendar{}
	for _, row := range cronTable(t, "workdays.tsv") {
		first, err := time.Parse(time.DateOnly, row[1])
		require.NoError(t, err)
		days := trigger.Days{Weekend: []time.Weekday{time.Saturday, time.Sunday}}
		for i, mark := range row[2] {
			if date := first.AddDate(0, 0, i); mark == '0' && weekdays(date) {
				days.Off = append(days.Off, date.Format(time.DateOnly))
			} else if mark == '1' && !weekdays(date) {
				days.Working = append(days.Working, date.Format(time.DateOnly))
			}
		}
		calendars[row[0]], err = trigger.NewCalendar(days)
		require.NoError(t, err)
	}
	for _, row := range cronTable(t, "business-days.tsv") {
		offset, err := strconv.Atoi(row[4])
		require.NoError(t, err)
		checkCronRow(t, slices.Concat(row[:2], row[5:]),
			trigger.OnCalendar(row[2], calendars[row[2]]), trigger.OnDayOff(trigger.Roll(row[3])), trigger.Offset(offset))
	}
}

func TestNewCalendarRefuses(t *testing.T) {
	for want, days := range map[string]trigger.Days{
		"it has no workday":          {Weekend: []time.Weekday{0, 1, 2, 3, 4, 5, 6}},
		"weekend day 7":              {Weekend: []time.Weekday{7}},
		`"2027-02-30" is not a date`: {Off: []string{"2027-02-30"}},
		`"soon" is not a date`:       {KnownUntil: "soon"},
		"both a day off and":         {Off: []string{"2027-02-06"}, Working: []string{" 2027-02-06"}},
	} {
		_, err := trigger.NewCalendar(days)
		assert.ErrorContains(t, err, want)
	}
}

func TestACalendarWithoutWorkdaysIsAnError(t *testing.T) {
	now, never := utcDate(2027, 1, 1), trigger.OnCalendar("closed", calendarFunc(func(time.Time) bool { return false }))
	for _, roll := range []trigger.Roll{trigger.RollSkip, trigger.RollFollowing, trigger.RollPreceding, trigger.RollModifiedFollowing} {
		for _, offset := range []int{-3, 0, 3} {
			opts := []trigger.Option{never, trigger.OnDayOff(roll), trigger.Offset(offset)}
			_, _, err := schedule.Next(newCron(t, "* * * * * *", opts...), trigger.Context{Now: now})
			require.ErrorContains(t, err, `calendar "closed" has no workday`, "%s %d", roll, offset)
			bounded := newCron(t, "@yearly", append(opts, trigger.EndAt(now.AddDate(2, 0, 0)))...)
			require.ErrorContains(t, schedule.Check(bounded, now), `calendar "closed" has no workday`, "%s %d", roll, offset)
		}
	}
	saturdays := newCron(t, "0 0 9 * * SAT", trigger.OnCalendar("", calendarFunc(weekdays)))
	assert.ErrorContains(t, schedule.Check(saturdays, now), "the calendar has no workday on any date of the expression")
	assert.ErrorContains(t, schedule.Check(newCron(t, "@daily", trigger.OnCalendar("nyse", nil)), now), "is only a name")
}

func TestACalendarMayRunOutAfterTheEnd(t *testing.T) {
	in2027 := trigger.OnCalendar("", calendarFunc(func(t time.Time) bool { return t.Year() == 2027 }))
	for _, roll := range []trigger.Roll{trigger.RollSkip, trigger.RollFollowing, trigger.RollPreceding} {
		cron := newCron(t, "@daily", in2027, trigger.OnDayOff(roll), trigger.EndAt(utcDate(2028, 6, 1)))
		next, _ := cron.Next(trigger.Context{Now: utcDate(2027, 1, 1).Add(-1)})
		assert.Equal(t, utcDate(2027, 1, 1), next, roll)
		_, ok := cron.Next(trigger.Context{Now: utcDate(2027, 12, 31)})
		assert.False(t, ok, roll)
	}
}

func TestOptionsThatDoNotGoTogether(t *testing.T) {
	start, calendar := trigger.StartAt(utcDate(2027, 1, 5)), trigger.OnCalendar("", calendarFunc(weekdays))
	for want, opts := range map[string][]trigger.Option{
		"add OnCalendar":                       {trigger.Offset(1)},
		"the calendar is nil":                  {trigger.OnCalendar("x", calendarFunc(nil))},
		`unknown roll "next"`:                  {calendar, trigger.OnDayOff("next")},
		"beyond the limit of 366":              {calendar, trigger.Offset(-367)},
		"add StartAt":                          {trigger.Every(2, trigger.Week)},
		`unknown unit "year"`:                  {start, trigger.Every(2, "year")},
		"outside 1-1000":                       {start, trigger.Every(0, trigger.Day)},
		"none of its dates comes every 7 days": {start, trigger.Every(7, trigger.Day)},
		"is before the start":                  {start, trigger.EndAt(utcDate(2027, 1, 4))},
		"the end is the zero time":             {trigger.EndAt(time.Time{})},
		`unknown dialect "unix"`:               {trigger.InDialect("unix")},
	} {
		_, err := trigger.Cron("TZ=UTC 0 0 9 * * MON", opts...)
		assert.ErrorContains(t, err, want)
	}
	_, err := trigger.Cron("@every 1h", calendar)
	require.ErrorContains(t, err, "it is a fixed rate")
	_, err = trigger.FixedRate(time.Hour, calendar)
	assert.ErrorContains(t, err, "option OnCalendar does not apply")
}

func TestBoundsEndARateOrDelay(t *testing.T) {
	start := utcDate(2027, 1, 1)
	opts := []trigger.Option{trigger.StartAt(start), trigger.EndAt(start.Add(2 * time.Hour))}
	rate, _ := trigger.FixedRate(time.Hour, opts...)
	delay, _ := trigger.FixedDelay(time.Hour, opts...)
	for _, bounded := range []trigger.Trigger{rate, delay, newCron(t, "@every 1h", opts...), newCron(t, "rate(1 hour)", opts...), newCron(t, "@hourly", opts...)} {
		var times []time.Time
		for at, err := range schedule.Starts(bounded, start.AddDate(0, 0, -9)) {
			require.NoError(t, err)
			times = append(times, at)
		}
		assert.Equal(t, []time.Time{start, start.Add(time.Hour), start.Add(2 * time.Hour)}, times)
		_, ok := bounded.Next(trigger.Context{Now: start.Add(3 * time.Hour)})
		assert.False(t, ok, "a start after the end")
	}
}

func TestTheNewOptionsAreData(t *testing.T) {
	calendar, start := calendarFunc(weekdays), utcDate(2027, 1, 1)
	cron := newCron(t, "0 0 9 ? * 6", trigger.InDialect(trigger.DialectQuartz), trigger.OnCalendar("nyse", calendar), trigger.RunAtStart(),
		trigger.OnDayOff(trigger.RollPreceding), trigger.Offset(-1), trigger.Every(2, trigger.Week), trigger.StartAt(start), trigger.EndAt(start.AddDate(1, 0, 0)))
	d := trigger.Describe(cron)
	assert.Equal(t, "cron 0 0 9 ? * 6 in UTC, dialect quartz, every 2 weeks, calendar nyse, roll preceding, offset -1, "+
		"from 2027-01-01T00:00:00Z, until 2028-01-01T00:00:00Z, run at start", d.String())

	again, err := d.TriggerWith(func(name string) (trigger.Calendar, bool) { return calendar, name == "nyse" })
	require.NoError(t, err)
	assert.True(t, map[trigger.Description]bool{d: true}[trigger.Describe(again)])
	next, _ := again.Next(trigger.Context{Now: start})
	assert.Equal(t, utcDate(2027, 1, 14).Add(9*time.Hour), next)

	_, err = d.Trigger()
	require.ErrorContains(t, err, "use TriggerWith")
	_, err = schedule.Remake(d, nil)
	require.ErrorContains(t, err, `there is no calendar "nyse"`)
	assert.True(t, schedule.Unnamed(trigger.Describe(newCron(t, "@daily", trigger.OnCalendar("", calendar)))))
}
