package tag

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/trigger"
)

type everyDay struct{}

func (everyDay) IsWorkday(time.Time) bool { return true }

func TestWhenInWordsAndBack(t *testing.T) {
	for raw, want := range map[string]string{
		`cron:"0 0 18 L * *" calendar:"nyse" roll:"preceding"`:                        "at 18:00 on the last workday of every month, by calendar nyse",
		`cron:"0 0 18 L 3,9 *" calendar:"nyse" roll:"MODIFIED_FOLLOWING" offset:"-1"`: "at 18:00 on the 2nd-to-last workday of March and September, by calendar nyse",
		`cron:"0 0 9 1 * *" calendar:"cn" roll:"Following" offset:"+2"`:               "at 09:00 on the 3rd workday of every month, by calendar cn",
		`cron:"0 */5 * * * *" calendar:"cn"`:                                          "every 5 minutes, every workday, by calendar cn",
		`cron:"0 0 9 15 * *" calendar:"cn" offset:"-1"`:                               "at 09:00 on the 15th of every month, unless that is a day off, moved 1 workday earlier, by calendar cn",
		`cron:"0 0 9 * * FRI" every:"2 Weeks" startAt:"2027-1-8" zone:"Asia/Tokyo"`:   "at 09:00 every Friday, in every 2nd week, from 2027-01-08",
		`cron:"TZ=Asia/Tokyo @daily" every:"P3D" startAt:"2027-01-08 09:30"`:          "at 00:00 every day, on every 3rd day, from 2027-01-08 09:30:00 JST",
		`cron:"cron(0 6 ? * 2 2030)" endAt:"2030-06-30" runAtStart:"yes"`:             "at 06:00 every Monday, in 2030, until 2030-06-30, and once at the start",
		`cron:"0 0 6 ? * 2-6" dialect:"Quartz"`:                                       "at 06:00 Monday to Friday",
		`cron:"\"0 0 0 * * ?\"" zone:"'UTC' # for all"`:                               "at 00:00 every day",
		`cron:"rate(5 minutes)" runAtStart:"false"`:                                   "every 5m",
		`fixedRate:"1000 * 60 * 5L" zone:"Asia/Tokyo" startAt:"2027-01-08"`:           "every 5m, from 2027-01-08 00:00:00 JST",
		`fixedDelay:"60000L" initialDelay:"1s" zone:"UTC" endAt:"2027-01-08"`:         "1m after each run ends, until 2027-01-08 23:59:59 UTC",
	} {
		spec, problems := read(`method:"Run" ` + raw)
		require.Empty(t, problems, raw)
		d := trigger.Describe(spec.Trigger)
		assert.Equal(t, want, words.WithoutZone(d.Words(), d.Zone))

		again, err := Trigger(Fields(d), func(string) (trigger.Calendar, bool) { return everyDay{}, true })
		require.NoError(t, err, raw)
		assert.Equal(t, d.String(), trigger.Describe(again).String())
	}
}

func TestEachMistakeInWhenIsOneProblem(t *testing.T) {
	for raw, want := range map[string]string{
		`cron:"@daily" roll:"following"`:                        "it needs a calendar",
		`cron:"@daily" calendar:"c" roll:"next"`:                "use skip or following or preceding or modifiedFollowing",
		`cron:"@daily" calendar:"c" offset:"2d"`:                "not a count of workdays",
		`cron:"@daily" every:"2 weeks"`:                         "add startAt",
		`cron:"@daily" every:"2m" startAt:"2027-01-01"`:         "not an interval",
		`cron:"@daily" every:"0 days" startAt:"2027-01-01"`:     "outside 1-1000",
		`cron:"@daily" every:"2 days" startAt:"01/02/2027"`:     "not a time",
		`cron:"@daily" startAt:"2027-01-02" endAt:"2027-01-01"`: "before startAt",
		`cron:"@daily" runAtStart:"once"`:                       "use true or false",
		`cron:"0 0 22-6 * * ?" dialect:"quarz"`:                 "use spring or quartz or robfig",
		`cron:"0 0 22-6 * * ?" dialekt:"quartz"`:                `did you mean "dialect"`,
		`cron:"@every 1h" calendar:"c"`:                         "it is a fixed rate",
		`cron:"0 0 25 * * *" dialect:"${d:}"`:                   "hour 25",
		`cron:"@daily" overdueAfter:"-1h"`:                      "negative",
		`fixedRate:"1h" calendar:"c"`:                           "does not go with fixedRate",
		`fixedRate:"1h" every:"2 weeks"`:                        "does not go with fixedRate",
		`fixedRate:"1h" startAt:"2027-01-01" initialDelay:"1s"`: "keep one",
		`initialDelay:"1h" runAtStart:"true"`:                   "does not go with initialDelay",
		`fixedDelay:"Long.MAX_VALUE" initialDelay:"1s"`:         "use initialDelay alone",
		`fixedDelay:"9223372036854775807L"`:                     "use initialDelay alone",
		`fixedDelay:"1s" initialDelay:"9223372036854775807"`:    `disable the task with the schedule "-"`,
		`fixedRate:"5 * 1m"`:                                    "whole numbers without units",
		`fixedRate:"1h" initialDelay:"${random.int(30000)}"`:    "set jitter",
		`cron:"\${c}"`:         "the backslash before ${ is Kotlin's; drop it",
		`cron:"\\${c}"`:        "Kotlin's",
		`cron:"\\${c:@daily}"`: "Kotlin's",
		`cron:"0 0 9 * * MON" every:"7 days" startAt:"2027-01-05"`: "start on a date that it matches",
	} {
		_, problems := read(`method:"Run" ` + raw)
		if assert.Len(t, problems, 1, raw) {
			assert.ErrorContains(t, problems[0], want, raw)
		}
	}
}

func TestUnknownValuesAreTakenOnTrust(t *testing.T) {
	for _, raw := range []string{
		`cron:"0 0 22-6 * * ?" dialect:"${d}"`, `cron:"@daily" calendar:"${c}" roll:"following"`, `cron:"@daily" every:"2 days" startAt:"${s}"`,
	} {
		spec, problems := read(`method:"Run" ` + raw)
		require.Len(t, problems, 1, raw)
		require.ErrorContains(t, problems[0], "is not set")
		assert.Nil(t, spec.Trigger, raw)
	}
}

func TestThePropertyAfterDisplacesJitter(t *testing.T) {
	values, _ := Parse(`method:"Run" cron:"@daily" jitter:"1m"`)
	spec, problems := values.Override("T", func(key string) (string, bool) { return "first", key == "scheduling.tasks.T.after" }).Build()
	require.Empty(t, problems)
	assert.Zero(t, spec.Policy.Jitter)
}

func TestPropertiesOverrideWhen(t *testing.T) {
	values, _ := Parse(`method:"Run" cron:"@daily" calendar:"c" roll:"following" zone:"UTC" endAt:"2027-01-01"`)
	spec, problems := values.Override("T", func(key string) (string, bool) {
		text, ok := map[string]string{
			"scheduling.tasks.T.fixed-rate": "1h", "scheduling.tasks.T.run-at-start": "true", "scheduling.tasks.T.overdue-after": "5m",
		}[key]
		return text, ok
	}).InDialect(trigger.DialectQuartz).Build()
	require.Empty(t, problems)
	assert.Equal(t, "fixedRate 1h0m0s, until 2027-01-01T23:59:59.999999999Z, run at start", trigger.Describe(spec.Trigger).String())
	assert.Equal(t, 5*time.Minute, spec.Policy.OverdueAfter)
}
