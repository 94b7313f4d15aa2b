package rrule_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/rrule"
)

func exportedEvent(t testing.TB) string {
	text, err := os.ReadFile("testdata/event.ics")
	require.NoError(t, err)
	return string(text)
}

func TestEverySpellingHasOneNormalForm(t *testing.T) {
	const (
		start   = "DTSTART;TZID=Europe/Berlin:20270112T090000"
		parts   = "FREQ=MONTHLY;UNTIL=20271231T225959Z;BYMONTH=1,2,3,4,5;BYDAY=2TU"
		without = "EXDATE:20270209T090000,20270309T090000"
		lines   = start + "\nRRULE:" + parts + "\n" + without
		event   = "BEGIN:VEVENT\nSUMMARY:Review\n" + lines + "\nEND:VEVENT"
	)
	export, replace := exportedEvent(t), strings.ReplaceAll
	for name, text := range map[string]string{
		"lines":                     lines,
		"an export":                 export,
		"CRLF and a BOM":            "\ufeff" + replace(export, "\n", "\r\n"),
		"CR":                        replace(export, "\n", "\r"),
		"doubled line ends":         replace(export, "\n", "\r\r\n"),
		"folded with tabs":          replace(export, "\n ", "\n\t"),
		"lower case":                strings.ToLower(export),
		"blanks at the ends":        replace(event, "\n", "  \n"),
		"an indented event":         "\n\t" + replace(event, "\n", "\n\t"),
		"indented and folded":       replace(replace(event, "BYMONTH", "BYMO\n NTH"), "\n", "\n    "),
		"indented lines":            replace(lines, "\n", "\n "),
		"folded in a name":          replace(replace(lines, "Berlin", "Ber\n lin"), "EXDATE", "EXD\n ATE"),
		"lines on one line":         replace(lines, "\n", " "),
		"lines that lost their end": replace(lines, "\n", ""),
		"an event on one line":      replace(event, "\n", " "),
		"escaped line ends":         `"` + replace(event, "\n", `\r\n`) + `"`,
		"a part on each line":       start + "\nRRULE:" + replace(parts, ";", ";\n") + "\n" + without,
		"no RRULE:":                 start + "\n" + parts + ";\n" + without,
		"blanks everywhere":         " DTSTART ; TZID = Europe/Berlin : 20270112T090000\n\n" + "RRULE : " + replace(replace(replace(parts, ";", " ; "), "=", " = "), ",", ", ") + " ;\n" + without,
		"another order":             without + "\nRRULE:BYDAY=+2TU;BYMONTH=5,4,3,2,1,1;RSCALE=GREGORIAN;UNTIL=2027-12-31T22:59:59.000Z;FREQ=MONTHLY\n" + start,
		"early rrule.js":            parts + ";DTSTART=20270112T090000;TZID=Europe/Berlin\n" + without,
		"no RRULE: on one line":     start + " " + parts + " " + without,
		"a start like a part":       "DTSTART=2027-01-12 09:00;TZID=Europe/Berlin\nRRULE:" + parts + "\n" + without,
		"a zone of Windows":         replace(lines, "Europe/Berlin", `"W. Europe Standard Time"`),
		"a vendor's zone":           replace(lines, "Europe/Berlin", "/example.org/2005_1/Europe/Berlin"),
	} {
		assert.True(t, rrule.LooksLike(text), name)
		if s, err := build(text, nil); assert.NoError(t, err, name) {
			assert.Equal(t, "RRULE:"+parts+"\n"+without, s.String(), name)
			assert.Equal(t, "Europe/Berlin", s.Location().String(), name)
			assert.Equal(t, []string{"01-12 09:00", "04-13 09:00", "05-11 09:00"}, firstTimes(s, 9, "01-02 15:04"), name)
		}
	}
}

func TestCronDoesNotLookLikeARule(t *testing.T) {
	for _, text := range []string{"", "0 9 * * MON # frequent", "CRON_TZ=UTC @daily", "rate(5 minutes)"} {
		assert.False(t, rrule.LooksLike(text), text)
	}
}

