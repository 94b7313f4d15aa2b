package main

import (
	"context"
	"time"

	"github.com/go-co-op/gocron/v2"
	netresearch "github.com/netresearch/go-cron"
	robfig "github.com/robfig/cron/v3"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A job is the same work for every contender. Its name and functions are made
// beforehand, so that they count against nobody.
type job struct {
	name    string
	plain   func()
	withCtx func(context.Context) error
}

// A contender is a scheduler behind its public API, with its defaults. Jobs are
// loaded before start where that is quicker for it.
type contender interface {
	every(i int, j *job, first time.Time, period time.Duration)
	cron(i int, j *job, expr string)
	cancel(i int)
	start()
}

// The base is ours in another build of this program, made against another commit.
const ours, base, rruleGo = "springtime", "base", "rrule-go"

func schedulers() []string {
	return []string{ours, "robfig/cron", "gocron", "netresearch", "AfterFunc"}
}

// newContender makes room for the handles of n jobs.
func newContender(name string, n, workers int) contender {
	switch name {
	case ours:
		return &pool{must(scheduling.NewPoolScheduler(scheduling.WithPoolSize(workers))), make([]scheduling.Future, n)}
	case "robfig/cron":
		return &robfigCron{robfig.New(robfig.WithSeconds()), make([]robfig.EntryID, n)}
	case "netresearch":
		return &netresearchCron{netresearch.New(netresearch.WithSeconds()), make([]netresearch.EntryID, n)}
	case "gocron":
		return &goCron{must(gocron.NewScheduler()), make([][16]byte, n)}
	default:
		return make(timers, n)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type pool struct {
	*scheduling.PoolScheduler
	futures []scheduling.Future
}

func (p *pool) every(i int, j *job, first time.Time, period time.Duration) {
	p.add(i, j, must(trigger.FixedRate(period, trigger.StartAt(first))))
}

func (p *pool) cron(i int, j *job, expr string) { p.add(i, j, must(trigger.Cron(expr))) }

func (p *pool) add(i int, j *job, t trigger.Trigger) {
	p.futures[i] = must(p.Schedule(scheduling.Task{Name: j.name, Run: j.withCtx, Trigger: t}))
}

func (p *pool) cancel(i int) { p.futures[i].Cancel() }
func (p *pool) start()       {}

// A customPool is given the schedule that the cron libraries are, in place of a built-in trigger.
type customPool struct{ *pool }

func (p customPool) every(i int, j *job, first time.Time, period time.Duration) {
	p.add(i, j, customGrid{first, period})
}

type customGrid grid

func (g customGrid) Next(c trigger.Context) (time.Time, bool) { return grid(g).Next(c.Now), true }

// withCustomTriggers leaves a peer as it is, since every already gives it a schedule of our own.
func withCustomTriggers(c contender) contender {
	if p, ok := c.(*pool); ok {
		return customPool{p}
	}
	return c
}

// grid gives the cron libraries an exact fixed rate; their own rounds to seconds.
type grid struct {
	first  time.Time
	period time.Duration
}

func (g grid) Next(t time.Time) time.Time {
	if t.Before(g.first) {
		return g.first
	}
	return g.first.Add((t.Sub(g.first)/g.period + 1) * g.period)
}

type robfigCron struct {
	*robfig.Cron
	ids []robfig.EntryID
}

func (c *robfigCron) every(i int, j *job, first time.Time, period time.Duration) {
	c.ids[i] = c.Schedule(grid{first, period}, robfig.FuncJob(j.plain))
}

func (c *robfigCron) cron(i int, j *job, expr string) { c.ids[i] = must(c.AddFunc(expr, j.plain)) }
func (c *robfigCron) cancel(i int)                    { c.Remove(c.ids[i]) }

// start returns once the loop has sorted its entries, which a removal waits for.
func (c *robfigCron) start() { c.Start(); c.Remove(0) }

type netresearchCron struct {
	*netresearch.Cron
	ids []netresearch.EntryID
}

func (c *netresearchCron) every(i int, j *job, first time.Time, period time.Duration) {
	c.ids[i] = must(c.ScheduleJob(grid{first, period}, netresearch.FuncJob(j.plain)))
}

func (c *netresearchCron) cron(i int, j *job, expr string) { c.ids[i] = must(c.AddFunc(expr, j.plain)) }
func (c *netresearchCron) cancel(i int)                    { c.Remove(c.ids[i]) }
func (c *netresearchCron) start()                          { c.Start(); c.Remove(0) }

type goCron struct {
	gocron.Scheduler
	ids [][16]byte
}

func (c *goCron) every(i int, j *job, first time.Time, period time.Duration) {
	at := gocron.WithStartAt(gocron.WithStartDateTimePast(first))
	c.ids[i] = must(c.NewJob(gocron.DurationJob(period), gocron.NewTask(j.plain), gocron.WithName(j.name), at)).ID()
}

func (c *goCron) cron(i int, j *job, expr string) {
	c.ids[i] = must(c.NewJob(gocron.CronJob(expr, true), gocron.NewTask(j.plain), gocron.WithName(j.name))).ID()
}

func (c *goCron) cancel(i int) { check(c.RemoveJob(c.ids[i])) }
func (c *goCron) start()       { c.Start() }

// timers is the floor: a bare time.AfterFunc for each job, which resets itself.
type timers []*time.Timer

func (t timers) every(i int, j *job, first time.Time, period time.Duration) {
	t[i] = time.AfterFunc(time.Hour, func() {
		j.plain()
		t[i].Reset(time.Until(grid{first, period}.Next(time.Now())))
	})
	t[i].Reset(time.Until(first))
}

func (t timers) cron(i int, j *job, _ string) { t.every(i, j, time.Now().Add(time.Hour), time.Hour) }
func (t timers) cancel(i int)                 { t[i].Stop() }
func (t timers) start()                       {}
