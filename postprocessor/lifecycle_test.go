package postprocessor_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type database struct{ *diary }

func (d *database) Destroy(context.Context) error { d.note("database destroyed"); return nil }

type exporter struct {
	_  scheduling.Scheduled `method:"Export" fixedRate:"1m"`
	db *database
}

func (e *exporter) Export(ctx context.Context) {
	select {
	case <-time.After(5 * time.Second):
		e.db.note("exported")
	case <-ctx.Done():
		e.db.note("cancelled")
	}
}

func (e *exporter) Destroy(context.Context) error { e.db.note("exporter destroyed"); return nil }

type notingPool struct {
	*scheduling.PoolScheduler
	*diary
}

func (p *notingPool) Shutdown(ctx context.Context) error {
	p.note("scheduler shut down")
	return p.PoolScheduler.Shutdown(ctx)
}

func TestDestroyDrainsThenStopsSchedulersThenTheRestInReverse(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(
			a.Register(&notingPool{must(newPool()), a.diary}),
			a.Provide(func(db *database) *exporter { return &exporter{db: db} }),
			a.dig.Provide(func(d *diary) *database { return &database{d} }),
			postprocessor.Include[*database](a.PostProcessor),
		)
		a.start()
		a.after(1)
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				assert.NoError(a, a.Destroy(a.Context()))
				assert.Equal(a, 5*time.Second, time.Since(a.began))
			})
		}
		callers.Wait()
		assert.Equal(a, []string{"exported@5", "scheduler shut down@5", "exporter destroyed@5", "database destroyed@5"}, a.after(120))
	})
}

func TestTheGracePeriodIsAProperty(t *testing.T) {
	inBubble(t, func(a *app) {
		a.props["scheduling.shutdown.grace"] = "2s"
		a.ok(a.Register(&exporter{db: &database{a.diary}}))
		a.start()
		a.after(1)
		assert.ErrorContains(a, a.Destroy(a.Context()), `task "exporter.Export" had to be cancelled`)
		assert.Equal(a, []string{"cancelled@3", "exporter destroyed@3"}, a.after(0))
	})
}

// Run listens for signals, which cannot be done in virtual time.
func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	pp := postprocessor.New(nil)
	assert.NoError(t, pp.Register(&quitter{quit: cancel}))
	assert.NoError(t, pp.Run(ctx))
	assert.Equal(t, scheduling.OutcomeSucceeded, pp.Registrar().Tasks()[0].Status.Last.Outcome, "the run's context stays live")
}

type quitter struct {
	_    scheduling.Scheduled `method:"Quit" fixedRate:"1h"`
	quit func()
}

func (q *quitter) Quit(ctx context.Context) error {
	q.quit()
	return ctx.Err()
}

func TestDestroyBeforeStart(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(a.Provide(func() *ticker { panic("built") }), a.Destroy(a.Context()))
		assert.ErrorContains(a, a.Start(a.Context()), "destroyed")
	})
}

func TestComponentsAddedLateAndDestroyedAlone(t *testing.T) {
	inBubble(t, func(a *app) {
		first, late := newTicker(a.diary), &exporter{db: &database{a.diary}}
		a.ok(a.Register(first))
		a.start()
		a.after(1)
		assert.ErrorContains(a, a.Register(late, &wrong{}), "hour 25")
		assert.Empty(a, a.after(1), "all or nothing")
		a.ok(a.Register(late, first), a.Provide(func(d *diary) *lister { return &lister{d} }))
		a.after(1)
		a.ok(a.DestroyComponent(a.Context(), late))
		assert.ElementsMatch(a, []string{"exported@7", "exporter destroyed@7", "listed@7", "ticker.Note@10"}, a.after(3))
		assert.ErrorContains(a, a.DestroyComponent(a.Context(), late), "destroyed already")

		a.ok(a.DestroyComponent(a.Context(), first), a.Register(first))
		assert.Equal(a, []string{"ticker.Note@10"}, a.after(1))
	})
}

func TestRegisteringWhileOthersDestroy(t *testing.T) {
	for range 30 {
		inBubble(t, func(a *app) {
			a.start()
			shared := newTicker(a.diary)
			var users sync.WaitGroup
			for range 4 {
				users.Go(func() {
					for range 5 {
						_ = errors.Join(a.Register(shared), a.Reload(a.Context()), a.DestroyComponent(a.Context(), shared))
					}
				})
			}
			users.Wait()
			_ = a.DestroyComponent(a.Context(), shared)
			assert.Empty(a, a.Registrar().Tasks(), "no task outlives its component")
		})
	}
}

