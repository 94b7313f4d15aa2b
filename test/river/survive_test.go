package river_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestLostJobIsRestored(t *testing.T) {
	for name, damage := range map[string]string{
		"deleted":      `DELETE FROM %s.river_job`,
		"discarded":    `UPDATE %s.river_job SET state = 'discarded', finalized_at = now() WHERE finalized_at IS NULL`,
		"only fetched": `UPDATE %s.river_job SET state = 'running', attempted_at = now() WHERE finalized_at IS NULL`,
		"put off":      `UPDATE %s.river_job SET scheduled_at = now() + '1 hour' WHERE finalized_at IS NULL`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			n := f.node(springriver.WithLease(2 * time.Second))
			n.schedule(scheduling.Task{Trigger: every(200 * time.Millisecond)})
			f.awaitRuns(2)
			require.NoError(t, n.client.Stop(t.Context()))
			f.exec(damage, f.schema)
			before := len(f.ran())
			n.start()
			requireGrid(t, f.awaitRuns(before+2), 200*time.Millisecond)
		})
	}
}

func TestCancelledJobSkipsItsOccurrence(t *testing.T) {
	f := newFleet(t)
	n := f.idleNode(&river.Config{})
	first := n.schedule(scheduling.Task{Trigger: every(time.Second)}).Status().Next
	must(f.admin.JobCancel(t.Context(), f.jobs()[0].ID))
	n.start()
	assert.Equal(t, first.Add(time.Second), f.awaitRuns(1)[0].Scheduled)
	dropped := f.awaitEvent(scheduling.EventDropped)
	assert.Equal(t, springriver.DropCancelled, dropped.Reason)
	assert.Equal(t, first, dropped.Scheduled)
}

func TestAWaitingJobThatIsCancelledAndRetriedRuns(t *testing.T) {
	f := newFleet(t)
	future := f.node().schedule(scheduling.Task{Trigger: must(trigger.After(8 * time.Second))}) // River puts off only what is 5s away
	id := f.jobs()[0].ID
	must(f.admin.JobCancel(t.Context(), id))
	must(f.admin.JobRetry(t.Context(), id))
	status := f.awaitDone(future)
	assert.Equal(t, [2]int64{1, 0}, [2]int64{status.Runs, status.Dropped})
}

type otherArgs struct{}

func (otherArgs) Kind() string { return "other" }

// startStranger starts a client that works the default queue, and has no springtime worker.
func (f *fleet) startStranger() {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[otherArgs]) error { return nil }))
	client := must(river.NewClient(riverpgxv5.New(f.connect()), &river.Config{
		Workers: workers, Schema: f.schema, Logger: quiet, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}},
	}))
	require.NoError(f.t, client.Start(context.Background()))
	f.t.Cleanup(func() { _ = client.Stop(context.Background()) })
}

func TestAClientWithoutTheWorker(t *testing.T) {
	t.Parallel()
	task := scheduling.Task{Trigger: every(200 * time.Millisecond)}
	t.Run("is reported if it works the same queue", func(t *testing.T) {
		f := newFleet(t)
		f.startStranger()
		n := f.idleNode(&river.Config{})
		first := n.schedule(task).Status().Next
		assert.ErrorContains(t, f.awaitEvent(scheduling.EventError).Err, "no springtime worker")
		n.start()
		assert.Equal(t, first, f.awaitRuns(1)[0].Scheduled)
	})
	t.Run("does no harm on another queue", func(t *testing.T) {
		f := newFleet(t)
		f.startStranger()
		n := f.idleNode(&river.Config{Queues: map[string]river.QueueConfig{"scheduled": {MaxWorkers: 1}}}, springriver.WithQueue("scheduled"))
		n.start()
		n.schedule(task)
		requireGrid(t, f.awaitRuns(8), 200*time.Millisecond)
		assert.Empty(t, f.eventsOf(scheduling.EventError))
	})
}

func TestCancellingARunningJobInterruptsIt(t *testing.T) {
	f := newFleet(t)
	future := f.node().schedule(scheduling.Task{Trigger: once(), Run: untilInterrupted, Policy: scheduling.Policy{Retries: 3}})
	f.awaitRuns(1)
	must(f.admin.JobCancel(t.Context(), f.jobs()[0].ID))
	assert.Equal(t, scheduling.OutcomeInterrupted, f.awaitDone(future).Last.Outcome)
	assert.Len(t, f.ran(), 1)
}

