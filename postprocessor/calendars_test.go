package postprocessor_test

import (
	"context"
	"errors"
	"log"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// Virtual time begins on Saturday the 1st of January 2000.
const secondsPerDay = 86400

// daysOff is a calendar by the day of the month. As a map it cannot be compared.
type daysOff map[int]bool

func (d daysOff) IsWorkday(t time.Time) bool { return !d[t.Day()] }

type settler struct {
	_ scheduling.Scheduled `method:"Note" name:"settle" cron:"0 0 0 3 * *" zone:"UTC" calendar:"${calendar:bank}" roll:"following"`
	*diary
}

func (a *app) nextDay(name string) int {
	task, _ := a.Registrar().Find(name)
	return task.Status.Next.UTC().Day()
}

func TestWaysToNameACalendar(t *testing.T) {
	bank := func() daysOff { return daysOff{3: true} }
	type named struct {
		dig.In
		Bank daysOff `name:"bank"`
	}
	for name, provide := range map[string]func(*app) error{
		"Provide":     func(a *app) error { return a.Provide(bank, dig.Name("bank")) },
		"dig's own":   func(a *app) error { return a.dig.Provide(bank, dig.Name("bank"), dig.As(new(trigger.Calendar))) },
		"SetCalendar": func(a *app) error { return a.Registrar().SetCalendar("bank", bank()) },
		"Include": func(a *app) error {
			return errors.Join(a.dig.Provide(bank, dig.Name("bank")), postprocessor.Include[named](a.PostProcessor))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(a *app) {
				a.ok(a.Register(&settler{diary: a.diary}), provide(a))
				a.start()
				assert.Equal(a, []string{"settle@259200"}, a.after(5*secondsPerDay))
			})
			inBubble(t, func(a *app) {
				a.ok(provide(a))
				a.start()
				a.ok(a.Register(&settler{diary: a.diary}))
				assert.Equal(a, 4, a.nextDay("settle"))
			})
		})
	}
}

type closed struct{}

func (closed) IsWorkday(time.Time) bool { return false }

func TestMistakesWithCalendars(t *testing.T) {
	for want, provide := range map[string]func(*app) error{
		`calendar "bank": none has that name; give its constructor`: func(*app) error { return nil },
		`(did you mean "Bank"?)`:                                    func(a *app) error { return a.Registrar().SetCalendar("Bank", daysOff{}) },
		`calendar "bank" has no workday`:                            func(a *app) error { return a.Registrar().SetCalendar("bank", closed{}) },
		"building the calendar": func(a *app) error {
			return a.dig.Provide(func() (trigger.Calendar, error) { return nil, assert.AnError }, dig.Name("bank"))
		},
		`two calendars are named "bank"`: func(a *app) error {
			return errors.Join(a.Provide(func() closed { return closed{} }, dig.Name("bank")), a.Provide(func() daysOff { return nil }, dig.Name("bank")))
		},
	} {
		inBubble(t, func(a *app) {
			a.ok(a.Register(&settler{diary: a.diary}), provide(a))
			assert.ErrorContains(a, a.Start(a.Context()), want)
		})
	}
}

func TestReloadBringsInAChangedCalendar(t *testing.T) {
	inBubble(t, func(a *app) {
		r, bank := a.Registrar(), daysOff{}
		inCode := registrar.CronTask{
			Name: "code", Run: func(context.Context) error { return nil }, Expression: "TZ=UTC 0 0 0 3 * *",
			Options: []trigger.Option{trigger.OnCalendar("bank", nil), trigger.OnDayOff(trigger.RollPreceding)},
		}
		a.ok(a.Register(&settler{diary: a.diary}), r.Add(inCode), r.SetCalendar("bank", bank),
			a.dig.Provide(func() trigger.Calendar { return daysOff{3: true, 4: true, 5: true} }, dig.Name("other")))
		a.start()
		assert.Equal(a, 3, a.nextDay("settle"))

		bank[3] = true
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, []int{4, 2}, []int{a.nextDay("settle"), a.nextDay("code")})

		a.ok(r.SetCalendar("bank", daysOff{3: true, 4: true}), a.Reload(a.Context()))
		assert.Equal(a, 5, a.nextDay("settle"))

		a.props["calendar"] = "nowhere"
		require.ErrorContains(a, a.Reload(a.Context()), "none has that name")
		a.props["calendar"] = "other"
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, 6, a.nextDay("settle"))
	})
}

