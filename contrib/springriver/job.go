package springriver

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/springtime/springtime/internal/plan"
)

const (
	// soon is twice the interval at which River's leader makes scheduled jobs available.
	soon = 10 * time.Second

	shortSnooze = 200 * time.Millisecond
	longSnooze  = time.Minute

	// abandonedAfter is far longer than River takes to hand a fetched job to its worker.
	abandonedAfter = time.Minute

	// cancelMark is the key that River puts in the metadata of a job that is cancelled. Some
	// versions leave it there at a retry, and then cancel the job again when it is snoozed.
	cancelMark = "cancel_attempted_at"
)

// jobStatus is what River holds of a job. It is zero if there is no such job.
type jobStatus struct {
	state rivertype.JobState
	queue string
	// scheduled is the logical time in its args.
	scheduled                           plan.Time
	createdAt, scheduledAt, attemptedAt time.Time
	cancelMark                          bool
	// unknownKind is set if its latest error is from a client that has no worker for it.
	unknownKind bool
	// spent is set by a step that knows that the job must be replaced.
	spent bool
}

// jobArgs name an occurrence. The rest of what a run needs is in the task's row.
type jobArgs struct {
	Format    int       `json:"format"`
	Task      string    `json:"task"`
	Scheduled time.Time `json:"scheduled"`

	// soon marks, for the insert hook, a job that cannot wait for River's leader.
	soon bool
	// retryAt carries the end of a backoff from Work to NextRetry.
	retryAt time.Time
}

func (jobArgs) Kind() string { return "springtime" }

// Hooks inserts a job that is due soon as available, as River does with its own
// short retries. It is still not fetched before its time.
func (jobArgs) Hooks() []rivertype.Hook {
	return []rivertype.Hook{river.HookInsertBeginFunc(func(_ context.Context, job *rivertype.JobInsertParams) error {
		if args, ok := job.Args.(jobArgs); ok && args.soon {
			job.State = rivertype.JobStateAvailable
		}
		return nil
	})}
}

type worker struct {
	river.WorkerDefaults[jobArgs]
	s *Scheduler
}

// Timeout lifts River's default of a minute. The task's own timeout ends the run;
// River's is set later than that, and keeps its rescuer away for as long.
func (w *worker) Timeout(job *river.Job[jobArgs]) time.Duration {
	f := w.s.find(job.Args.Task)
	switch {
	case abandoned(job, f):
		// From version 0.40 the rescuer passes over a job without a timeout, which would so run for ever.
		return abandonedAfter
	case f == nil || f.def.Load().Timeout <= 0:
		return -1
	}
	timeout := f.def.Load().Timeout
	return max(timeout, timeout+time.Minute) // The sum may overflow.
}

// abandoned reports a job that was fetched a while ago, and that no run is known to need. Only the
// rescuer asks about those. The future is nil if this process lacks the task.
func abandoned(job *river.Job[jobArgs], f *future) bool {
	now, needed := time.Now(), false
	if f != nil {
		if st, _ := f.latest(); st != nil {
			now, needed = st.row.now, st.row.jobID == job.ID
		}
	}
	return !needed && job.AttemptedAt != nil && now.Sub(*job.AttemptedAt) > abandonedAfter
}

// NextRetry stays in the future, or River would use its own backoff instead.
func (w *worker) NextRetry(job *river.Job[jobArgs]) time.Time {
	if earliest := time.Now().Add(50 * time.Millisecond); job.Args.retryAt.Before(earliest) {
		return earliest
	}
	return job.Args.retryAt
}

func (w *worker) Work(ctx context.Context, job *river.Job[jobArgs]) error {
	f := w.s.find(job.Args.Task)
	if f == nil || job.Args.Format > format {
		return passOn(job)
	}
	return f.work(ctx, job)
}

// passOn leaves a job to other processes, without using up an attempt. The wait is
// random, so that this one's poll is not always the next, and grows for a job that
// nobody wants.
func passOn(job *river.Job[jobArgs]) error {
	wait := rand.N(shortSnooze)
	if overdue := time.Since(job.Args.Scheduled); overdue > longSnooze && time.Since(job.CreatedAt) > longSnooze {
		wait += min(overdue/60, longSnooze)
	}
	return river.JobSnooze(wait)
}
