package registrar_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// An app is a registrar in virtual time, and the runs that it made.
type app struct {
	*registrar.ScheduledTaskRegistrar
	began time.Time
	mu    sync.Mutex
	runs  []string
}

func inBubble(t *testing.T, test func(*testing.T, *app)) {
	synctest.Test(t, func(t *testing.T) {
		a := &app{ScheduledTaskRegistrar: registrar.New(), began: time.Now()}
		defer func() { _ = a.Destroy(t.Context()) }()
		test(t, a)
	})
}

func (a *app) note(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.runs = append(a.runs, fmt.Sprint(run.Name, "@", time.Since(a.began).Seconds()))
	return nil
}

// after lets time pass, and gives the runs since it was last called.
func (a *app) after(seconds int) (runs []string) {
	time.Sleep(time.Duration(seconds) * time.Second)
	synctest.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	runs, a.runs = a.runs, nil
	return runs
}

func (a *app) state(name string) scheduling.State {
	task, _ := a.Find(name)
	return task.Status.State
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type schedulerFunc func(scheduling.Task) (scheduling.Future, error)

func (f schedulerFunc) Schedule(t scheduling.Task) (scheduling.Future, error) { return f(t) }

func TestTasksWaitForStartAndGoInSpringsOrder(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		second := trigger.InitialDelay(time.Second)
		require.NoError(t, errors.Join(
			a.AddOneTimeTask("once", a.note, time.Second),
			a.AddFixedDelayTask("delay", a.note, time.Hour, second),
			a.AddFixedRateTask("rate", a.note, time.Hour, second),
			a.AddCronTask("cron", a.note, "6 * * * * *"),
			a.AddTriggerTask("trigger", a.note, must(trigger.After(time.Second))),
			a.AddCronTask("off", a.note, " - "),
		))
		assert.Empty(t, a.after(5))
		assert.Equal(t, scheduling.StateNew, a.state("cron"))
		require.NoError(t, a.Start(t.Context()))
		assert.Equal(t, []string{"trigger@6", "cron@6", "rate@6", "delay@6", "once@6"}, a.after(1))
		assert.Equal(t, scheduling.StateDisabled, a.state("off"))
		assert.Equal(t, "once", a.Tasks()[0].Name)

		require.NoError(t, a.AddOneTimeTask("once", a.note, 0), "an ended task's name is free")
		assert.Equal(t, []string{"once@6"}, a.after(0))
		assert.ErrorContains(t, a.Start(t.Context()), "starts once")
	})
}

func TestAddListsEveryMistakeAndAddsNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		err := a.Add(
			registrar.CronTask{Name: "good", Run: a.note, Expression: "@daily"},
			registrar.CronTask{Name: "good", Run: a.note, Expression: "@daily"},
			registrar.CronTask{Name: "hour", Run: a.note, Expression: "0 0 25 * * *"},
			registrar.FixedRateTask{Name: "zero", Run: a.note},
			registrar.OneTimeTask{Name: "empty"},
			registrar.OneTimeTask{Run: a.note},
			nil,
		)
		for _, want := range []string{"used twice", "hour 25", "above zero", "no function", "no name", "is nil"} {
			assert.ErrorContains(t, err, want)
		}
		assert.Empty(t, a.Tasks())
	})
}

func TestDestroyLeavesAGivenSchedulerRunning(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		io := must(scheduling.NewPoolScheduler())
		require.NoError(t, a.Add(
			registrar.FixedRateTask{Name: "named", Run: a.note, Period: time.Second, Scheduler: "io"},
			registrar.FixedRateTask{Name: "default", Run: a.note, Period: time.Second},
		))
		assert.ErrorContains(t, a.Start(t.Context()), `no scheduler is named "io"`)
		assert.Empty(t, a.after(0))
		require.NoError(t, a.SetNamedScheduler("io", io))
		require.NoError(t, a.Start(t.Context()))
		assert.Len(t, a.after(0), 2)
		assert.Equal(t, 1, io.PendingCount())

		require.NoError(t, a.Destroy(t.Context()))
		assert.Empty(t, a.after(5))
		task := scheduling.Task{Run: a.note, Trigger: must(trigger.After(0))}
		<-must(io.Schedule(task)).Done()
		_, err := a.Schedulers()[""].Schedule(task)
		assert.ErrorIs(t, err, scheduling.ErrShutdown)
		assert.ErrorContains(t, a.AddOneTimeTask("late", a.note, 0), "destroyed")
	})
}

func TestAFailedStartLeavesNothingRunning(t *testing.T) {
	for want, bad := range map[string]schedulerFunc{
		"full":     func(scheduling.Task) (scheduling.Future, error) { return nil, errors.New("full") },
		"panicked": func(scheduling.Task) (scheduling.Future, error) { panic("boom") },
		"neither":  func(scheduling.Task) (scheduling.Future, error) { return nil, nil },
	} {
		inBubble(t, func(t *testing.T, a *app) {
			require.NoError(t, errors.Join(a.SetNamedScheduler("bad", bad), a.AddCronTask("first", a.note, "* * * * * *"),
				a.Add(registrar.OneTimeTask{Name: "second", Run: a.note, Scheduler: "bad"})))
			assert.ErrorContains(t, a.Start(t.Context()), want)
			assert.Empty(t, a.after(5))
		})
	}
}