func TestRefusals(t *testing.T) {
	const start = "DTSTART:20270104T090000\n" // a Monday
	event := "BEGIN:VEVENT\n" + start + "RRULE:FREQ=DAILY\nEND:VEVENT\n"
	for text, want := range map[string]string{
		"":                                       "there is no rule",
		start:                                    "there is no rule",
		"every Monday":                           `"every Monday" is neither a rule`,
		"BYDAY=MO":                               "no FREQ",
		"FREQ=FORTNIGHTLY":                       `FREQ "FORTNIGHTLY" is unknown; use SECONDLY`,
		"FREQ=DAILY,BYHOUR=9":                    "put a semicolon between them",
		"FREQ=DAILY;BYHOUR":                      `"BYHOUR" has no value`,
		"FREQ=DAILY;BYHOUR=9;BYHOUR=10":          "BYHOUR is given twice",
		"FREQ=DAILY;BYHOUR=24":                   `BYHOUR "24" is not valid; write numbers from 0 to 23`,
		"FREQ=DAILY;BYHOUR=1 2":                  `BYHOUR "1 2" is not valid`,
		"FREQ=DAILY;BYSECOND=60":                 `BYSECOND "60" is not valid`,
		"FREQ=DAILY;BYMONTHDAY=0":                "from 1 to 31, or from -1 to -31",
		"FREQ=DAILY;BYMONTH=0":                   "from 1 to 12",
		"FREQ=WEEKLY;BYDAY=MON":                  `BYDAY "MON" is not valid; write MO`,
		"FREQ=MONTHLY;BYDAY=0MO":                 `BYDAY "0MO" is not valid`,
		"FREQ=DAILY;WKST=1":                      `WKST "1" is no weekday`,
		"FREQ=DAILY;INTERVAL=0":                  `INTERVAL "0" is not valid`,
		"FREQ=DAILY;COUNT=0":                     `COUNT "0" is not valid`,
		"FREQ=DAILY;UNTIL=31/12/2027":            `UNTIL "31/12/2027" is not a date`,
		"FREQ=DAILY;UNTIL=20270230":              `UNTIL "20270230" is not a date`,
		"FREQ=DAILY;COUNT=3;UNTIL=20270101":      "COUNT and UNTIL both",
		"FREQ=MONTHLY;BYWEEKNO=1":                "BYWEEKNO does not go with FREQ=MONTHLY",
		"FREQ=DAILY;BYYEARDAY=1":                 "BYYEARDAY does not go with FREQ=DAILY",
		"FREQ=WEEKLY;BYMONTHDAY=1":               "BYMONTHDAY does not go with FREQ=WEEKLY",
		"FREQ=WEEKLY;BYDAY=2TU":                  "a number in BYDAY does not go with FREQ=WEEKLY",
		"FREQ=YEARLY;BYWEEKNO=1;BYDAY=2TU":       "a number in BYDAY does not go with BYWEEKNO",
		"FREQ=DAILY;BYSETPOS=1":                  "BYSETPOS has nothing to choose from",
		"FREQ=YEARLY;BYEASTER=0":                 `"BYEASTER" is not supported`,
		"FREQ=YEARLY;RSCALE=HEBREW":              `RSCALE "HEBREW" is not supported`,
		"FREQ=MONTHLY;SKIP=FORWARD":              `SKIP "FORWARD" is not supported`,
		"FREQ=DAILY\nEXRULE:FREQ=WEEKLY":         "EXRULE is not supported",
		"FREQ=DAILY\nRRULE:FREQ=WEEKLY":          "a second RRULE is not supported",
		"FREQ=DAILY\nEXDATES:20270101":           `"EXDATES" is unknown`,
		"FREQ=DAILY\nEXDATE:2027/01/05":          `EXDATE "2027/01/05" is not a date`,
		"FREQ=DAILY\nSTATUS:CANCELLED":           "STATUS:CANCELLED",
		"FREQ=DAILY\nDTSTART;TZID=Mars:20270101": `TZID of DTSTART: zone "Mars" is unknown`,
		"FREQ=DAILY\nDTSTART:16040101":           "outside the years 1900 to 9999",
		start + start + "FREQ=DAILY":             "DTSTART is given twice",
		event + event:                            "there are 2 events",
		event + strings.Replace(event, "RRULE:FREQ=DAILY", "RECURRENCE-ID:20270105T090000", 1): "RECURRENCE-ID",
		strings.TrimSuffix(event, "END:VEVENT\n"):                                              "no END:VEVENT",

		"FREQ=DAILY;COUNT=3":              "COUNT has nothing to count from; give it a start",
		"FREQ=WEEKLY;INTERVAL=2;BYDAY=MO": "INTERVAL has nothing to count from",
		"FREQ=MINUTELY;INTERVAL=7":        "INTERVAL has nothing to count from",
		"FREQ=MONTHLY":                    "does not say on which day",

		start + "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30":                   "never occurs",
		start + "FREQ=SECONDLY;BYMONTH=4;BYMONTHDAY=31":                 "never occurs",
		start + "FREQ=SECONDLY;INTERVAL=2;BYSECOND=1":                   "never occurs",
		start + "FREQ=MINUTELY;INTERVAL=7;BYDAY=TU;BYHOUR=9;BYMINUTE=0": "never occurs",
		start + "FREQ=SECONDLY;BYMINUTE=1;BYSETPOS=2":                   "never occurs",
		start + "FREQ=DAILY;INTERVAL=7;BYDAY=TU":                        "never occurs",
		start + "FREQ=MONTHLY;BYDAY=6MO":                                "never occurs",
		start + "FREQ=YEARLY;INTERVAL=4;BYMONTH=2;BYMONTHDAY=29":        "never occurs",
		start + "FREQ=DAILY;UNTIL=20270103":                             "UNTIL is before its first time, 2027-01-04 09:00:00",
		start + "FREQ=DAILY;COUNT=1\nEXDATE:20270104":                   "EXDATE takes away every occurrence",

		"FREQ=DAILY;COUNT=10001":                                 "above the limit of 10000",
		"FREQ=DAILY;COUNT=99999999999999999999":                  "above the limit of 10000",
		"FREQ=YEARLY;INTERVAL=101":                               "above the limit of 100 years",
		"FREQ=SECONDLY;INTERVAL=99999999999999999999":            "above the limit of 100 years",
		"FREQ=DAILY" + strings.Repeat("\nEXDATE:20270101", 1001): "limit of 1000 dates",
		"FREQ=DAILY" + strings.Repeat(" ", rrule.MaxLength):      "the limit is 65536",
	} {
		_, err := build(text, time.UTC)
		assert.ErrorContains(t, err, want, "%.100s", text)
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{
		exportedEvent(f), "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "FREQ=SECONDLY;INTERVAL=11;BYHOUR=2;DTSTART=20270328T023000;TZID=Europe/Berlin",
		"DTSTART:20270101\nRRULE:FREQ=YEARLY;INTERVAL=2;BYWEEKNO=1,-1;WKST=SU;COUNT=9\nRDATE:20270101T000000Z/PT1H\nEXDATE;VALUE=DATE:20270108",
		"FREQ=HOURLY;BYYEARDAY=-1,60;BYMINUTE=0,30;BYSETPOS=2;UNTIL=99991231",
	} {
		f.Add(seed, int64(1800000000))
	}
	f.Fuzz(func(t *testing.T, text string, from int64) {
		s, err := build(text, nil)
		if err != nil {
			return
		}
		r, err := rrule.Parse(s.String())
		require.NoError(t, err)
		again, err := r.Schedule(s.Location(), s.Start(), false)
		require.NoError(t, err)
		require.Equal(t, s.String(), again.String())
		wording, err := r.Wording(s.Location(), s.Start())
		require.NoError(t, err)
		require.NotEmpty(t, wording.WordsOn(wording.DateWords())+wording.Limits())

		next, ok := s.Next(time.Unix(from, 0))
		same, _ := again.Next(time.Unix(from, 0))
		require.Equal(t, next, same)
		if ok {
			require.Greater(t, next.Unix(), from)
			same, _ = s.Next(next.Add(-1))
			require.Equal(t, next, same)
		}
	})
}
