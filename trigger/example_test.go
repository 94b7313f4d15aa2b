package trigger_test

import (
	"fmt"
	"log"
	"time"

	"github.com/springtime/springtime/trigger"
)

func ExampleCron() {
	payday, err := trigger.Cron("0 0 18 LW * *", trigger.In(time.UTC))
	if err != nil {
		log.Fatal(err)
	}
	at := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	for range 3 {
		at, _ = payday.Next(trigger.Context{Now: at})
		fmt.Println(at.Format("Mon Jan 2 15:04"))
	}
	// Output:
	// Fri Jan 29 18:00
	// Fri Feb 26 18:00
	// Wed Mar 31 18:00
}

// A fixed delay counts from the end of the last run.
func ExampleFixedDelay() {
	poll, err := trigger.FixedDelay(time.Minute, trigger.InitialDelay(5*time.Second))
	if err != nil {
		log.Fatal(err)
	}
	first, _ := poll.Next(trigger.Context{Now: time.Date(2027, time.January, 1, 12, 0, 0, 0, time.UTC)})
	end := first.Add(20 * time.Second)
	next, _ := poll.Next(trigger.Context{Now: end, LastScheduled: first, LastStart: first, LastCompletion: end})
	fmt.Println(first.Format(time.TimeOnly), next.Format(time.TimeOnly))
	// Output: 12:00:05 12:01:25
}

// The first run of a ten-minute rate takes 35 minutes, and the others take no time.
func ExampleOnMisfire() {
	noon := time.Date(2027, time.January, 1, 12, 0, 0, 0, time.UTC)
	for _, policy := range []trigger.Misfire{trigger.MisfireSkip, trigger.MisfireOnce, trigger.MisfireAll} {
		rate, err := trigger.FixedRate(10*time.Minute, trigger.OnMisfire(policy))
		if err != nil {
			log.Fatal(err)
		}
		var served []string
		now := noon.Add(35 * time.Minute)
		next, _ := rate.Next(trigger.Context{Now: now, LastScheduled: noon, LastStart: noon, LastCompletion: now})
		for next.Before(now) {
			served = append(served, next.Format("15:04"))
			next, _ = rate.Next(trigger.Context{Now: now, LastScheduled: next, LastStart: now, LastCompletion: now})
		}
		fmt.Println(policy, "runs", served, "late, then", next.Format("15:04"))
	}
	// Output:
	// skip runs [] late, then 12:40
	// once runs [12:10] late, then 12:40
	// all runs [12:10 12:20 12:30] late, then 12:40
}

// This trigger rests for nine times as long as the last run took.
func ExampleFunc() {
	tenPercent := trigger.Func(func(c trigger.Context) (time.Time, bool) {
		took := c.LastCompletion.Sub(c.LastStart)
		return c.Now.Add(max(9*took, time.Second)), true
	})

	start := time.Date(2027, time.January, 1, 12, 0, 0, 0, time.UTC)
	end := start.Add(time.Minute)
	next, _ := tenPercent.Next(trigger.Context{Now: end, LastScheduled: start, LastStart: start, LastCompletion: end})
	fmt.Println(next.Format(time.TimeOnly))
	// Output: 12:10:00
}

func ExampleDescribe() {
	every, err := trigger.Cron("@every 90s")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(trigger.Describe(every))
	// Output: fixedRate 1m30s, first after 1m30s
}

func ExampleNow() {
	nine := time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)
	first, _ := trigger.Now().Next(trigger.Context{Now: nine})
	_, again := trigger.Now().Next(trigger.Context{Now: nine, LastScheduled: first})
	fmt.Println(first.Format(time.TimeOnly), again)
	// Output: 09:00:00 false
}
