package springfx_test

import (
	"fmt"

	"go.uber.org/fx"

	"github.com/springtime/springtime/contrib/springfx"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type DB struct{}

func NewDB(lifecycle fx.Lifecycle) *DB {
	lifecycle.Append(fx.StartStopHook(func() { fmt.Println("open") }, func() { fmt.Println("close") }))
	return &DB{}
}

type Reports struct {
	_ scheduling.Scheduled `method:"Poll" fixedDelay:"5s"`

	db  *DB
	app fx.Shutdowner
}

func NewReports(db *DB, app fx.Shutdowner) *Reports { return &Reports{db: db, app: app} }

func (r *Reports) Poll() error {
	fmt.Println("poll")
	return r.app.Shutdown()
}

func Example() {
	fx.New(
		springfx.Enable(),
		fx.Provide(NewDB, NewReports),
		springfx.Include[*Reports](),
	).Run()
	// Output:
	// open
	// poll
	// close
}

func NewSlowPool() (*scheduling.PoolScheduler, error) {
	return scheduling.NewPoolScheduler(scheduling.WithPoolSize(4))
}

func ExampleInclude_named() {
	type schedulers struct {
		fx.In
		Slow *scheduling.PoolScheduler `name:"slow"` // for tasks tagged scheduler:"slow"
	}
	slow := fx.Options(
		fx.Provide(fx.Annotate(NewSlowPool, fx.ResultTags(`name:"slow"`))),
		springfx.Include[schedulers](),
	)

	show := func(lifecycle fx.Lifecycle, r *registrar.ScheduledTaskRegistrar, app fx.Shutdowner) {
		lifecycle.Append(fx.StartHook(func() error {
			fmt.Printf("%T\n", r.Schedulers()["slow"])
			return app.Shutdown()
		}))
	}
	fx.New(fx.NopLogger, springfx.Enable(), slow, fx.Invoke(show)).Run()
	// Output: *scheduling.PoolScheduler
}
