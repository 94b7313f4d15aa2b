package trigger_test

import (
	"fmt"
	"log"
	"time"

	"github.com/springtime/springtime/trigger"
)

func ExampleRRule() {
	t, err := trigger.RRule(`
		DTSTART;TZID=Europe/Berlin:20270101T180000
		RRULE:FREQ=MONTHLY;BYMONTH=3,6,9,12;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;COUNT=4
		EXDATE;VALUE=DATE:20270630`)
	if err != nil {
		log.Fatal(err)
	}
	c := trigger.Context{Now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	for at, ok := t.Next(c); ok; at, ok = t.Next(trigger.Context{Now: at}) {
		fmt.Println(at.Format(time.RFC1123))
	}
	// Output:
	// Wed, 31 Mar 2027 18:00:00 CEST
	// Thu, 30 Sep 2027 18:00:00 CEST
	// Fri, 31 Dec 2027 18:00:00 CET
}

// preview is what a settings page shows for the text in its field.
func preview(typed string, zone *time.Location, now time.Time) (lines []string) {
	t, err := trigger.Parse(typed, trigger.In(zone), trigger.MinInterval(15*time.Minute))
	if err != nil {
		return []string{err.Error()}
	}
	lines = append(lines, trigger.Describe(t).Words())
	for c := (trigger.Context{Now: now}); len(lines) <= 3; {
		next, ok := t.Next(c)
		if !ok {
			break
		}
		lines = append(lines, next.In(zone).Format("Mon 2 Jan 15:04"))
		c = trigger.Context{Now: next, LastScheduled: next}
	}
	return lines
}

func ExampleParse() {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, typed := range []string{"FREQ=MONTHLY;BYDAY=2TU;BYHOUR=9", "30 2 * * SUN", "@every 1ms"} {
		fmt.Printf("%q\n", preview(typed, time.UTC, now))
	}
	// Output:
	// ["at 09:00 on the second Tuesday of every month (UTC)" "Tue 12 Jan 09:00" "Tue 9 Feb 09:00" "Tue 9 Mar 09:00"]
	// ["at 02:30 every Sunday (UTC)" "Sun 3 Jan 02:30" "Sun 10 Jan 02:30" "Sun 17 Jan 02:30"]
	// ["it runs every 1 millisecond, and runs must be at least 15 minutes apart; make it less frequent"]
}
