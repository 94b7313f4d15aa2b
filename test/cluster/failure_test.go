package cluster_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestAHolderThatCannotRenewIsCancelledFirstAndThenRefused(t *testing.T) {
	inBubble(t, func(f *fleet) {
		a := f.start("A")
		a.add(rate(day), func(ctx context.Context) error {
			<-ctx.Done()
			assert.ErrorIs(f, context.Cause(ctx), cluster.ErrLeaseLost)
			assert.Len(f, f.seen(), 1, "nobody else has begun")
			time.Sleep(time.Minute)
			return nil
		})
		onB := f.start("B").add(rate(day), takes(2*time.Minute))
		a.cut.Store(true)
		f.until(30)
		a.cut.Store(false)
		f.until(200)
		assert.Equal(f, []string{"0 crashed A", "0 succeeded B"}, f.history(onB))
		assert.Contains(f, f.reported(), "is refused: the lease was lost")
	})
}

func TestAnOutageRunsNothingAndLosesNoResult(t *testing.T) {
	inBubble(t, func(f *fleet) {
		all := rate(20, trigger.OnMisfire(trigger.MisfireAll))
		a, b := f.start("A"), f.start("B")
		onA := a.add(all, takes(2*second))
		b.add(all, takes(2*second))
		f.until(1)
		a.cut.Store(true)
		b.cut.Store(true)
		f.until(50)
		assert.Len(f, f.seen(), 1)
		assert.Equal(f, 2, strings.Count(f.reported(), "the store cannot be used: the wire is cut"), "once on each replica")
		assert.NotEmpty(f, onA.Status().State)
		assert.ErrorIs(f, onA.Pause(f.Context()), errCut)
		a.cut.Store(false)
		b.cut.Store(false)
		f.until(63)
		assert.Equal(f, []float64{0, 20, 40, 60}, f.logical())
		assert.Equal(f, "0 succeeded A", f.history(onA)[0])
	})
}

func TestLostAnswersNeitherLoseNorDoubleARun(t *testing.T) {
	inBubble(t, func(f *fleet) {
		a := f.start("A")
		onA := a.addWith(scheduling.Policy{OnCrash: scheduling.CrashSkip}, after(10), takes(5*second))
		for i, at := range []float64{9, 11, 14, 19} { // around the claim, and around the result
			f.until(at)
			a.loseAnswers.Store(i%2 == 0)
		}
		<-onA.Done()
		assert.Equal(f, []string{"10 succeeded A"}, f.history(onA))
		assert.Len(f, f.seen(), 1)
		assert.NotContains(f, f.reported(), "refused")
	})
}

func TestAStartWhileTheStoreIsAwayCatchesUp(t *testing.T) {
	inBubble(t, func(f *fleet) {
		a := f.start("A")
		a.cut.Store(true)
		onA := a.add(rate(60), nothing)
		f.until(10.1)
		assert.Equal(f, scheduling.StateNew, onA.Status().State)
		a.cut.Store(false)
		f.until(12)
		assert.Len(f, f.seen(), 1)
	})
}

func TestAStoreThatLosesItsDataIsFilledAgain(t *testing.T) {
	inBubble(t, func(f *fleet) {
		f.start("A").add(cron("*/20 * * * * *"), nothing)
		f.until(21)
		must(f.db.Exec(`DELETE FROM springtime_tasks`))
		f.until(41)
		assert.Equal(f, []float64{20, 40}, f.starts())
		assert.Greater(f, f.seen()[1].token, f.seen()[0].token)
	})
}

func TestARowThatIsLostWhileItsFollowersAreToldIsDeclaredAgain(t *testing.T) {
	inBubble(t, func(f *fleet) {
		for _, name := range []string{"A", "B"} {
			r := f.startDirect(name)
			must(r.Schedule(r.task("post", must(trigger.AfterTask("job")), nothing)))
			job := r.task("job", cron("*/20 * * * * *"), nothing)
			job.Followers = []string{"post"}
			must(r.Schedule(job))
		}
		f.until(19)
		// Once the follower has been told, the next write to "job" is refused and its row is gone.
		must(f.db.Exec(`CREATE TABLE untold AS SELECT version FROM springtime_tasks WHERE name = 'post';
			CREATE TRIGGER lose BEFORE UPDATE ON springtime_tasks
			WHEN OLD.name = 'job' AND (SELECT version FROM springtime_tasks WHERE name = 'post') NOT IN untold
			BEGIN DELETE FROM springtime_tasks WHERE name = 'job'; SELECT RAISE(IGNORE); END`))
		f.until(21)
		must(f.db.Exec(`DROP TRIGGER lose`))
		f.until(45)
		assert.Len(f, f.starts(), 4, "each of the two tasks, for 20 and for 40")
	})
}

func TestADamagedRowIsReportedAndStopsNoOther(t *testing.T) {
	inBubble(t, func(f *fleet) {
		a := f.start("A", cluster.WithPoolSize(1))
		a.add(rate(10), nothing)
		must(a.Schedule(a.task("other", after(15), nothing)))
		must(f.db.Exec(`UPDATE springtime_tasks SET data = 'oops' WHERE name = 'job'`))
		f.until(30)
		assert.Equal(f, []float64{0, 15}, f.starts())
		require.Equal(f, 1, strings.Count(f.reported(), "is damaged; remove it with Forget"))
	})
}

func TestNothingIsClaimedOnceShutdownHasBegun(t *testing.T) {
	inBubble(t, func(f *fleet) {
		a := f.start("A")
		for _, name := range []string{"x", "y"} {
			task := a.task(name, after(10), takes(time.Hour))
			task.Hooks.Observers = append(task.Hooks.Observers, func(e scheduling.Event) {
				if e.Kind == scheduling.EventCancelled {
					time.Sleep(20 * time.Millisecond)
				}
			})
			must(a.Schedule(task))
		}
		f.until(9.99)
		err := a.Shutdown(context.Background())
		assert.Zero(f, a.ActiveCount(), "Shutdown gave %v; starts %v", err, f.starts())
	})
}
