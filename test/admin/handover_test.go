package admin_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// Run's error is what a main function turns into its exit code.
func TestRunFailsOnlyIfAShutdownLosesARun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tasks []registrar.FixedRateTask
		want  string
	}{
		"handed over":         {tasks: []registrar.FixedRateTask{{Name: "a", Scheduler: "cluster"}}},
		"never run again":     {[]registrar.FixedRateTask{{Name: "a", Scheduler: "cluster", Policy: scheduling.Policy{OnCrash: scheduling.CrashSkip}}}, `task "a"`},
		"beside a pool's run": {[]registrar.FixedRateTask{{Name: "a", Scheduler: "cluster"}, {Name: "b"}}, `task "b"`},
	} {
		t.Run(name, func(t *testing.T) {
			replicas, pp, running := newReplicas(t), postprocessor.New(nil), make(chan struct{}, len(c.tasks))
			require.NoError(t, pp.Registrar().SetNamedScheduler("cluster", replicas[0]))
			require.NoError(t, pp.Registrar().SetGracePeriod(0))
			for _, task := range c.tasks {
				task.Period, task.Run = time.Hour, func(ctx context.Context) error { running <- struct{}{}; return block(ctx) }
				require.NoError(t, pp.Registrar().Add(task))
			}
			ctx, terminate := context.WithCancel(t.Context())
			go func() {
				defer terminate()
				for range c.tasks {
					<-running
				}
			}()
			err := pp.Run(ctx)
			if c.want != "" {
				assert.ErrorContains(t, err, c.want)
				return
			}
			require.NoError(t, err)

			next := newRegistrar()
			require.NoError(t, next.SetScheduler(replicas[1]))
			start(t, next, registrar.FixedRateTask{Name: "a", Period: time.Hour, Run: succeed})
			assert.Eventually(t, func() bool { return status(next, "a").Last.Attempt == 2 }, patience, 20*time.Millisecond)
		})
	}
}