func TestControlByName(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		ctx := t.Context()
		require.NoError(t, a.AddFixedRateTask("job", a.note, 2*time.Second))
		assert.ErrorIs(t, a.Pause(ctx, "job"), registrar.ErrInactive)
		assert.ErrorContains(t, a.Pause(ctx, "job"), "ask a process that has started")
		require.NoError(t, a.Start(ctx))
		a.after(1)
		require.NoError(t, errors.Join(a.Pause(ctx, "job"), a.RunNow(ctx, "job")))
		assert.Equal(t, []string{"job@1"}, a.after(6))
		require.NoError(t, a.Resume(ctx, "job"))
		assert.Equal(t, []string{"job@8"}, a.after(1))
		require.NoError(t, a.Reschedule(ctx, "job", must(trigger.FixedRate(5*time.Second))))
		assert.Equal(t, []string{"job@13"}, a.after(5))
		assert.Len(t, must(a.History(ctx, "job")), 5)
		assert.ErrorIs(t, a.Interrupt(ctx, "job"), scheduling.ErrNotRunning)
		require.NoError(t, a.Cancel("job"))
		assert.Empty(t, a.after(60))
		assert.Equal(t, scheduling.StateCancelled, a.state("job"))
		assert.ErrorIs(t, a.Cancel("jbo"), registrar.ErrNotFound)
		assert.ErrorIs(t, a.RunNow(ctx, "jbo"), registrar.ErrNotFound)
	})
}

type key struct{}

func TestASchedulerThatKnowsOnlyRunAndTriggerIsStillDrained(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		pool := must(scheduling.NewPoolScheduler())
		require.NoError(t, a.SetScheduler(schedulerFunc(func(task scheduling.Task) (scheduling.Future, error) {
			return struct{ scheduling.Future }{must(pool.Schedule(scheduling.Task{Run: task.Run, Trigger: task.Trigger}))}, nil
		})))
		require.NoError(t, a.AddOneTimeTask("stuck", func(ctx context.Context) error {
			assert.Equal(t, "from Start", ctx.Value(key{}))
			<-ctx.Done()
			return nil
		}, 0))
		starting, cancel := context.WithCancel(context.WithValue(t.Context(), key{}, "from Start"))
		require.NoError(t, errors.Join(a.SetGracePeriod(3*time.Second), a.Start(starting)))
		cancel()
		a.after(1)
		assert.ErrorIs(t, a.Pause(t.Context(), "stuck"), errors.ErrUnsupported)
		assert.ErrorContains(t, a.Destroy(t.Context()), `task "stuck" had to be cancelled`)
		assert.Equal(t, 4*time.Second, time.Since(a.began))
	})
}

func TestDestroyGivesUpOnARunThatIgnoresItsContext(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		release := make(chan struct{})
		defer close(release)
		require.NoError(t, a.AddOneTimeTask("stuck", func(context.Context) error { <-release; return nil }, 0))
		require.NoError(t, a.Start(t.Context()))
		synctest.Wait()

		assert.ErrorContains(t, a.Destroy(t.Context()), `task "stuck" was cancelled and still runs`)
		assert.Equal(t, 21*time.Second, time.Since(a.began))
	})
}

func TestHooksReachEveryTask(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		heard := make(chan string, 4)
		require.NoError(t, errors.Join(
			a.Use(func(ctx context.Context, run scheduling.Run, next func(context.Context) error) error {
				heard <- "middleware " + run.Name
				return next(ctx)
			}),
			a.SetErrorHandler(func(_ context.Context, _ scheduling.Run, err error) { heard <- "handler " + err.Error() }),
			a.Observe(func(e scheduling.Event) { heard <- "observer " + string(e.Kind) }),
			a.AddOneTimeTask("job", func(context.Context) error { return errors.New("broken") }, 0),
			a.Start(t.Context()),
		))
		assert.Equal(t, []string{"middleware job", "handler broken", "observer failed"}, []string{<-heard, <-heard, <-heard})
		assert.ErrorContains(t, a.Observe(func(scheduling.Event) {}), "after Start")
	})
}

func TestEndedTasksDoNotPileUp(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		require.NoError(t, errors.Join(a.AddCronTask("stays", a.note, "@yearly"), a.Start(t.Context())))
		for i := range 6000 {
			require.NoError(t, a.AddOneTimeTask(fmt.Sprint(i), a.note, 0))
			a.after(0)
		}
		assert.Less(t, len(a.Tasks()), 2100)
		assert.Equal(t, scheduling.StateScheduled, a.state("stays"))
	})
}

func TestControlRacingWithRunsAndDestroy(t *testing.T) {
	for range 20 {
		inBubble(t, func(t *testing.T, a *app) {
			ctx := t.Context()
			require.NoError(t, errors.Join(a.SetPoolSize(3), a.Start(ctx)))
			var users sync.WaitGroup
			for i := range 6 {
				name := fmt.Sprint(i % 3)
				users.Go(func() {
					for n := range 10 {
						_ = a.Update(ctx, registrar.FixedRateTask{Name: name, Run: a.note, Period: time.Duration(1+n%2) * time.Second})
						_, _, _ = a.Pause(ctx, name), a.RunNow(ctx, name), a.Resume(ctx, name)
						a.Tasks()
						if n%3 == i%3 {
							_ = a.Remove(ctx, name)
						}
						time.Sleep(time.Second)
					}
				})
			}
			assert.NotEmpty(t, a.after(4))
			time.Sleep(time.Second)
			users.Go(func() { assert.NoError(t, a.Destroy(ctx)) })
			require.NoError(t, a.Destroy(ctx))
			a.after(0)
			users.Wait()
			assert.Empty(t, a.after(10))
			assert.False(t, slices.ContainsFunc(a.Tasks(), func(task registrar.ScheduledTask) bool {
				return task.Status.State != scheduling.StateCancelled
			}))
		})
	}
}
