package postprocessor_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func TestEveryWayToProvideAComponent(t *testing.T) {
	type out struct {
		dig.Out
		Named *ticker   `name:"a"`
		Group []*ticker `group:"g,flatten"`
	}
	type in struct {
		dig.In
		Named *ticker   `name:"a"`
		Group []*ticker `group:"g"`
	}
	type build = func() *ticker
	newOut := func(b build) func() out { return func() out { return out{Named: b(), Group: []*ticker{b(), b()}} } }
	for name, c := range map[string]struct {
		provide func(*app, build)
		want    int
	}{
		"plain, and nothing consumes it": {func(a *app, b build) { a.ok(a.Provide(b)) }, 1},
		"named":                          {func(a *app, b build) { a.ok(a.Provide(b, dig.Name("a")), a.Provide(b, dig.Name("b"))) }, 2},
		"grouped":                        {func(a *app, b build) { a.ok(a.Provide(b, dig.Group("g")), a.Provide(b, dig.Group("g"))) }, 2},
		"As":                             {func(a *app, b build) { a.ok(a.Provide(b, dig.As(new(noter)))) }, 1},
		"as an interface":                {func(a *app, b build) { a.ok(a.Provide(func() (noter, error) { return b(), nil })) }, 1},
		"dig.Out":                        {func(a *app, b build) { a.ok(a.Provide(newOut(b))) }, 3},
		"variadic":                       {func(a *app, b build) { a.ok(a.Provide(func(*diary, ...string) *ticker { return b() })) }, 1},
		"consumed before Start":          {func(a *app, b build) { a.ok(a.Provide(b), a.dig.Invoke(func(*ticker) {})) }, 1},
		"included":                       {func(a *app, b build) { a.ok(a.dig.Provide(b), postprocessor.Include[*ticker](a.PostProcessor)) }, 1},
		"included by dig.In":             {func(a *app, b build) { a.ok(a.dig.Provide(newOut(b)), postprocessor.Include[in](a.PostProcessor)) }, 3},
		"scoped": {func(a *app, b build) {
			a.PostProcessor = postprocessor.New(a.dig.Scope("child"))
			a.ok(a.Provide(func(*diary) *ticker { return b() }))
		}, 1},
		"with no container": {func(a *app, b build) {
			a.PostProcessor = postprocessor.New(nil)
			a.ok(a.Register(b()))
		}, 1},
		"by four routes": {func(a *app, b build) {
			a.ok(a.Provide(b), a.Provide(func(t *ticker) noter { return t }), postprocessor.Include[*ticker](a.PostProcessor),
				a.dig.Invoke(func(t *ticker) error { return a.Register(t, t) }))
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(a *app) {
				built := 0
				c.provide(a, func() *ticker { built++; return newTicker(a.diary) })
				a.start()
				_ = a.dig.Invoke(func(*ticker) {})
				assert.Equal(a, []string{"ticker.Note@0", "ticker.Note#2@0", "ticker.Note#3@0"}[:c.want], a.after(1))
				assert.Equal(a, c.want, built)
			})
		})
	}
}

func TestIncludeSeesTheDecoratedValue(t *testing.T) {
	inBubble(t, func(a *app) {
		other := &diary{began: a.began}
		a.ok(a.dig.Provide(newTicker), a.dig.Decorate(func(*ticker) *ticker { return newTicker(other) }),
			postprocessor.Include[*ticker](a.PostProcessor))
		a.start()
		assert.Len(a, other.after(1), 1)
		assert.Empty(a, a.after(0))
	})
}

type base struct { //nolint:unused // reflection reads it
	_ scheduling.Scheduled `method:"Plain" initialDelay:"1s"`
}

type signatures struct {
	base                      //nolint:unused // its marker is what is tested
	_    scheduling.Scheduled `method:"Fails" initialDelay:"2" timeUnit:"SECONDS"`
	_    scheduling.Scheduled `method:"Note" initialDelay:"PT3S" name:"stated"`
	_    scheduling.Scheduled `method:"Full" cron:"4 * * * * *" zone:"GMT+8"`
	_    scheduling.Scheduled `method:"Note" fixedDelay:"1d" initialDelay:"${first:${second:5000}}"`
	_    scheduling.Scheduled `method:"Note" fixedRate:"-"`
	*diary
}

func (s *signatures) Plain()       { s.note("plain") }
func (s *signatures) Fails() error { s.note("fails"); return errors.New("broken") }
func (s *signatures) Full(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	s.note(run.Scheduled.Format("15:04:05"))
	return nil
}

func TestSignaturesMarkersAndValues(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(a.Register(&signatures{diary: a.diary}))
		a.start()
		assert.Equal(a, []string{"plain@1", "fails@2", "stated@3", "08:00:04@4", "signatures.Note@5"}, a.after(30))
		failed, _ := a.Registrar().Find("signatures.Fails")
		assert.EqualError(a, failed.Status.Last.Err, "broken")
		off, _ := a.Registrar().Find("signatures.Note#2")
		assert.Equal(a, scheduling.StateDisabled, off.Status.State)
	})
}

