package springfx_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/fx/fxtest"

	"github.com/springtime/springtime/contrib/springfx"
	"github.com/springtime/springtime/scheduling"
)

type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) add(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
}

func (j *journal) read() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.lines)
}

// A resource takes a while to open, so that a task that started early would show.
type resource[T any] struct{}

func newResource[T any](lifecycle fx.Lifecycle, j *journal) *resource[T] {
	lifecycle.Append(fx.StartStopHook(func() { time.Sleep(time.Second); j.add("open") }, func() { j.add("close") }))
	return &resource[T]{}
}

type work func(context.Context)

type job[T any] struct {
	_ scheduling.Scheduled `method:"Run" fixedDelay:"1h"`

	journal *journal
	work    work
}

func newJob[T any](_ *resource[T], j *journal, w work) *job[T] { return &job[T]{journal: j, work: w} }

func (j *job[T]) Run(ctx context.Context) {
	j.journal.add("begin")
	j.work(ctx)
	j.journal.add("end")
}

func (j *job[T]) Destroy(ctx context.Context) error {
	j.journal.add("destroy")
	return ctx.Err()
}

// newApp gives the application's hooks, since fx.App.Start subscribes to signals,
// which a synctest bubble cannot do.
func newApp(t *testing.T, opts ...fx.Option) *fxtest.Lifecycle {
	lifecycle := fxtest.NewLifecycle(t)
	require.NoError(t, fx.New(fx.NopLogger, fx.Decorate(func() fx.Lifecycle { return lifecycle }), fx.Options(opts...)).Err())
	return lifecycle
}

func permutations(opts []fx.Option) [][]fx.Option {
	if len(opts) < 2 {
		return [][]fx.Option{opts}
	}
	var all [][]fx.Option
	for i, first := range opts {
		for _, rest := range permutations(slices.Concat(opts[:i], opts[i+1:])) {
			all = append(all, append([]fx.Option{first}, rest...))
		}
	}
	return all
}

func TestTasksLiveInsideTheirDependenciesInAnyOrder(t *testing.T) {
	parts := []fx.Option{
		springfx.Enable(poolOf(2)),
		fx.Options(springfx.Include[*job[int]](), fx.Provide(newResource[int], newJob[int])),
		fx.Options(fx.Provide(newResource[bool], newJob[bool]), springfx.Include[*job[bool]]()),
	}
	for inModule := range 1 << len(parts) {
		opts := slices.Clone(parts)
		for i := range opts {
			if inModule>>i&1 == 1 {
				opts[i] = fx.Module("outer", fx.Module("inner", opts[i]))
			}
		}
		for _, opts := range permutations(opts) {
			synctest.Test(t, func(t *testing.T) {
				j := &journal{}
				app := newApp(t, fx.Supply(j, work(func(context.Context) { time.Sleep(5 * time.Second) })), fx.Options(opts...))
				app.RequireStart()
				synctest.Wait()
				app.RequireStop()
				assert.Equal(t, []string{"open", "open", "begin", "begin", "end", "end", "destroy", "destroy", "close", "close"}, j.read(), "%v", opts)
			})
		}
	}
}

func TestAnOverstayingRunLeavesTimeForTheOtherHooks(t *testing.T) {
	obedient := func(ctx context.Context) { <-ctx.Done() }
	deaf := func(context.Context) { time.Sleep(time.Minute) }
	ownPool := fx.Options(fx.Provide(NewSlowPool), springfx.Include[*scheduling.PoolScheduler]())
	for name, c := range map[string]struct {
		work        work
		extra       fx.Option
		timeout     time.Duration
		least, most time.Duration // in seconds
		message     string
	}{
		"fx's default":         {obedient, fx.Options(), fx.DefaultTimeout, 10, 10, "had to be cancelled"},
		"a long stop timeout":  {obedient, fx.Options(), time.Minute, 20, 20, "had to be cancelled"},
		"deaf":                 {deaf, fx.Options(), fx.DefaultTimeout, 11, 12, "still runs"},
		"deaf, on a component": {deaf, ownPool, fx.DefaultTimeout, 11, 14, "still runs"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				j := &journal{}
				app := newApp(t, springfx.Enable(), fx.Supply(j, c.work), fx.Provide(newResource[int], newJob[int]), springfx.Include[*job[int]](), c.extra)
				app.RequireStart()
				synctest.Wait()

				ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
				defer cancel()
				began := time.Now()
				err := app.Stop(ctx)
				assert.ErrorContains(t, err, c.message)
				assert.WithinRange(t, time.Now().Round(time.Millisecond), began.Add(c.least*time.Second), began.Add(c.most*time.Second))
				assert.Subset(t, j.read(), []string{"destroy", "close"})
				if c.most < 14 {
					assert.NotContains(t, err.Error(), ".Destroy", "its context was live")
				}
				time.Sleep(time.Minute)
			})
		})
	}
}

// This is the application of docs/guides/deploy.md.
func TestRunsGetTheMinuteThatTheManualPromises(t *testing.T) {
	t.Setenv("SCHEDULING_SHUTDOWN_GRACE", "60s")
	scheduled := fx.Options(
		springfx.Enable(),
		fx.StopTimeout(90*time.Second),
	)
	timeout := fx.New(fx.NopLogger, scheduled).StopTimeout()
	synctest.Test(t, func(t *testing.T) {
		j := &journal{}
		long := work(func(ctx context.Context) {
			time.Sleep(59 * time.Second)
			assert.NoError(t, ctx.Err())
		})
		app := newApp(t, scheduled, fx.Supply(j, long), fx.Provide(newResource[int], newJob[int]), springfx.Include[*job[int]]())
		app.RequireStart()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		require.NoError(t, app.Stop(ctx))
		assert.Equal(t, []string{"open", "begin", "end", "destroy", "close"}, j.read())
	})
}

func TestALaterHookThatFailsDrainsTheTasks(t *testing.T) {
	j, running := &journal{}, make(chan struct{})
	app := fx.New(fx.NopLogger, springfx.Enable(), fx.Supply(j, work(func(context.Context) { close(running) })),
		fx.Supply(&resource[int]{}), fx.Provide(newJob[int]), springfx.Include[*job[int]](),
		fx.Invoke(func(lifecycle fx.Lifecycle) {
			lifecycle.Append(fx.StartHook(func() error { <-running; return errors.New("port in use") }))
		}))
	require.ErrorContains(t, app.Start(t.Context()), "port in use")
	assert.Equal(t, []string{"begin", "end", "destroy"}, j.read())
}