func TestRescheduleReachesNamedCalendars(t *testing.T) {
	inBubble(t, func(a *app) {
		r := a.Registrar()
		a.ok(a.Provide(newTicker), a.Provide(func() daysOff { return daysOff{2: true} }, dig.Name("bank")))
		a.start()
		a.after(1)
		on := func(name string) trigger.Trigger {
			return must(trigger.Cron("TZ=UTC @daily", trigger.OnCalendar(name, nil)))
		}
		require.ErrorContains(a, r.Reschedule(a.Context(), "ticker.Note", on("bnak")), `did you mean "bank"`)
		a.ok(r.Reschedule(a.Context(), "ticker.Note", on("bank")))
		assert.Equal(a, 3, a.nextDay("ticker.Note"))

		a.ok(r.SetCalendar("bank", daysOff{2: true, 3: true}), a.Reload(a.Context()))
		assert.Equal(a, 4, a.nextDay("ticker.Note"))
	})
}

type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestAWarningComesBeforeACalendarEnds(t *testing.T) {
	// The default slog logger writes through package log.
	logged := make(lines, 10)
	defer log.SetOutput(log.Writer())
	log.SetOutput(logged)
	inBubble(t, func(a *app) {
		bank := must(trigger.NewCalendar(trigger.Days{KnownUntil: "2000-04-30"}))
		a.ok(a.Register(&settler{diary: a.diary}, &settler2{diary: a.diary}), a.Registrar().SetCalendar("bank", bank))
		a.start()
		a.after(55 * secondsPerDay)
		assert.Empty(a, logged)
		a.after(10 * secondsPerDay)
		require.Len(a, logged, 1, "one for both tasks")
		assert.Contains(a, <-logged, "calendar=bank knownUntil=2000-04-30")
	})
}

type settler2 struct {
	_ scheduling.Scheduled `method:"Note" cron:"0 0 9 3 * *" zone:"UTC" calendar:"bank"`
	*diary
}

type pasted struct {
	_ scheduling.Scheduled `method:"Note" name:"default" cron:"0 0 6 ? * 2" zone:"UTC"`
	_ scheduling.Scheduled `method:"Note" name:"spring" cron:"0 0 6 ? * 2" zone:"UTC" dialect:"spring"`
	_ scheduling.Scheduled `method:"Note" name:"rate" fixedRate:"1h"`
	*diary
}

func (*pasted) ScheduledTasks() []registrar.Task {
	return []registrar.Task{registrar.CronTask{Name: "code", Run: func(context.Context) error { return nil }, Expression: "TZ=UTC 0 0 22-6 ? * 2"}}
}

func TestThePropertySetsTheDefaultDialect(t *testing.T) {
	inBubble(t, func(a *app) {
		a.props["scheduling.cron.dialect"] = " Quartz "
		a.ok(a.Register(&pasted{diary: a.diary}))
		a.start()
		assert.Equal(a, []int{3, 4, 3}, []int{a.nextDay("default"), a.nextDay("spring"), a.nextDay("code")})

		a.props["scheduling.cron.dialect"] = "unix"
		require.ErrorContains(a, a.Reload(a.Context()), `scheduling.cron.dialect "unix": not a dialect`)
		delete(a.props, "scheduling.cron.dialect")
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, 4, a.nextDay("default"))
	})
}

// A flaky scheduler's futures fail to update while it is down, as a store's do.
type flaky struct {
	*scheduling.PoolScheduler
	down atomic.Bool
}

type flakyFuture struct {
	scheduling.Controller
	on *flaky
}

func (s *flaky) Schedule(task scheduling.Task) (scheduling.Future, error) {
	future, err := s.PoolScheduler.Schedule(task)
	if err != nil {
		return nil, err
	}
	return flakyFuture{future.(scheduling.Controller), s}, nil
}

func (f flakyFuture) Update(ctx context.Context, task scheduling.Task) error {
	if f.on.down.Load() {
		return assert.AnError
	}
	return f.Controller.Update(ctx, task)
}

func TestThePropertiesHoldAfterAReloadThatFailedHalfway(t *testing.T) {
	inBubble(t, func(a *app) {
		store := &flaky{PoolScheduler: must(newPool())}
		a.ok(a.Register(store, newTicker(a.diary), newTicker(a.diary)))
		a.start()
		a.after(1)
		a.props["scheduling.tasks.ticker.Note.fixedRate"], a.props["scheduling.tasks.ticker.Note#2.fixedRate"] = "-", "1h"
		store.down.Store(true)
		require.ErrorIs(a, a.Reload(a.Context()), assert.AnError)

		store.down.Store(false)
		clear(a.props)
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, []string{"ticker.Note@1", "ticker.Note#2@10", "ticker.Note@11"}, a.after(10))
	})
}