func TestRetryInRiverNeitherRepeatsNorHurries(t *testing.T) {
	f := newFleet(t)
	f.node().schedule(scheduling.Task{Trigger: every(time.Hour)})
	must(f.admin.JobRetry(t.Context(), f.awaitJob(0, rivertype.JobStateCompleted).ID))
	must(f.admin.JobRetry(t.Context(), f.jobs()[1].ID))
	f.awaitJob(0, rivertype.JobStateCancelled)
	assert.WithinDuration(t, time.Now().Add(time.Hour), f.awaitJob(1, rivertype.JobStateScheduled).ScheduledAt, time.Minute)
	assert.Len(t, f.ran(), 1)
}

func TestNothingRunsAgainOnceJobsAreCleaned(t *testing.T) {
	f := newFleet(t)
	n := f.node()
	n.schedule(scheduling.Task{Name: "once", Trigger: once()})
	n.schedule(scheduling.Task{Name: "weekly", Trigger: every(7 * 24 * time.Hour)})
	f.awaitRuns(2)
	n.stop()
	f.exec(`DELETE FROM %s.river_job`, f.schema)

	n = f.node()
	assert.Equal(t, scheduling.StateFinished, n.schedule(scheduling.Task{Name: "once", Trigger: once()}).Status().State)
	next := n.schedule(scheduling.Task{Name: "weekly", Trigger: every(7 * 24 * time.Hour)}).Status().Next
	assert.WithinDuration(t, time.Now().Add(7*24*time.Hour), next, time.Minute)
	assert.Len(t, f.jobs(), 1)
}

func TestOnlyProcessesWithTheNewDefinitionRunATask(t *testing.T) {
	const slow, fast = 300 * time.Millisecond, 170 * time.Millisecond
	f := newFleet(t)
	f.node().schedule(scheduling.Task{Trigger: every(slow)})
	f.awaitRuns(2)
	updated := f.node()
	updated.schedule(scheduling.Task{Trigger: every(fast)})
	f.awaitEvent(scheduling.EventRescheduled)
	changed := time.Now()

	// An old version that restarts does not take the schedule back.
	f.node().schedule(scheduling.Task{Trigger: every(slow)})
	var runs []run
	f.await("three runs of the new schedule", func() bool {
		runs = slices.DeleteFunc(f.ran(), func(r run) bool { return r.Scheduled.Before(changed) })
		return len(runs) >= 3
	})
	requireGrid(t, runs, fast)
	for _, r := range runs {
		assert.Same(t, updated, r.node)
	}
	assert.Len(t, f.eventsOf(scheduling.EventRescheduled), 1)
}

// afterCommand is given a command's tag before its answer reaches the caller.
type afterCommand func(tag string)

func (afterCommand) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (call afterCommand) TraceQueryEnd(_ context.Context, _ *pgx.Conn, data pgx.TraceQueryEndData) {
	call(data.CommandTag.String())
}

func TestAFreezeInATransactionDoesNotFailTheStart(t *testing.T) {
	const lease = time.Second
	f, freeze := newFleet(t), sync.OnceFunc(func() { time.Sleep(2 * lease) })
	f.tracer = afterCommand(func(tag string) {
		if strings.HasPrefix(tag, "INSERT") {
			freeze()
		}
	})
	f.idleNode(&river.Config{}, springriver.WithLease(lease)).schedule(scheduling.Task{Trigger: once()})
	assert.Len(t, f.jobs(), 1)
}

