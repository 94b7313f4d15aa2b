package springtest_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
	"github.com/springtime/springtime/trigger"
)

var monday = time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)

func nothing(context.Context) error { return nil }

func appOf(t testing.TB, tasks ...registrar.Task) *postprocessor.PostProcessor {
	pp := postprocessor.New(nil)
	require.NoError(t, pp.Registrar().Add(tasks...))
	require.NoError(t, pp.Registrar().SetErrorHandler(func(context.Context, scheduling.Run, error) {}))
	return pp
}

type failingT struct {
	testing.TB
	message string
}

func (f *failingT) Fatalf(format string, args ...any) { f.Fatal(fmt.Sprintf(format, args...)) }

func (f *failingT) Fatal(args ...any) {
	f.message = fmt.Sprint(args...)
	runtime.Goexit()
}

// failure gives the message with which test fails.
func failure(t *testing.T, test func(testing.TB)) string {
	f, done := &failingT{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(f)
	}()
	<-done
	return f.message
}

type mistyped struct {
	_ scheduling.Scheduled `method:"Run" cron:"0 30 25 * * *"`
	_ scheduling.Scheduled `method:"Run" fixeddelay:"1s"`
}

func (*mistyped) Run() {}

func TestValidateReportsEveryMistake(t *testing.T) {
	pp := postprocessor.New(nil)
	require.NoError(t, pp.Register(&mistyped{}))
	message := failure(t, func(t testing.TB) { springtest.Validate(t, pp) })
	assert.Contains(t, message, "hour 25")
	assert.Contains(t, message, `"fixeddelay"`)

	assert.Contains(t, failure(t, func(t testing.TB) { springtest.Validate(t, nil) }), "was given nil")
}

type eager struct {
	_ scheduling.Scheduled `method:"Run" fixedRate:"1ms"`
	_ scheduling.Scheduled `method:"Run" cron:"-" name:"off"`

	runs      int
	destroyed bool
}

func (e *eager) Run()                          { e.runs++ }
func (e *eager) Destroy(context.Context) error { e.destroyed = true; return nil }

func TestValidateRunsNothingAndCleansUp(t *testing.T) {
	e := &eager{}
	t.Run("user", func(t *testing.T) {
		pp := postprocessor.New(nil)
		require.NoError(t, pp.Register(e))
		tasks := springtest.Validate(t, pp)
		assert.Equal(t, scheduling.StateNew, pp.Registrar().Tasks()[0].Status.State)
		assert.Empty(t, tasks.FireTimes("off", monday, monday.AddDate(1, 0, 0)))
		assert.NoError(t, tasks.Run("off"))
	})
	assert.Equal(t, &eager{runs: 1, destroyed: true}, e)
}

func TestRun(t *testing.T) {
	full := errors.New("disk full")
	var runs []scheduling.Run
	tasks := springtest.Validate(t, appOf(t,
		registrar.CronTask{Name: "fails", Expression: "TZ=America/New_York @daily", Policy: scheduling.Policy{Retries: 3}, Run: func(ctx context.Context) error {
			run, _ := scheduling.RunFrom(ctx)
			runs = append(runs, run)
			return full
		}},
		registrar.OneTimeTask{Name: "panics", Run: func(context.Context) error { panic("oops") }},
		registrar.OneTimeTask{Name: "hangs", Policy: scheduling.Policy{Timeout: time.Millisecond}, Run: func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}},
	))
	assert.Same(t, full, tasks.RunAt("fails", monday))
	require.Len(t, runs, 1)
	assert.Equal(t, "fails 1 2027-02-28 19:00:00 -0500 EST", fmt.Sprint(runs[0].Name, " ", runs[0].Attempt, runs[0].Scheduled))

	before := time.Now()
	assert.Same(t, full, tasks.Run("fails"))
	assert.WithinRange(t, runs[1].Scheduled, before, time.Now())

	assert.ErrorAs(t, tasks.Run("panics"), new(*scheduling.PanicError))
	assert.ErrorIs(t, tasks.Run("hangs"), context.DeadlineExceeded)
}

func TestUnknownNames(t *testing.T) {
	one := []registrar.Task{registrar.OneTimeTask{Name: "Reports.Nightly", Run: nothing}}
	var many []registrar.Task
	for i := range 25 {
		many = append(many, registrar.OneTimeTask{Name: fmt.Sprint("t", i), Run: nothing})
	}
	for _, c := range []struct {
		tasks      []registrar.Task
		name, want string
	}{
		{one, "reports.nighly", `no task is named "reports.nighly" (did you mean "Reports.Nightly"?)`},
		{one, "Nightly", `did you mean "Reports.Nightly"?`},
		{one, "backup", `there are ["Reports.Nightly"]`},
		{many, "backup", `"t19"] and 5 more`},
		{nil, "backup", "there are none"},
	} {
		assert.Contains(t, failure(t, func(t testing.TB) { _ = springtest.Validate(t, appOf(t, c.tasks...)).Run(c.name) }), c.want)
	}
}

func TestFireTimesRefuses(t *testing.T) {
	stuck := trigger.Func(func(trigger.Context) (time.Time, bool) { return monday, true })
	pp := appOf(t,
		registrar.FixedRateTask{Name: "busy", Period: time.Millisecond, Run: nothing},
		registrar.TriggerTask{Name: "stuck", Trigger: stuck, Run: nothing},
	)
	for _, c := range []struct {
		name string
		days int
		want string
	}{
		{"busy", 365, "more than 1000000 times"},
		{"busy", -1, "backwards"},
		{"stuck", 1, "make it advance"},
		{"bussy", 1, `did you mean "busy"?`},
	} {
		assert.Contains(t, failure(t, func(t testing.TB) {
			springtest.Validate(t, pp).FireTimes(c.name, monday, monday.AddDate(0, 0, c.days))
		}), c.want)
	}
}