type box[T any] struct {
	_ scheduling.Scheduled `method:"Count" fixedRate:"1s"`
	n atomic.Int32
}

func (b *box[T]) Count() { b.n.Add(1) }

type sizelessA struct {
	_ scheduling.Scheduled `method:"Run" fixedRate:"1s"`
}

func (*sizelessA) Run() {}

type sizelessB struct{ sizelessA }

func TestGenericAndZeroSizeComponents(t *testing.T) {
	inBubble(t, func(a *app) {
		generic, same := &box[int]{}, &sizelessA{}
		a.ok(a.Register(generic, same, same, &sizelessB{}))
		a.start()
		a.after(2)
		assert.EqualValues(a, 3, generic.n.Load())
		assert.Len(a, a.Registrar().Tasks(), 3)
	})
}

type lister struct{ *diary }

func (l *lister) ScheduledTasks() []registrar.Task {
	return []registrar.Task{registrar.FixedRateTask{Name: "listed", Period: time.Minute, Run: func(ctx context.Context) error {
		l.Note(ctx)
		return nil
	}}}
}

type configurer struct {
	order     int
	configure func(*registrar.ScheduledTaskRegistrar) error
}

func (c *configurer) Order() int { return c.order }

func (c *configurer) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error { return c.configure(r) }

func TestListersAndConfigurersInTheirOrder(t *testing.T) {
	inBubble(t, func(a *app) {
		noting := func(name string, order int) *configurer {
			return &configurer{order, func(*registrar.ScheduledTaskRegistrar) error { a.note(name); return nil }}
		}
		a.ok(a.Register(noting("last", 5), noting("second", 0), &lister{a.diary}, noting("third", 0), noting("first", -1)))
		a.ok(a.Validate(a.Context()))
		assert.Equal(a, []string{"first@0", "second@0", "third@0", "last@0"}, a.after(1))
		a.start()
		assert.Equal(a, []string{"listed@1"}, a.after(1))
	})
}

func TestTheDefaultScheduler(t *testing.T) {
	as := dig.As(new(scheduling.TaskScheduler))
	type provide = func(*app, *scheduling.PoolScheduler) error
	giving := func(s *scheduling.PoolScheduler) func() scheduling.TaskScheduler {
		return func() scheduling.TaskScheduler { return s }
	}
	byPrecedence := []provide{
		func(a *app, s *scheduling.PoolScheduler) error {
			return a.Register(&configurer{0, func(r *registrar.ScheduledTaskRegistrar) error { return r.SetScheduler(s) }})
		},
		func(a *app, s *scheduling.PoolScheduler) error { return a.dig.Provide(giving(s)) },
		func(a *app, s *scheduling.PoolScheduler) error {
			return a.dig.Provide(giving(s), dig.Name("taskScheduler"))
		},
		func(a *app, s *scheduling.PoolScheduler) error { return a.Register(s) },
	}
	for first := range len(byPrecedence) + 1 {
		inBubble(t, func(a *app) {
			a.ok(a.Provide(newTicker), a.Provide(newPool, dig.Name("other"), as))
			var pools []*scheduling.PoolScheduler
			for _, provide := range byPrecedence[first:] {
				pools = append(pools, must(newPool()))
				a.ok(provide(a, pools[len(pools)-1]))
			}
			a.start()
			assert.Len(a, a.after(1), 1)
			schedulers := a.Registrar().Schedulers()
			assert.NotSame(a, schedulers["other"], schedulers[""])
			if len(pools) > 0 {
				assert.Same(a, pools[0], schedulers[""], "rule %d", first)
			}
		})
	}
}

type routed struct {
	_ scheduling.Scheduled `method:"Note" fixedRate:"10s" scheduler:"io"`
	*diary
}

func TestANamedScheduler(t *testing.T) {
	for _, provide := range []func(*app) error{
		func(a *app) error { return a.Provide(newPool, dig.Name("io")) },
		func(a *app) error {
			return a.dig.Provide(newPool, dig.Name("io"), dig.As(new(scheduling.TaskScheduler)))
		},
		func(a *app) error {
			return a.Register(&configurer{0, func(r *registrar.ScheduledTaskRegistrar) error { return r.SetNamedScheduler("io", must(newPool())) }})
		},
		func(a *app) error {
			pool := must(newPool())
			return errors.Join(a.Register(pool), a.Registrar().SetNamedScheduler("io", pool))
		},
	} {
		inBubble(t, func(a *app) {
			a.ok(a.Register(&routed{diary: a.diary}), provide(a))
			a.start()
			assert.Len(a, a.after(1), 1)
			assert.Equal(a, 1, a.Registrar().Schedulers()["io"].(*scheduling.PoolScheduler).PendingCount())
			assert.NotSame(a, a.Registrar().Schedulers()["io"], a.Registrar().Schedulers()[""])
		})
	}
}
