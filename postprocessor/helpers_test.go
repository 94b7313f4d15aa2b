package postprocessor_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

// An app is a container and a post-processor in virtual time.
type app struct {
	*testing.T
	*postprocessor.PostProcessor
	*diary
	dig   *dig.Container
	props map[string]string
}

// A diary notes what happened, and at which second.
type diary struct {
	began time.Time
	mu    sync.Mutex
	lines []string
}

func (d *diary) note(what string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lines = append(d.lines, fmt.Sprint(what, "@", time.Since(d.began).Seconds()))
}

// Note is a scheduled method that notes its task's name.
func (d *diary) Note(ctx context.Context) {
	run, _ := scheduling.RunFrom(ctx)
	d.note(run.Name)
}

// after lets time pass, and gives the lines since it was last called.
func (d *diary) after(seconds int) (lines []string) {
	time.Sleep(time.Duration(seconds) * time.Second)
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	lines, d.lines = d.lines, nil
	return lines
}

func inBubble(t *testing.T, test func(*app)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		a := &app{T: t, diary: &diary{began: time.Now()}, dig: dig.New(), props: map[string]string{}}
		a.PostProcessor = postprocessor.New(a.dig, postprocessor.WithProperties(func(key string) (string, bool) {
			value, ok := a.props[key]
			return value, ok
		}))
		a.ok(a.dig.Provide(func() *diary { return a.diary }))
		defer func() { _ = a.Destroy(context.Background()) }()
		test(a)
	})
}

func (a *app) ok(errs ...error) {
	a.Helper()
	for _, err := range errs {
		require.NoError(a, err)
	}
}

func (a *app) start() {
	a.Helper()
	a.ok(a.Start(a.Context()))
}

type noter interface{ Note(context.Context) }

type ticker struct {
	_ scheduling.Scheduled `method:"Note" fixedRate:"10s"`
	*diary
}

func newTicker(d *diary) *ticker { return &ticker{diary: d} }

func newPool() (*scheduling.PoolScheduler, error) { return scheduling.NewPoolScheduler() }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
