package cluster_test

import (
	"context"
	"os"
	"os/signal"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// Run's error is what a main function turns into its exit code.
func TestRunFailsOnlyIfAShutdownLosesARun(t *testing.T) {
	// Run listens for signals, and the runtime's goroutine for those must not start in a bubble.
	_, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	stop()
	for name, c := range map[string]struct {
		tasks []registrar.FixedRateTask
		want  string
	}{
		"handed over":         {tasks: []registrar.FixedRateTask{{Name: "a", Scheduler: "cluster"}}},
		"never run again":     {[]registrar.FixedRateTask{{Name: "a", Scheduler: "cluster", Policy: scheduling.Policy{OnCrash: scheduling.CrashSkip}}}, `task "a"`},
		"beside a pool's run": {[]registrar.FixedRateTask{{Name: "a", Scheduler: "cluster"}, {Name: "b"}}, `task "b"`},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(f *fleet) {
				pp := postprocessor.New(nil)
				f.ok(pp.Registrar().SetNamedScheduler("cluster", f.start("A", cluster.WithGracePeriod(0)).Scheduler))
				f.ok(pp.Registrar().SetGracePeriod(0))
				f.ok(pp.Registrar().SetErrorHandler(func(context.Context, scheduling.Run, error) {}))
				for _, task := range c.tasks {
					task.Period, task.Run = time.Hour, takes(time.Hour)
					f.ok(pp.Registrar().Add(task))
				}
				ctx, cancel := context.WithTimeout(f.Context(), second)
				defer cancel()
				err := pp.Run(ctx)
				if c.want != "" {
					assert.ErrorContains(f, err, c.want)
					return
				}
				f.ok(err)

				b := f.start("B")
				next := must(b.Schedule(b.task("a", rate(3600), nothing)))
				f.until(3)
				assert.Equal(f, 2, next.Status().Last.Attempt)
			})
		})
	}
}
