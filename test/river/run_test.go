package river_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestReplicasStartingTogetherShareOneGrid(t *testing.T) {
	f := newFleet(t)
	var starting sync.WaitGroup
	for range 3 {
		starting.Go(func() { f.node().schedule(scheduling.Task{Trigger: every(150 * time.Millisecond)}) })
	}
	starting.Wait()
	f.await("a run on each node", func() bool {
		nodes := map[*node]bool{}
		for _, r := range f.ran() {
			nodes[r.node] = true
		}
		return len(nodes) == 3
	})
	runs := f.awaitRuns(10)
	requireGrid(t, runs, 150*time.Millisecond)
	for i, job := range f.jobs()[:len(runs)] {
		assert.Equal(t, "springtime", job.Kind)
		assert.JSONEq(t, fmt.Sprintf(`{"format":1,"task":"task","scheduled":%q}`, runs[i].Scheduled.UTC().Format(time.RFC3339Nano)), string(job.EncodedArgs))
	}
}

func TestRetriesAreRiversAttempts(t *testing.T) {
	f := newFleet(t)
	future := f.node().schedule(scheduling.Task{
		Trigger: must(trigger.FixedRate(time.Hour)),
		Policy:  scheduling.Policy{Retries: 2, Backoff: 200 * time.Millisecond},
		Run:     func(context.Context) error { return fmt.Errorf("bad \x00 byte: %w", river.JobSnooze(time.Hour)) },
	})
	job, runs := f.awaitJob(0, rivertype.JobStateDiscarded), f.ran()
	require.Len(t, runs, 3)
	require.Len(t, job.Errors, 3)
	assert.Contains(t, job.Errors[2].Error, "bad \uFFFD byte")
	for i, r := range runs {
		assert.Equal(t, i+1, r.Attempt)
		assert.Equal(t, runs[0].Scheduled, r.Scheduled)
	}
	assert.GreaterOrEqual(t, runs[2].start.Sub(runs[1].start), 400*time.Millisecond)
	assert.Len(t, f.eventsOf(scheduling.EventRetrying), 2)

	next, status := f.awaitJob(1, rivertype.JobStateScheduled), future.Status()
	assert.WithinDuration(t, runs[0].Scheduled.Add(time.Hour), next.ScheduledAt, 0)
	assert.WithinDuration(t, next.ScheduledAt, status.Next, 0)
	assert.Equal(t, scheduling.StateScheduled, status.State)
	assert.EqualValues(t, 3, status.Failures)
}

func TestFailuresWithoutARetry(t *testing.T) {
	for name, c := range map[string]struct {
		policy  scheduling.Policy
		run     func(context.Context) error
		outcome scheduling.Outcome
		state   rivertype.JobState
	}{
		"panic":   {run: func(context.Context) error { panic("boom") }, outcome: scheduling.OutcomePanicked, state: rivertype.JobStateDiscarded},
		"timeout": {scheduling.Policy{Timeout: 50 * time.Millisecond}, untilInterrupted, scheduling.OutcomeTimedOut, rivertype.JobStateDiscarded},
		"permanent": {
			scheduling.Policy{Retries: 5}, func(context.Context) error { return scheduling.Permanent(errors.New("no")) },
			scheduling.OutcomeFailed, rivertype.JobStateCancelled,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			n := f.node()
			status := f.awaitDone(n.schedule(scheduling.Task{Trigger: once(), Policy: c.policy, Run: c.run}))
			assert.Equal(t, c.outcome, status.Last.Outcome)
			assert.Equal(t, n.client.ID(), status.Last.Replica)
			assert.Equal(t, 1, f.awaitJob(0, c.state).Attempt)
		})
	}
}

