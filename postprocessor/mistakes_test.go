package postprocessor_test

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type wrong struct {
	_ scheduling.Scheduled `method:"Do" cron:"0 30 25 * * *"`
	_ scheduling.Scheduled `method:"Do" fixeddelay:"5s"`
	_ scheduling.Scheduled `method:"Do" fixedRate:"fast"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" zone:"Mars/Olympus"`
	_ scheduling.Scheduled `method:"Do" cron:"${missing.key}"`
	_ scheduling.Scheduled `method:"Doo" cron:"@daily"`
	_ scheduling.Scheduled `method:"TakesInt" cron:"@daily"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"twice"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"twice"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" scheduler:"nowhere"`
	_ struct{}             `method:"Do" cron:"@daily"`
}

func (*wrong) Do()          {}
func (*wrong) TakesInt(int) {}

type almostConfigurer struct{}

func (*almostConfigurer) ConfigureTasks(*registrar.ScheduledTaskRegistrar) {}

func needsDB(*sql.DB) *routed { return nil }

func failing() (*lister, error) { return nil, errors.New("no luck") }

func TestStartListsEveryMistakeAndRunsNothing(t *testing.T) {
	inBubble(t, func(a *app) {
		a.props["scheduling.pool.size"] = "many"
		a.ok(
			a.Provide(newTicker), a.Provide(needsDB), a.Provide(failing),
			a.Provide(func() *signatures { panic("in a constructor") }),
			a.Register(&wrong{}, nil, (*ticker)(nil), ticker{}, &ticker{}, newTicker, &almostConfigurer{}, must(newPool()), must(newPool())),
			a.Register(&configurer{0, func(*registrar.ScheduledTaskRegistrar) error { panic("in a configurer") }}),
			postprocessor.Include[*sizelessA](a.PostProcessor),
		)
		err := a.Start(a.Context())
		require.Error(a, err)
		wanted := []string{
			`postprocessor: wrong.Do: cron "0 30 25 * * *": hour 25 is outside 0-23`,
			`postprocessor: wrong.Do: unknown key "fixeddelay" (did you mean "fixedDelay"?)`,
			`fixedRate "fast": not a duration`,
			`zone "Mars/Olympus": it is unknown`,
			`property "missing.key" is not set; set it (in the environment: MISSING_KEY)`,
			`method "Doo": no such method (did you mean "Do"?)`,
			`method "TakesInt": it is func(int)`,
			`name "twice" is used twice`,
			`scheduler "nowhere": none has that name`,
			`make the field a scheduling.Scheduled`,
			`Register, argument 2: the component is nil`,
			`*postprocessor_test.ticker is nil`,
			`is given by value`,
			`the embedded *postprocessor_test.diary, which is nil`,
			`give constructors to Provide`,
			`almostConfigurer.ConfigureTasks: it would never be called`,
			`there are 2 candidates`,
			`panic: in a configurer`,
			`panic: in a constructor`,
			`missing type: *sql.DB`,
			`no luck`,
			`Include[*postprocessor_test.sizelessA]: missing type`,
			`scheduling.pool.size "many"`,
		}
		for _, want := range wanted {
			assert.ErrorContains(a, err, want)
		}
		assert.Len(a, strings.Split(err.Error(), "\n"), len(wanted), "each once:\n%v", err)
		assert.Regexp(a, `needsDB \(.*mistakes_test.go:\d+\): missing type`, err.Error())
		assert.Empty(a, a.after(60))
		assert.ErrorContains(a, a.Register(newTicker(a.diary)), "its start failed")
	})
}

func TestDigsErrorsNameTheUsersConstructor(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(a.Provide(needsDB), a.Provide(failing))
		for want, err := range map[string]error{
			"needsDB":           a.dig.Invoke(func(*routed) {}),
			"failing":           a.dig.Invoke(func(*lister) {}),
			"already provided":  a.Provide(failing),
			"must provide":      a.Provide(func() {}),
			"not a constructor": a.Provide(&ticker{}),
		} {
			require.ErrorContains(a, err, want)
			assert.NotContains(a, err.Error(), "makeFuncStub")
		}
	})
}

func TestASchedulerThatCannotBeBuiltIsNotPassedOver(t *testing.T) {
	for want, constructor := range map[string]any{
		"*sql.DB": func(*sql.DB) scheduling.TaskScheduler { return nil },
		"no luck": func() (scheduling.TaskScheduler, error) { return nil, errors.New("no luck") },
		"is nil":  func() scheduling.TaskScheduler { return nil },
	} {
		for _, opt := range []dig.ProvideOption{dig.Name(""), dig.Name("taskScheduler")} {
			inBubble(t, func(a *app) {
				a.ok(a.Provide(newTicker), a.dig.Provide(constructor, opt))
				assert.ErrorContains(a, a.Start(a.Context()), want)
			})
		}
	}
}

func TestWithNoContainer(t *testing.T) {
	pp := postprocessor.New(nil)
	assert.ErrorContains(t, pp.Provide(newTicker), "there is no container")
	require.NoError(t, postprocessor.Include[*ticker](pp))
	assert.ErrorContains(t, pp.Start(t.Context()), "there is no container")
}

func TestANamedSchedulerThatFailsIsNotCalledMissing(t *testing.T) {
	inBubble(t, func(a *app) {
		broken := func() (*scheduling.PoolScheduler, error) { return nil, errors.New("no luck") }
		a.ok(a.Provide(broken, dig.Name("io")), a.Register(&routed{diary: a.diary}))
		err := a.Start(a.Context())
		assert.ErrorContains(a, err, "no luck")
		assert.ErrorContains(a, err, `scheduler "io": it could not be built`)
	})
}

type waiter struct {
	_ scheduling.Scheduled `method:"Wait" initialDelay:"0" timeout:"1s"`
}

func (*waiter) Wait(ctx context.Context) { <-ctx.Done() }
func (*waiter) Destroy()                 {}

func TestAMethodWithNoResultThatIsCancelledHasNotSucceeded(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(a.Register(&waiter{}))
		a.start()
		a.after(2)
		task, _ := a.Registrar().Find("waiter.Wait")
		assert.Equal(a, scheduling.OutcomeTimedOut, task.Status.Last.Outcome)
	})
}

func TestWhatWouldSilentlyDoNothingIsWarnedOf(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	inBubble(t, func(a *app) { a.ok(a.Register(&waiter{}), a.Validate(a.Context())) })
	assert.Contains(t, logged.String(), "Destroy will not be called")

	ctx, cancel := context.WithCancel(t.Context())
	pp := postprocessor.New(nil)
	require.NoError(t, pp.Register(&configurer{0, func(*registrar.ScheduledTaskRegistrar) error { cancel(); return nil }}))
	require.NoError(t, pp.Run(ctx))
	assert.Contains(t, logged.String(), "no task is scheduled")
}