func TestAClaimWhoseAnswerOutlastsItsLeaseRunsNothing(t *testing.T) {
	f, lease := newFleet(t), springriver.WithLease(time.Second)
	claimed := func() (yes bool) {
		_ = f.pool.QueryRow(t.Context(), "SELECT claim <> '' FROM "+f.schema+".springtime_river_task").Scan(&yes) // no row, no claim
		return yes
	}
	hang, mend := context.WithCancel(t.Context())
	defer mend()
	f.tracer = afterCommand(func(tag string) {
		if tag == "COMMIT" && claimed() {
			<-hang.Done()
		}
	})
	slow := f.idleNode(&river.Config{}, lease)
	slow.schedule(scheduling.Task{Trigger: once()})
	slow.start()
	f.await("the claim", claimed)

	f.tracer = nil
	other := f.node(lease)
	f.awaitDone(other.schedule(scheduling.Task{Trigger: once()}))
	mend()
	slow.stop()
	require.Len(t, f.ran(), 1)
	assert.Same(t, other, f.ran()[0].node)
}

const victimURL, victimSchema = "SPRINGRIVER_VICTIM_URL", "SPRINGRIVER_VICTIM_SCHEMA"

// victim is a process that prints how its one run begins and ends. It freezes in between, by
// itself, so that its lease cannot lapse while it waits for a signal.
func victim(url string) {
	ctx, workers := context.Background(), river.NewWorkers()
	pool := must(pgxpool.New(ctx, url))
	s := must(springriver.NewScheduler(workers, springriver.WithLease(2*time.Second)))
	client := must(river.NewClient(riverpgxv5.New(pool), &river.Config{
		Workers: workers, Schema: os.Getenv(victimSchema), Logger: quiet,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}},
	}))
	must(0, s.Connect(ctx, client, pool))
	must(s.Schedule(scheduling.Task{Name: "task", Trigger: once(), Hooks: &scheduling.Hooks{Logger: quiet}, Run: func(ctx context.Context) error {
		r, _ := scheduling.RunFrom(ctx)
		fmt.Println(r.Scheduled.Format(time.RFC3339Nano))
		must(0, syscall.Kill(os.Getpid(), syscall.SIGSTOP))
		<-ctx.Done()
		fmt.Println("interrupted")
		return ctx.Err()
	}}))
	must(0, client.Start(ctx))
	time.Sleep(2 * patience)
	os.Exit(1)
}

// startVictim returns once the victim's run has begun.
func startVictim(t *testing.T, f *fleet) (process *os.Process, scheduled time.Time, nextLine func() string) {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), victimURL+"="+f.url, victimSchema+"="+f.schema)
	cmd.Stderr = os.Stderr
	output := bufio.NewReader(must(cmd.StdoutPipe()))
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	nextLine = func() string {
		line, err := output.ReadString('\n')
		require.NoError(t, err)
		return strings.TrimSpace(line)
	}
	return cmd.Process, must(time.Parse(time.RFC3339Nano, nextLine())), nextLine
}

func TestARunThatAlwaysKillsItsProcessIsGivenUp(t *testing.T) {
	f := newFleet(t)
	for range 4 {
		process, _, _ := startVictim(t, f)
		require.NoError(t, process.Kill())
	}
	status := f.awaitDone(f.node(springriver.WithLease(2 * time.Second)).schedule(scheduling.Task{Trigger: once()}))
	assert.Equal(t, 4, status.Last.Attempt)
	assert.Equal(t, scheduling.OutcomeCrashed, status.Last.Outcome)
	assert.Empty(t, f.ran())
}

func TestFrozenRunIsRepeatedAndInterrupted(t *testing.T) {
	f := newFleet(t)
	process, scheduled, nextLine := startVictim(t, f)
	// The wait for the lease is not lateness.
	status := f.awaitDone(f.node().schedule(scheduling.Task{Trigger: once(), Policy: scheduling.Policy{MaxLateness: 1900 * time.Millisecond}}))
	assert.Equal(t, scheduling.OutcomeSucceeded, status.Last.Outcome)
	assert.True(t, scheduled.Equal(status.Last.Scheduled))
	assert.EqualValues(t, 1, status.Failures)
	assert.ErrorContains(t, f.awaitEvent(scheduling.EventError).Err, "stopped renewing the lease")

	require.NoError(t, process.Signal(syscall.SIGCONT))
	assert.Equal(t, "interrupted", nextLine())
	f.awaitJob(0, rivertype.JobStateCancelled)
	assert.EqualValues(t, 2, f.node().schedule(scheduling.Task{Trigger: once()}).Status().Runs)
}