func TestLongRunOutlastsRiversTimeoutAndTheLease(t *testing.T) {
	const lease = 8 * time.Second // It outlasts a stall of half that.
	f := newFleet(t)
	n := f.idleNode(&river.Config{JobTimeout: 50 * time.Millisecond}, springriver.WithLease(lease))
	n.start()
	future := n.schedule(scheduling.Task{Trigger: once(), Policy: scheduling.Policy{Retries: 1}, Run: func(ctx context.Context) error {
		time.Sleep(lease + time.Second)
		return ctx.Err()
	}})
	f.awaitRuns(1)
	assert.Equal(t, scheduling.StateRunning, future.Status().State)
	// As River's rescuer does after an hour.
	f.exec(`UPDATE %s.river_job SET state = 'available'`, f.schema)
	assert.Equal(t, scheduling.OutcomeSucceeded, f.awaitDone(future).Last.Outcome)
	assert.Len(t, f.ran(), 1)
}

func TestAJobThatIsFetchedTooLateIsCancelled(t *testing.T) {
	f := newFleet(t)
	n := f.idleNode(&river.Config{})
	future := n.schedule(scheduling.Task{Trigger: once(), Policy: scheduling.Policy{MaxLateness: time.Millisecond}})
	time.Sleep(2 * time.Millisecond)
	n.start()
	assert.EqualValues(t, 1, f.awaitDone(future).Dropped)
	assert.Empty(t, f.ran())
	assert.Equal(t, scheduling.DropLate, f.awaitEvent(scheduling.EventDropped).Reason)
	assert.Contains(t, f.awaitJob(0, rivertype.JobStateCancelled).Errors[0].Error, "dropped")
}

func TestQueues(t *testing.T) {
	f := newFleet(t)
	n := f.idleNode(&river.Config{Queues: map[string]river.QueueConfig{"timed": {MaxWorkers: 1}}},
		springriver.WithQueue("timed"), springriver.WithTaskQueue("heavy", "unworked"), springriver.WithLease(time.Second))
	n.start()
	n.schedule(scheduling.Task{Name: "heavy", Trigger: once()})
	f.awaitDone(n.schedule(scheduling.Task{Name: "light", Trigger: once()}))
	f.await("a complaint", func() bool {
		return slices.ContainsFunc(f.eventsOf(scheduling.EventError), func(e scheduling.Event) bool {
			return e.Task == "heavy" && strings.Contains(e.Err.Error(), `in queue "unworked"`)
		})
	})

	n.stop()
	f.awaitDone(f.node().schedule(scheduling.Task{Name: "heavy", Trigger: once()}))
	var queues []string
	for _, job := range f.jobs() {
		queues = append(queues, job.Queue)
	}
	assert.Equal(t, []string{"unworked", "timed", "default"}, slices.Compact(queues), "a job is replaced if a stall costs its lease")
	assert.Len(t, f.ran(), 2)
}

func TestJobIsAnnouncedWhenDue(t *testing.T) {
	f := newFleet(t)
	n := f.idleNode(&river.Config{FetchPollInterval: time.Hour})
	n.start()
	n.schedule(scheduling.Task{Trigger: every(300 * time.Millisecond)})
	requireGrid(t, f.awaitRuns(4), 300*time.Millisecond)
}

func TestCancelWithdrawsOneProcess(t *testing.T) {
	f := newFleet(t)
	task := scheduling.Task{Trigger: every(200 * time.Millisecond)}
	first := f.node().schedule(task)
	f.awaitRuns(1)
	assert.True(t, first.Cancel())
	assert.False(t, first.Cancel())
	assert.Equal(t, scheduling.StateCancelled, f.awaitDone(first).State)
	before := len(f.ran())
	f.await("the job to be passed on", func() bool { return len(f.jobs()[before].AttemptedBy) > 1 })
	assert.Empty(t, f.jobs()[before].Errors)

	second := f.node()
	second.schedule(task)
	runs := f.awaitRuns(before + 2)
	requireGrid(t, runs, 200*time.Millisecond)
	for _, r := range runs[before:] {
		assert.Same(t, second, r.node)
	}
}