type tunable struct {
	_ scheduling.Scheduled `method:"Note" name:"a" fixedRate:"${a.rate:10s}"`
	_ scheduling.Scheduled `method:"Note" name:"b" fixedRate:"10s" initialDelay:"10s"`
	*diary
}

func TestPropertiesOverrideTags(t *testing.T) {
	inBubble(t, func(a *app) {
		a.props = map[string]string{
			"scheduling.pool.size": " 3 ", "a.rate": "-",
			"scheduling.tasks.b.cron": "7 * * * * *", "scheduling.tasks.b.max-lateness": "1m", "scheduling.tasks.b.retries": "2",
			"scheduling.tasks.b.backoff": "3s", "scheduling.tasks.b.timeout": "PT4S", "scheduling.tasks.b.overlap": "Allow",
		}
		a.ok(a.Register(&tunable{diary: a.diary}))
		a.start()
		assert.Equal(a, []string{"b@7"}, a.after(30))
		b, _ := a.Registrar().Find("b")
		assert.Equal(a, scheduling.Policy{MaxLateness: time.Minute, Retries: 2, Backoff: 3 * time.Second, Timeout: 4 * time.Second, AllowOverlap: true}, b.Policy)
		assert.Equal(a, 3, a.Registrar().Schedulers()[""].(*scheduling.PoolScheduler).PoolSize())
	})
}

func TestTheEnvironmentIsTheDefaultSource(t *testing.T) {
	t.Setenv("SCHEDULING_ENABLED", "False")
	t.Setenv("A_RATE", "3s")
	t.Setenv("SCHEDULING_TASKS_B_FIXED_RATE", "4s")
	t.Setenv("SCHEDULING_TASKS_TICKER_NOTE_FIXEDRATE", "5s")
	inBubble(t, func(a *app) {
		a.PostProcessor = postprocessor.New(nil)
		a.ok(a.Register(&tunable{diary: a.diary}, newTicker(a.diary)))
		a.start()
		assert.Empty(a, a.after(60))
		for i, task := range a.Registrar().Tasks() {
			assert.Equal(a, time.Duration(3+i)*time.Second, task.Status.Schedule.Period)
		}
	})
}

func TestReloadReschedulesExactlyWhatChanged(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(a.Register(&tunable{diary: a.diary}))
		a.start()
		a.after(1)
		a.props["a.rate"] = "4s"
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, []string{"a@4", "a@8", "b@10"}, a.after(9))

		a.props["a.rate"], a.props["scheduling.tasks.b.fixedRate"] = "1s", "soon"
		assert.ErrorContains(a, a.Reload(a.Context()), `fixedRate "soon" (from "scheduling.tasks.b.fixedRate")`)
		assert.Equal(a, []string{"a@12", "a@16", "a@20", "b@20"}, a.after(10), "a bad value changes nothing")

		a.props = map[string]string{"a.rate": "-"}
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, []string{"b@30"}, a.after(15))
		assert.ErrorIs(a, a.Registrar().RunNow(a.Context(), "a"), registrar.ErrInactive)
		a.props = nil
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, []string{"a@35", "b@40", "a@45"}, a.after(10))
	})
}

func TestARescheduleOutlastsAReloadOfOtherKeys(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(a.Register(&tunable{diary: a.diary}))
		a.start()
		period := func() time.Duration {
			task, _ := a.Registrar().Find("a")
			return task.Status.Schedule.Period
		}
		a.ok(a.Registrar().Reschedule(a.Context(), "a", must(trigger.FixedRate(time.Hour))))
		a.props["scheduling.tasks.a.timeout"] = "1s"
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, time.Hour, period())

		a.props["a.rate"] = "4s"
		a.ok(a.Reload(a.Context()))
		assert.Equal(a, 4*time.Second, period())

		a.ok(a.Destroy(a.Context()))
		assert.ErrorIs(a, a.Register(&tunable{}), scheduling.ErrShutdown)
		assert.ErrorIs(a, a.Registrar().AddOneTimeTask("late", func(context.Context) error { return nil }, 0), scheduling.ErrShutdown)
	})
}
