package rrule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/rrule"
)

func TestOccurrences(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"a start that the rule does not match is none": {
			"DTSTART:20270101T090000 RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=2", "2027-01-04 09:00+01 2027-01-11 09:00+01"},
		"UNTIL as a date includes that day": {
			"DTSTART:20270101T233000 RRULE:FREQ=DAILY;UNTIL=20270102", "2027-01-01 23:30+01 2027-01-02 23:30+01"},
		"COUNT comes before EXDATE, and RDATE is extra": {
			"DTSTART:20270101T090000 RRULE:FREQ=DAILY;COUNT=2 EXDATE:20270101T080000Z RDATE;TZID=Asia/Tokyo:20270301T180000",
			"2027-01-02 09:00+01 2027-03-01 10:00+01"},
		"a date in EXDATE is the whole day": {
			"DTSTART:20270101T200000 RRULE:FREQ=HOURLY;INTERVAL=9;COUNT=5 EXDATE;VALUE=DATE:20270102", "2027-01-01 20:00+01 2027-01-03 08:00+01"},
		"a date in RDATE has the rule's time of day": {
			"DTSTART;VALUE=DATE:20270101 RRULE:FREQ=DAILY;BYHOUR=7;COUNT=1 RDATE;VALUE=DATE:20270101,20270105", "2027-01-01 07:00+01 2027-01-05 07:00+01"},
		"a period in RDATE is its start, and without a rule the start counts": {
			"DTSTART:20270101T090000 RDATE;VALUE=PERIOD:20270105T100000Z/PT1H", "2027-01-01 09:00+01 2027-01-05 11:00+01"},
		"a numbered week reaches into the year before": {
			"DTSTART:20241230T090000 RRULE:FREQ=YEARLY;INTERVAL=2;BYWEEKNO=1;COUNT=3", "2024-12-30 09:00+01 2027-01-04 09:00+01 2029-01-01 09:00+01"},
		"a skipped time fires after the gap": {
			"DTSTART:20270327T023000 RRULE:FREQ=DAILY;COUNT=3", "2027-03-27 02:30+01 2027-03-28 03:00+02 2027-03-29 02:30+02"},
		"a skipped start keeps its time of day": {
			"DTSTART:20270328T023000 RRULE:FREQ=DAILY;COUNT=2", "2027-03-28 03:00+02 2027-03-29 02:30+02"},
		"a skipped time can be excluded": {
			"DTSTART:20270327T023000 RRULE:FREQ=DAILY;COUNT=3 EXDATE:20270328T023000", "2027-03-27 02:30+01 2027-03-29 02:30+02"},
		"a repeated time fires once": {
			"DTSTART:20271031T023000 RRULE:FREQ=HOURLY;INTERVAL=24;COUNT=2", "2027-10-31 02:30+02 2027-11-01 02:30+01"},
		"COUNT counts real hours in spring": {
			"DTSTART:20270328T013000 RRULE:FREQ=HOURLY;COUNT=3", "2027-03-28 01:30+01 2027-03-28 03:30+02 2027-03-28 04:30+02"},
		"COUNT counts real hours in autumn": {
			"DTSTART:20271031T023000 RRULE:FREQ=MINUTELY;INTERVAL=30;COUNT=3", "2027-10-31 02:30+02 2027-10-31 02:00+01 2027-10-31 02:30+01"},
	} {
		s := mustBuild(t, c.text, in("Europe/Berlin"))
		assert.Equal(t, c.want, strings.Join(firstTimes(s, 9, "2006-01-02 15:04-07"), " "), name)

		r, err := rrule.Parse(s.String())
		require.NoError(t, err, name)
		again, err := r.Schedule(s.Location(), s.Start(), false)
		require.NoError(t, err, name)
		assert.Equal(t, s, again, name)
	}
}

func TestDaylightSavingIsAsForCron(t *testing.T) {
	for text, expr := range map[string]string{
		"FREQ=DAILY;BYHOUR=2;BYMINUTE=15":                "0 15 2 * * *",
		"FREQ=DAILY":                                     "0 0 0 * * *",
		"FREQ=WEEKLY;BYDAY=SA,SU;BYHOUR=0,1,2,3,23":      "0 0 0-3,23 * * SAT,SUN",
		"FREQ=MONTHLY;BYDAY=-1SU,1SU,2SU;BYHOUR=1,2":     "0 0 1,2 * * SUNL,SUN#1,SUN#2",
		"FREQ=HOURLY;BYHOUR=1,2;BYMINUTE=30":             "0 30 1,2 * * *",
		"FREQ=HOURLY;INTERVAL=2":                         "0 0 */2 * * *",
		"FREQ=MINUTELY;INTERVAL=20;BYHOUR=2;BYDAY=SU,FR": "0 */20 2 * * SUN,FRI",
	} {
		for _, name := range []string{"Europe/Berlin", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia"} {
			for _, followClock := range []bool{false, true} {
				r, err := rrule.Parse(text)
				require.NoError(t, err)
				rule, err := r.Schedule(in(name), time.Time{}, followClock)
				require.NoError(t, err)
				cron, err := cronexpr.Parse(expr, in(name), followClock)
				require.NoError(t, err)
				for at := midnight(2011, 2, 1); at.Before(midnight(2012, 2, 1)); {
					got, _ := rule.Next(at)
					at, _ = cron.Next(at)
					if !got.Equal(at) || rule.Moved(at) != cron.Moved(at) {
						require.Equal(t, at.String()+cron.Moved(at), got.String()+rule.Moved(got), "%s in %s", text, name)
					}
				}
			}
		}
	}
}

func TestAnOldRuleIsNotWalkedFromItsStart(t *testing.T) {
	// A walk would take a billion steps.
	s := mustBuild(t, "DTSTART:19000101T000000Z RRULE:FREQ=SECONDLY;INTERVAL=7", nil)
	next, ok := s.Next(midnight(2125, 1, 1))
	require.True(t, ok)
	assert.Zero(t, (next.Unix()-midnight(1900, 1, 1).Unix())%7)
	assert.WithinDuration(t, midnight(2125, 1, 1), next, 7*time.Second)

	_, ok = s.Next(midnight(10000, 1, 1))
	assert.False(t, ok)
}

// The rules whose making costs the most.
func BenchmarkSchedule(b *testing.B) {
	for _, rule := range []string{
		"WEEKLY;INTERVAL=2;BYDAY=TU,TH",
		"DAILY;COUNT=10000",
		"YEARLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25;COUNT=10000",
		"SECONDLY;INTERVAL=3607;BYMINUTE=0;BYSECOND=0;COUNT=10000",
		"DAILY;BYMONTH=2;BYMONTHDAY=30",
		"WEEKLY;BYDAY=MO;BYSETPOS=2",
		"YEARLY;BYWEEKNO=20;BYMONTH=1,2,3,4,6,7,8,9,10,11,12;BYMONTHDAY=15",
		"SECONDLY;INTERVAL=2;BYSECOND=1,3,5,7,9,11,13,15,17,19,21,23,25,27,29,31,33,35,37,39,41,43,45,47,49,51,53,55,57,59",
	} {
		b.Run(rule[:min(len(rule), 40)], func(b *testing.B) {
			for b.Loop() {
				_, _ = build("DTSTART;TZID=Europe/Berlin:20270101T090000\nRRULE:FREQ="+rule, nil)
			}
		})
	}
}
