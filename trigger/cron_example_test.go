package trigger_test

import (
	"fmt"
	"log"
	"time"

	"github.com/springtime/springtime/trigger"
)

// Berlin's clocks skip from 02:00 to 03:00 on 29 March 2026.
func ExampleCron_daylightSaving() {
	nightly, err := trigger.Cron("CRON_TZ=Europe/Berlin 0 30 2 * * *")
	if err != nil {
		log.Fatal(err)
	}
	at := time.Date(2026, time.March, 28, 0, 0, 0, 0, time.UTC)
	for range 3 {
		at, _ = nightly.Next(trigger.Context{Now: at})
		fmt.Println(at.Format("Jan 2 15:04 MST"))
	}
	// Output:
	// Mar 28 02:30 CET
	// Mar 29 03:00 CEST
	// Mar 30 02:30 CEST
}
