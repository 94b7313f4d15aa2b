package compat

import (
	"context"
	"database/sql"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/compat/released"
	"github.com/springtime/springtime/trigger"
)

const mixedTask = "close"

// A mixedFleet is replicas of the last release and of today's code, which share one task.
type mixedFleet struct {
	t                   *testing.T
	program, file, cron string

	mu   sync.Mutex
	runs []mixedRun
}

type mixedRun struct {
	scheduling.Run
	Began    time.Time
	released bool
}

func TestBatchesBesideTheRelease(t *testing.T) {
	t.Parallel()
	tree, err := released.Extract(t.Context(), t.TempDir())
	require.NoError(t, err)
	program, err := tree.Build(t.Context(), "compat/oldreplica")
	require.NoError(t, err)
	for name, test := range map[string]func(*mixedFleet){
		"a sharded occurrence is not run again": (*mixedFleet).rollBackAmidShards,
		"a backfill is left alone":              (*mixedFleet).backfill,
		"a backfill outlasts a rollback":        (*mixedFleet).rollBackAmidBackfill,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(&mixedFleet{t: t, program: program, file: filepath.Join(t.TempDir(), "tasks.db"), cron: "* * * * * *"})
		})
	}
}

func (f *mixedFleet) rollBackAmidShards() {
	stopOld := f.startReleased()
	f.await("a released run", func(r mixedRun) bool { return r.released })

	// One occurrence is run in shards, and the next is left with a shard done, one cut off and one not begun.
	var sharded sync.Map
	var first time.Time
	_, stopNew := f.startToday(3, func(ctx context.Context, run scheduling.Run) error {
		if sharded.Store(run.Scheduled.Unix(), true); first.IsZero() {
			first = run.Scheduled
		}
		if run.Scheduled.After(first) && run.Shard == 1 {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	cut := f.await("a shard of a second occurrence", func(r mixedRun) bool { return r.Shard == 1 && r.Scheduled.After(f.runsOf(false)[0].Scheduled) })
	stopOld()
	f.startReleased()
	stopNew()
	f.await("the release to carry on", func(r mixedRun) bool { return r.released && r.Scheduled.After(cut.Scheduled) })

	// A second deploy finishes that occurrence.
	f.startToday(3, func(context.Context, scheduling.Run) error { return nil })
	f.await("the last shard", func(r mixedRun) bool { return r.Shard == 2 && r.Scheduled.Equal(cut.Scheduled) })
	f.await("a later occurrence in shards", func(r mixedRun) bool { return r.Shard == 2 && r.Scheduled.After(cut.Scheduled) })
	for _, r := range f.runsOf(true) {
		_, twice := sharded.Load(r.Scheduled.Unix())
		assert.False(f.t, twice, "the release ran %v again", r.Scheduled)
	}
	// The release sees a changed schedule, and so passes over what fell due while that occurrence was open.
	f.checkLiveRuns(cut.Scheduled)
}

func (f *mixedFleet) backfill() {
	f.cron = "*/2 * * * * *"
	f.startReleased()
	var held sync.Map // when each backfill run began and ended
	r, _ := f.startToday(0, func(_ context.Context, run scheduling.Run) error {
		if began := time.Now(); run.Backfill {
			time.Sleep(1300 * time.Millisecond) // The release polls each second.
			held.Store(began, time.Now())
		}
		return nil
	})
	f.askForBackfill(r, 8*time.Second)
	f.awaitBackfill(r, 4)
	for began, ended := range held.Range {
		for _, r := range f.runsOf(true) {
			assert.False(f.t, r.Began.After(began.(time.Time)) && r.Began.Before(ended.(time.Time)), "the release ran %v during a backfill's run", r.Scheduled)
		}
	}
	assert.Len(f.t, slices.DeleteFunc(f.runsOf(false), func(r mixedRun) bool { return !r.Backfill }), 4)
	f.checkLiveRuns()
}

// rollBackAmidBackfill leaves the release alone with a row that is due for a backfill, long before its live occurrence.
func (f *mixedFleet) rollBackAmidBackfill() {
	f.cron = time.Now().UTC().Add(-time.Minute).Format("0 4 15 * * *")
	r, stop := f.startToday(0, func(ctx context.Context, _ scheduling.Run) error { <-ctx.Done(); return ctx.Err() })
	f.askForBackfill(r, 3*24*time.Hour)
	f.await("a run of the backfill", func(r mixedRun) bool { return r.Backfill })
	stop()
	f.startReleased()
	time.Sleep(2 * time.Second) // for two of its polls
	r, _ = f.startToday(0, func(context.Context, scheduling.Run) error { return nil })
	f.awaitBackfill(r, 3)
	assert.Empty(f.t, f.runsOf(true))
}

func (f *mixedFleet) askForBackfill(r *registrar.ScheduledTaskRegistrar, length time.Duration) {
	to := time.Now().Add(-time.Hour)
	require.NoError(f.t, r.Backfill(f.t.Context(), mixedTask, to.Add(-length), to))
}

func (f *mixedFleet) awaitBackfill(r *registrar.ScheduledTaskRegistrar, total int) {
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		task, _ := r.Find(mixedTask)
		progress := task.Status.Backfill
		assert.Equal(c, []int{total, total, 0}, []int{progress.Total, progress.Done, progress.Failed})
	}, waitLimit, pollInterval)
}

// checkLiveRuns demands that no occurrence was early or passed over, and that the release made up no run.
// A gap may follow only the given occurrences.
func (f *mixedFleet) checkLiveRuns(gapsAfter ...time.Time) {
	var times []time.Time
	for _, r := range slices.Concat(f.runsOf(true), f.runsOf(false)) {
		assert.False(f.t, r.Manual || r.Began.Before(r.Scheduled), "%+v", r)
		if !r.Backfill {
			times = append(times, r.Scheduled)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	times = slices.CompactFunc(times, time.Time.Equal)
	for i := 1; i < len(times); i++ {
		next, _ := Must(trigger.Cron(f.cron)).Next(trigger.Context{Now: times[i-1]})
		assert.True(f.t, next.Equal(times[i]) || slices.ContainsFunc(gapsAfter, times[i-1].Equal), "%v never ran", next)
	}
}

// startReleased returns once the process has declared the task.
func (f *mixedFleet) startReleased() (stop func()) {
	cmd := exec.Command(f.program, f.file, mixedTask, f.cron)
	cmd.Stderr = f.t.Output()
	input, output := Must(cmd.StdinPipe()), json.NewDecoder(Must(cmd.StdoutPipe()))
	require.NoError(f.t, cmd.Start())
	declared, declare := context.WithCancel(f.t.Context())
	var reading sync.WaitGroup
	reading.Go(func() {
		defer declare()
		for r := (mixedRun{}); output.Decode(&r) == nil; r = (mixedRun{}) {
			if r.released = true; r.Began.IsZero() {
				declare()
			} else {
				f.note(r)
			}
		}
	})
	stop = sync.OnceFunc(func() {
		input.Close()
		reading.Wait()
		assert.NoError(f.t, cmd.Wait())
	})
	f.t.Cleanup(stop)
	<-declared.Done()
	return stop
}

// startToday gives a replica with one worker, whose shutdown cancels its run at once.
func (f *mixedFleet) startToday(shards int, work func(context.Context, scheduling.Run) error) (_ *registrar.ScheduledTaskRegistrar, stop func()) {
	ctx, db, r := context.Background(), Must(sql.Open("sqlite", f.file)), registrar.New()
	s := Must(cluster.NewScheduler(Must(sqlstore.SQLite(ctx, db)), cluster.WithPoolSize(1), cluster.WithGracePeriod(0)))
	Check(r.SetScheduler(s))
	Check(r.Add(registrar.CronTask{
		Name: mixedTask, Expression: f.cron, Options: []trigger.Option{trigger.In(time.UTC), trigger.OnMisfire(trigger.MisfireAll)},
		Policy: scheduling.Policy{Shards: shards},
		Run: func(ctx context.Context) error {
			run, _ := scheduling.RunFrom(ctx)
			f.note(mixedRun{Run: run, Began: time.Now()})
			return work(ctx, run)
		},
	}))
	Check(r.Start(ctx))
	stop = sync.OnceFunc(func() {
		// The errors name the runs that were cancelled.
		_, _, _ = r.Destroy(ctx), s.Shutdown(ctx), db.Close()
	})
	f.t.Cleanup(stop)
	return r, stop
}

func (f *mixedFleet) note(r mixedRun) {
	f.t.Logf("released %t: %s, shard %d of %d, backfill %t", r.released, r.Scheduled.Format(time.TimeOnly), r.Shard, r.Shards, r.Backfill)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.runs = append(f.runs, r)
}

func (f *mixedFleet) runsOf(released bool) []mixedRun {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.runs), func(r mixedRun) bool { return r.released != released })
}

func (f *mixedFleet) await(what string, matches func(mixedRun) bool) (found mixedRun) {
	require.Eventually(f.t, func() bool {
		runs := slices.Concat(f.runsOf(true), f.runsOf(false))
		i := slices.IndexFunc(runs, matches)
		if i >= 0 {
			found = runs[i]
		}
		return i >= 0
	}, waitLimit, pollInterval, what)
	return found
}
