package tag

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/trigger"
)

func TestARuleInWordsAndBack(t *testing.T) {
	for raw, want := range map[string]string{
		`rrule:"FREQ=MONTHLY;BYDAY=2TU" startAt:"2027-01-12 09:00" zone:"Europe/Berlin"`:            "at 09:00 on the second Tuesday of every month, from 2027-01-12 09:00:00 CET",
		`rrule:"'freq=daily;byhour=6;' # mornings" dst:"clock" misfire:"all" runAtStart:"true"`:     "at 06:00 every day, and once at the start",
		`rrule:"FREQ=MONTHLY" startAt:"2027-01-01" calendar:"c" roll:"following" offset:"2"`:        "at 00:00 on the 3rd workday of every month, from 2027-01-01",
		`rrule:"DTSTART;TZID=Asia/Tokyo:20270101T080000\nRRULE:FREQ=DAILY" endAt:"2027-02-01"`:      "at 08:00 every day, from 2027-01-01 08:00:00 JST, until 2027-02-01",
		`rrule:"FREQ=DAILY" startAt:"2027-03-28 02:30" zone:"Europe/Berlin"`:                        "at 02:30 every day, from 2027-03-28 03:00:00 CEST",
		`rrule:"FREQ=DAILY" startAt:"2027-03-28T02:30Z" zone:"Europe/Berlin"`:                       "at 04:30 every day, from 2027-03-28 04:30:00 CEST",
		`rrule:"BEGIN:VEVENT\nSUMMARY:Sprint #12\nRRULE:FREQ=DAILY\nEXDATE:20270105\nEND:VEVENT\n"`: "at 00:00 every day, but not on 2027-01-05",
	} {
		spec, problems := read(`method:"Run" ` + raw)
		require.Empty(t, problems, raw)
		d := trigger.Describe(spec.Trigger)
		assert.Equal(t, want, strings.Replace(words.WithoutZone(d.Words(), d.Zone), ", by calendar c", "", 1))

		again, err := Trigger(Fields(d), func(string) (trigger.Calendar, bool) { return everyDay{}, true })
		require.NoError(t, err, raw)
		assert.Equal(t, d.String(), trigger.Describe(again).String())
	}
}

func TestEachMistakeInARuleIsOneProblem(t *testing.T) {
	for raw, want := range map[string]string{
		`rrule:"FREQ=DAILY;COUNT=3"`:                                  "or the key startAt",
		`rrule:"FREQ=DAILY;COUNT=3" startAt:"soon"`:                   "not a time",
		`rrule:"FREQ=DAILY;COUNT=3" startAt:"${start}"`:               "is not set",
		`rrule:"FREQ=DAILY;BYHOUR=24"`:                                `rrule "FREQ=DAILY;BYHOUR=24": BYHOUR "24" is not valid`,
		`rrule:"FREQ=DAILY" cron:"@daily"`:                            "cron is set too",
		`rrule:"FREQ=DAILY" dialect:"quartz"`:                         "does not go with rrule",
		`rrule:"FREQ=DAILY" every:"2 days" startAt:"2027-01-01"`:      "does not go with rrule",
		`rrule:"FREQ=DAILY" initialDelay:"1s"`:                        "does not go with rrule",
		`rrule:"FREQ=DAILY" roll:"following"`:                         "it needs a calendar",
		`rrule:"FREQ=HOURLY" jitter:"2h"`:                             "longer than the 1h0m0s between two occurrences",
		`rrule:"DTSTART:20270101T090000Z RRULE:FREQ=DAILY" zone:"+1"`: "the zone is given twice",
		`cron:"FREQ=DAILY"`:                                           "give it to the key rrule",
		`rule:"FREQ=DAILY"`:                                           `did you mean "rrule"`,
	} {
		_, problems := read(`method:"Run" ` + raw)
		if assert.Len(t, problems, 1, raw) {
			assert.ErrorContains(t, problems[0], want, raw)
		}
	}
}

func TestAPropertyGivesARule(t *testing.T) {
	for property, want := range map[string]string{
		"FREQ=WEEKLY": "rrule FREQ=WEEKLY in UTC, calendar c, from 2027-01-01T09:00:00Z",
		"DTSTART:20280101T060000\r\nRRULE:FREQ=WEEKLY":               "rrule FREQ=WEEKLY in UTC, calendar c, from 2028-01-01T06:00:00Z",
		`DTSTART;TZID=Asia/Tokyo:20280101T100000\nRRULE:FREQ=WEEKLY`: "rrule FREQ=WEEKLY in Asia/Tokyo, calendar c, from 2028-01-01T01:00:00Z",
	} {
		values, _ := Parse(`method:"Run" cron:"@daily" dialect:"robfig" every:"2 days" calendar:"c" zone:"UTC" startAt:"2027-01-01 09:00"`)
		spec, problems := values.Override("T", func(key string) (string, bool) { return property, key == "scheduling.tasks.T.rrule" }).
			InDialect(trigger.DialectQuartz).Build()
		require.Empty(t, problems)
		assert.Equal(t, want, trigger.Describe(spec.Trigger).String())
	}
}
