package trigger_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/trigger"
)

func mustRule(t *testing.T, text string, opts ...trigger.Option) trigger.Trigger {
	t.Helper()
	rule, err := trigger.RRule(text, opts...)
	require.NoError(t, err)
	return rule
}

// timesAfter lists up to most of a trigger's times.
func timesAfter(t trigger.Trigger, from time.Time, most int) (times []time.Time) {
	for at, ok := t.Next(trigger.Context{Now: from}); ok && len(times) < most; at, ok = t.Next(trigger.Context{Now: at}) {
		times = append(times, at)
	}
	return times
}

func berlinAt(t *testing.T, text string) time.Time {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	at, err := time.ParseInLocation(time.DateTime, text, berlin)
	require.NoError(t, err)
	return at
}

var mondayToFriday = calendarFunc(func(t time.Time) bool { return t.Weekday()%6 != 0 })

func TestARulesStartAndZoneMayStandInTheTextOrBesideIt(t *testing.T) {
	start := berlinAt(t, "2027-01-12 09:00:00")
	const rule, zoned = "RRULE:FREQ=MONTHLY;BYDAY=2TU", "DTSTART;TZID=Europe/Berlin:20270112T090000\n"
	for _, made := range []trigger.Trigger{
		mustRule(t, zoned+rule),
		mustRule(t, zoned+rule, trigger.In(start.Location()), trigger.StartAt(start.UTC())),
		mustRule(t, "DTSTART:20270112T090000\n"+rule, trigger.In(start.Location())),
		mustRule(t, rule, trigger.StartAt(start.Add(999*time.Millisecond))),
		mustRule(t, rule, trigger.StartAt(start.UTC()), trigger.In(start.Location())),
	} {
		assert.Equal(t, "rrule FREQ=MONTHLY;BYDAY=2TU in Europe/Berlin, from 2027-01-12T08:00:00Z", trigger.Describe(made).String())
		assert.Equal(t, "2027-04-13 09:00:00 +0200 CEST", timesAfter(made, start.Add(-1), 4)[3].String())
	}
	for want, opt := range map[string]trigger.Option{
		`the zone is given twice, as "UTC" and by DTSTART as "Europe/Berlin"`:                    trigger.In(time.UTC),
		"the start is given twice, as 2027-01-12 10:00:00 and by DTSTART as 2027-01-12 09:00:00": trigger.StartAt(start.Add(time.Hour)),
		"is before the start":             trigger.EndAt(start.Add(-time.Hour)),
		"option Every does not apply":     trigger.Every(2, trigger.Week),
		"option InDialect does not apply": trigger.InDialect(trigger.DialectQuartz),
	} {
		_, err := trigger.RRule(zoned+rule, opt)
		assert.ErrorContains(t, err, want)
	}
	_, err := trigger.Cron(rule)
	assert.ErrorContains(t, err, "it is a recurrence rule")
}

func TestARuleIsRemadeFromItsDescription(t *testing.T) {
	rule := mustRule(t, "DTSTART;TZID=Europe/Berlin:20270328T023000\nRRULE:FREQ=DAILY;INTERVAL=3;COUNT=9\nRDATE:20270601T120000Z\nEXDATE;VALUE=DATE:20270403",
		trigger.OnCalendar("bank", mondayToFriday), trigger.OnDayOff(trigger.RollFollowing), trigger.Offset(1), trigger.FollowClock(),
		trigger.OnMisfire(trigger.MisfireAll), trigger.EndAt(utcDate(2028, 1, 1)), trigger.RunAtStart(), trigger.MinInterval(time.Hour))
	d := trigger.Describe(rule)
	again, err := d.TriggerWith(func(string) (trigger.Calendar, bool) { return mondayToFriday, true })
	require.NoError(t, err)
	assert.True(t, d.IsRule())
	assert.Equal(t, d, trigger.Describe(again))
	assert.Equal(t, timesAfter(rule, utcDate(2027, 1, 1), 20), timesAfter(again, utcDate(2027, 1, 1), 20))
	assert.NotContains(t, d.String(), "\n")
}

func TestARuleFollowsItsMisfirePolicy(t *testing.T) {
	start := utcDate(2027, 1, 1)
	late := trigger.Context{LastScheduled: start, LastStart: start.Add(90 * time.Minute), LastCompletion: start.Add(150 * time.Minute)}
	for policy, hours := range map[trigger.Misfire]time.Duration{trigger.MisfireAll: 1, trigger.MisfireOnce: 2, trigger.MisfireSkip: 3} {
		next, _ := mustRule(t, "FREQ=HOURLY", trigger.StartAt(start), trigger.OnMisfire(policy)).Next(late)
		assert.Equal(t, start.Add(hours*time.Hour), next, policy)
	}
}

