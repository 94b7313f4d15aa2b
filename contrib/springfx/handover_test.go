package springfx_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"go.uber.org/fx"

	"github.com/springtime/springtime/contrib/springfx"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
)

// sharing is a pool whose futures say, as the cluster's do, that other replicas share the task.
type sharing struct{ *scheduling.PoolScheduler }

type sharedFuture struct{ native.Controller }

func (f sharedFuture) Shared() native.Controller { return f.Controller }

func (f sharedFuture) Disable() { f.Cancel() }

func (sharedFuture) SearchHistory(context.Context, scheduling.HistoryQuery) (scheduling.HistoryPage, error) {
	return scheduling.HistoryPage{}, errors.ErrUnsupported
}

func (s sharing) Schedule(task scheduling.Task) (scheduling.Future, error) {
	future, err := s.PoolScheduler.Schedule(task)
	if err != nil {
		return nil, err
	}
	return sharedFuture{future.(native.Controller)}, nil
}

func TestARunThatIsHandedOverDoesNotFailTheStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := newApp(t, springfx.Enable(), fx.Supply(&journal{}, work(func(ctx context.Context) { <-ctx.Done() })),
			fx.Provide(newResource[int], newJob[int], func() (scheduling.TaskScheduler, error) {
				pool, err := scheduling.NewPoolScheduler()
				return sharing{pool}, err
			}), springfx.Include[*job[int]]())
		app.RequireStart()
		synctest.Wait()
		app.RequireStop()
	})
}
