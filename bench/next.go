package main

import (
	"time"

	netresearch "github.com/netresearch/go-cron"
	robfig "github.com/robfig/cron/v3"

	"github.com/springtime/springtime/trigger"
)

func expressions() []string {
	return []string{"* * * * * *", "0 */5 * * * *", "0 30 2 * * *", "0 */15 9-17 * * MON-FRI", "0 0 0 1 * *", "0 0 0 29 2 *"}
}

// comingWeek gives instants spread over the next seven days, in a zone with daylight saving.
func comingWeek() []time.Time {
	zone := must(time.LoadLocation("America/New_York"))
	instants := make([]time.Time, 1024)
	for i := range instants {
		instants[i] = time.Now().Round(0).Add(time.Duration(i) * 591_017 * time.Millisecond).In(zone)
	}
	return instants
}

// next times cron's Next.
func next(name string) figures {
	from := comingWeek()
	f := figures{}
	for _, expr := range expressions() {
		var step func(time.Time) time.Time
		switch zoned := "CRON_TZ=America/New_York " + expr; name {
		case ours:
			t := must(trigger.Cron(zoned))
			step = func(now time.Time) time.Time { at, _ := t.Next(trigger.Context{Now: now}); return at }
		case "robfig/cron":
			step = must(robfig.NewParser(robfig.Second | robfig.Minute | robfig.Hour | robfig.Dom | robfig.Month | robfig.Dow).Parse(zoned)).Next
		default:
			step = must(netresearch.FullParser().Parse(zoned)).Next
		}
		mallocs := memory().Mallocs
		nanos, calls := timed(200_000, func(i int) { step(from[i%len(from)]) })
		f[expr] = nanos
		f["nextAllocs"] = max(f["nextAllocs"], float64((memory().Mallocs-mallocs)/uint64(calls)))
	}
	return f
}