func TestACalendarMovesEachOccurrenceOfARule(t *testing.T) {
	r := rand.New(rand.NewPCG(24, 0))
	rules := []string{
		"FREQ=HOURLY;INTERVAL=17;COUNT=40", "FREQ=DAILY;INTERVAL=2;BYHOUR=8,20;UNTIL=20270301\nEXDATE:20270116T080000,20270117T080000,20270122",
		"FREQ=WEEKLY;BYDAY=FR,SA,SU;BYHOUR=6,18;BYSETPOS=2,3,-1;COUNT=20\nRDATE:20270110T123456", "FREQ=MONTHLY;BYMONTHDAY=1,-1;COUNT=12",
	}
	for range 200 {
		off := r.Uint64() & r.Uint64()
		calendar := calendarFunc(func(t time.Time) bool { return t.Weekday()%6 != 0 && off>>(t.YearDay()%64)&1 == 0 })
		text, start := rules[r.IntN(len(rules))], trigger.StartAt(utcDate(2027, 1, 1+r.IntN(9)))
		roll := []trigger.Roll{trigger.RollSkip, trigger.RollFollowing, trigger.RollPreceding, trigger.RollModifiedFollowing}[r.IntN(4)]
		moves := []trigger.Option{trigger.In(time.UTC), trigger.OnCalendar("", calendar), trigger.OnDayOff(roll), trigger.Offset(r.IntN(5) - 2)}

		// A cron expression for each single occurrence says where it lands.
		var want []time.Time
		for _, at := range timesAfter(mustRule(t, text, start), utcDate(2026, 1, 1), 1000) {
			single, err := trigger.Cron(at.Format("5 4 15 2 1 ? 2006"), moves...)
			require.NoError(t, err)
			want = append(want, timesAfter(single, utcDate(2026, 1, 1), 1)...)
		}
		slices.SortFunc(want, time.Time.Compare)
		moved := mustRule(t, text, append(moves, start)...)
		require.Equal(t, slices.Compact(want), timesAfter(moved, utcDate(2026, 1, 1), 1000), trigger.Describe(moved))
	}
}

func TestAnOccurrenceThatIsMovedOffAClockChangeKeepsItsTime(t *testing.T) {
	start := berlinAt(t, "2027-03-21 02:30:00")
	rule := mustRule(t, "FREQ=WEEKLY;COUNT=2", trigger.StartAt(start), trigger.OnCalendar("", mondayToFriday), trigger.OnDayOff(trigger.RollFollowing))
	assert.Equal(t, "[2027-03-22 02:30:00 +0100 CET 2027-03-29 02:30:00 +0200 CEST]", fmt.Sprint(timesAfter(rule, start, 9)))
}

func TestARuleInWords(t *testing.T) {
	const from = ", from 2027-01-12 09:00:00 UTC"
	for text, want := range map[string]string{
		"FREQ=MONTHLY;BYDAY=2TU":                                         "at 09:00 on the second Tuesday of every month" + from,
		"FREQ=WEEKLY;INTERVAL=2;COUNT=10":                                "at 09:00 on Tuesday of every 2nd week" + from + ", 10 times",
		"FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR;BYHOUR=8,17":                   "at 08:00 and 17:00 Monday to Friday" + from,
		"FREQ=WEEKLY;INTERVAL=3;BYDAY=SU,WE;WKST=SU":                     "at 09:00 on Wednesday and Sunday of every 3rd week, with weeks that begin on Sunday" + from,
		"FREQ=DAILY;INTERVAL=3;UNTIL=20270301":                           "at 09:00 every 3rd day" + from + ", until 2027-03-01",
		"FREQ=DAILY;INTERVAL=2;BYDAY=SA;COUNT=1":                         "at 09:00 every Saturday, on every 2nd day" + from + ", once",
		"FREQ=MONTHLY;INTERVAL=3;BYMONTHDAY=1,15,-1":                     "at 09:00 on the 1st, 15th and the last day of every 3rd month" + from,
		"FREQ=MONTHLY;BYMONTHDAY=13;BYDAY=FR":                            "at 09:00 on the 13th of every month, but only if that day is Friday" + from,
		"FREQ=MONTHLY;BYDAY=-2MO,FR":                                     "at 09:00 on the 2nd-to-last Monday and every Friday of every month" + from,
		"FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1":                   "at 09:00 on the 28th to 30th of every month, but only the last of these in each month" + from,
		"FREQ=YEARLY;INTERVAL=2":                                         "at 09:00 on the 12th of January, in every 2nd year" + from,
		"FREQ=YEARLY;BYDAY=20MO":                                         "at 09:00 on the 20th Monday of every year" + from,
		"FREQ=YEARLY;BYMONTH=11;BYDAY=4TH":                               "at 09:00 on the fourth Thursday of November" + from,
		"FREQ=YEARLY;BYWEEKNO=20,-1":                                     "at 09:00 on Tuesday of week 20 and the last week of every year" + from,
		"FREQ=YEARLY;BYYEARDAY=111,-1;BYDAY=MO;BYMONTH=4":                "at 09:00 on the 111th and the last day of every year, but only if that day is Monday, and is in April" + from,
		"FREQ=MINUTELY;INTERVAL=15;BYHOUR=9,10,11":                       "every 15 minutes, 09:00 to 11:45" + from,
		"FREQ=MINUTELY;INTERVAL=90;BYDAY=MO":                             "every 90 minutes, every Monday" + from,
		"FREQ=HOURLY;INTERVAL=5;BYMINUTE=30;BYHOUR=8,9,10":               "every 5 hours, at minute 30, during hours 8 to 10" + from,
		"FREQ=MONTHLY;BYMONTH=3,6,9,12;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1": "at 09:00 on the last weekday of March, June, September and December" + from,
		"FREQ=DAILY RDATE:20270101T120000 EXDATE:20270113,20270114,20270115,20270201": "at 09:00 every day" + from +
			", and also on 2027-01-01 at 12:00, but not on 4 dates from 2027-01-13 to 2027-02-01",
		"RDATE:20270201T100000": "on 2027-01-12 at 09:00 and 2027-02-01 at 10:00" + from,
	} {
		assert.Equal(t, want, trigger.Describe(mustRule(t, text, trigger.StartAt(utcDate(2027, 1, 12).Add(9*time.Hour)))).Words(), text)
	}
	payday := mustRule(t, "FREQ=MONTHLY;BYMONTHDAY=-1;BYHOUR=18", trigger.OnCalendar("bank", nil), trigger.OnDayOff(trigger.RollPreceding))
	assert.Equal(t, "at 18:00 on the last workday of every month, by calendar bank", trigger.Describe(payday).Words())
}
