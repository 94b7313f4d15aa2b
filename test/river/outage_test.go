package river_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/servers"
	"github.com/springtime/springtime/trigger"
)

func TestAnOutageLongerThanALeaseLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	for name, set := range map[string]func(ctx context.Context, s *servers.Server, out bool) error{
		"down": func(_ context.Context, s *servers.Server, out bool) error {
			if out {
				s.Stop()
				return nil
			}
			return s.Start()
		},
		"read-only": func(ctx context.Context, s *servers.Server, out bool) error {
			return s.Configure(ctx, "default_transaction_read_only", fmt.Sprint(out))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const lease, finishing, falling = 4 * time.Second, 6, 20
			server := servers.For(t, servers.Postgres)
			f, release := fleetOn(t, server, ""), make(chan struct{})
			old, updated := f.node(springriver.WithLease(lease)), f.node(springriver.WithLease(lease))
			deployed := old.schedule(scheduling.Task{Name: "deployed", Trigger: must(trigger.After(time.Hour))})
			updated.schedule(scheduling.Task{Name: "deployed", Trigger: must(trigger.Cron("0 0 0 29 2 *"))})

			var futures []scheduling.Future
			onBoth := func(task scheduling.Task) { futures = append(futures, old.schedule(task), updated.schedule(task)) }
			for i := range finishing {
				onBoth(scheduling.Task{Name: fmt.Sprint("finishing ", i), Trigger: once(), Run: func(context.Context) error { <-release; return nil }})
			}
			f.awaitRuns(finishing)
			for i := range falling {
				onBoth(scheduling.Task{
					Name: fmt.Sprint("falling due ", i), Trigger: must(trigger.After(lease / 2)), Policy: scheduling.Policy{OnCrash: scheduling.CrashSkip},
				})
			}

			require.NoError(t, set(t.Context(), server, true))
			f.await("the outage to show", func() bool { return old.Health(t.Context()) != nil })
			f.awaitEvent(scheduling.EventError)
			close(release)
			time.Sleep(lease + time.Second)
			require.NoError(t, set(t.Context(), server, false))

			for _, future := range futures {
				status := f.awaitDone(future)
				assert.Equal(t, [2]int64{1, 0}, [2]int64{status.Runs, status.Failures}, status.Last.Name)
			}
			assert.Len(t, f.ran(), finishing+falling)
			time.Sleep(lease + time.Second)
			assert.Equal(t, trigger.KindCron, deployed.Status().Schedule.Kind)
			assert.Len(t, f.eventsOf(scheduling.EventRescheduled), 1)
			f.await("health", func() bool { return old.Health(t.Context()) == nil })
		})
	}
}
