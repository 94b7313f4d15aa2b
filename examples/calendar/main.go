// Calendar prints a year of month-end settlements by the holidays of rickar/cal, and
// of payrolls by a calendar that lists its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"
	_ "time/tzdata"

	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/us"
	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// Books runs on the last workday of each month in New York, and on the third in Shanghai.
type Books struct {
	_ scheduling.Scheduled `method:"Settle" cron:"0 0 18 L * *" zone:"America/New_York" calendar:"us" roll:"preceding"`
	_ scheduling.Scheduled `method:"Pay" cron:"0 0 9 1 * *" zone:"Asia/Shanghai" calendar:"china" roll:"following" offset:"2"`
}

// Settle stands for the month's settlement.
func (*Books) Settle() { log.Print("settled") }

// Pay stands for the month's payroll.
func (*Books) Pay() { log.Print("paid") }

func newUSCalendar() trigger.Calendar {
	c := cal.NewBusinessCalendar()
	c.AddHoliday(us.Holidays...)
	return c
}

// newChinaCalendar lists only the holiday of October 2021, and the two weekend days
// that were worked to make up for it.
func newChinaCalendar() (trigger.Calendar, error) {
	return trigger.NewCalendar(trigger.Days{
		Weekend:    []time.Weekday{time.Saturday, time.Sunday},
		Off:        []string{"2021-10-01", "2021-10-04", "2021-10-05", "2021-10-06", "2021-10-07"},
		Working:    []string{"2021-09-26", "2021-10-09"},
		KnownUntil: "2021-12-31",
	})
}

func newApp() (*postprocessor.PostProcessor, error) {
	pp := postprocessor.New(dig.New())
	err := errors.Join(
		pp.Provide(newUSCalendar, dig.Name("us")),
		pp.Provide(newChinaCalendar, dig.Name("china")),
		pp.Register(&Books{}),
	)
	return pp, err
}

func main() {
	pp, err := newApp()
	if err == nil {
		// A service would call Run. Validate stops short of scheduling.
		err = pp.Validate(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, task := range pp.Registrar().Tasks() {
		fmt.Println(task.Name+":", task.Status.Schedule)
		at := time.Date(2021, time.January, 1, 0, 0, 0, 0, time.UTC)
		for range 12 {
			at, _ = task.Trigger.Next(trigger.Context{Now: at})
			fmt.Println(" ", at.Format("Mon 2006-01-02 15:04 MST"))
		}
	}
}
