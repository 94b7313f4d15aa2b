package conformance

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
	"github.com/springtime/springtime/trigger"
)

func TestEachRunOfARollingDeployFollowsTheScheduleInForce(t *testing.T) {
	conformEach(t, map[string]struct{ old, new trigger.Trigger }{
		"cron":   {cron("*/10 * * * * *"), cron("*/30 * * * * *")},
		"custom": {nextWhole(10 * second), nextWhole(30 * second)},
	}, func(f *fleet, c struct{ old, new trigger.Trigger }) {
		deploy := func(at time.Duration, t trigger.Trigger) *replica {
			f.until(at * second)
			return f.start(with(cluster.WithReplica("R"))).schedule(task{Trigger: t}).replica
		}
		old1, old2 := deploy(0, c.old), deploy(0, c.old)
		new1 := deploy(21, c.new)
		old1.exit()
		old3 := deploy(35, c.old) // An old one restarts in the middle.
		new2 := deploy(62, c.new)
		new1.exit()
		f.until(95 * second)
		old2.exit()
		f.until(121 * second)
		new2.exit() // This is a rollback: the old one that is left takes over.
		f.until(151 * second)
		old3.exit()
		deploy(152, c.new)
		f.until(185 * second)
		assert.Equal(f, inSeconds(10, 20, 30, 60, 90, 120, 130, 140, 150, 180), f.starts())
		assert.Empty(f, f.failures())
	}, clustered, virtual)
}

func TestAnOldReplicaFollowsTheNewScheduleUntilItsAuthorIsGone(t *testing.T) {
	conform(t, func(f *fleet) {
		onOld := f.start().schedule(task{Trigger: rate(100 * second)})
		f.until(second)
		f.start().schedule(task{Trigger: rate(3 * second)}).replica.Cut()
		assert.Equal(f, 3*second, onOld.Status().Schedule.Period)
		f.until(120 * second)
		var scheduled []time.Duration
		for _, r := range f.runs() {
			scheduled = append(scheduled, r.Scheduled.Sub(f.runs()[0].Scheduled))
			assert.LessOrEqual(f, r.Lateness, second+second/4, "it helps with the dead replica's queue")
		}
		assert.Equal(f, inSeconds(0, 3, 6, 9, 12, 15, 115), scheduled)
	}, clustered, virtual)
}

func TestReplicasThatCannotFollowADueRowLeaveItAlone(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: nextWhole(hour)})
		f.start().schedule(task{Trigger: nextWhole(hour)})
		f.until(second)
		busy := f.start(with(cluster.WithPoolSize(1)))
		busy.schedule(task{Name: "long", Trigger: after(0), Run: takes(40 * second)})
		busy.schedule(task{Trigger: nextWhole(10 * second)})

		f.until(12 * second)
		before := busy.row("job", "")
		f.until(39 * second)
		assert.Equal(f, before.Version, busy.row("job", "").Version)
		assert.Contains(f, f.reported(), "cannot follow the stored schedule")
	}, clustered, virtual)
}

func TestAForgottenTaskThatAnotherReplicaHasStartsAfresh(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: rate(10 * second)})
		f.until(second)
		f.ok(f.start().cluster().Forget(f.Context(), "job"))
		f.until(30 * second)
		assert.Equal(f, inSeconds(0, 2, 12, 22), f.starts(), "the next peek tells of it")
		assert.EqualValues(f, 3, j.Status().Runs)
	}, clustered, virtual)
}

func TestAForgottenOneTimeTaskRunsAgain(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: after(second)}).awaitDone()
		b := f.start()
		f.ok(b.cluster().Forget(f.Context(), "job"))
		b.schedule(task{Trigger: after(second)}).awaitDone()
		assert.Len(f, f.runs(), 2)
	}, clustered)
}

// Run's error is what a main function turns into its exit code.
func TestRunFailsOnlyIfAShutdownLosesARun(t *testing.T) {
	// Run listens for signals, and the runtime's goroutine for those must not start in a bubble.
	_, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	stop()
	type row struct {
		tasks []registrar.FixedRateTask
		want  string
	}
	conformEach(t, map[string]row{
		"handed over":         {tasks: []registrar.FixedRateTask{{Name: "a", Scheduler: "cluster"}}},
		"never run again":     {[]registrar.FixedRateTask{{Name: "a", Scheduler: "cluster", Policy: policy{OnCrash: scheduling.CrashSkip}}}, `task "a"`},
		"beside a pool's run": {[]registrar.FixedRateTask{{Name: "a", Scheduler: "cluster"}, {Name: "b"}}, `task "b"`},
	}, func(f *fleet, c row) {
		pp := postprocessor.New(nil)
		f.ok(pp.Registrar().SetNamedScheduler("cluster", f.start(withGrace(0)).scheduler))
		f.ok(pp.Registrar().SetGracePeriod(0))
		f.ok(pp.Registrar().SetErrorHandler(func(context.Context, scheduling.Run, error) {}))
		for _, task := range c.tasks {
			task.Period, task.Run = hour, f.untilCancelled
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

		next := f.start().schedule(task{Name: "a", Trigger: rate(hour)})
		f.until(3 * second)
		assert.Equal(f, 2, next.Status().Last.Attempt)
	}, clustered, virtual)
}

func TestNothingIsClaimedOnceShutdownHasBegun(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		slowObserver := &scheduling.Hooks{Observers: []scheduling.Observer{func(e scheduling.Event) {
			if e.Kind == scheduling.EventCancelled {
				time.Sleep(20 * time.Millisecond)
			}
		}}}
		for _, name := range []string{"x", "y"} {
			r.schedule(task{Name: name, Trigger: after(10 * second), Run: f.untilCancelled, Hooks: slowObserver})
		}
		f.until(9990 * time.Millisecond)
		err := r.Shutdown(context.Background())
		assert.Zero(f, r.cluster().ActiveCount(), "Shutdown gave %v", err)
	}, clustered, virtual)
}
