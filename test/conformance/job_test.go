package conformance

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A job is a task's future on one replica. Its lower-case controls must succeed.
type job struct {
	scheduling.Future
	fleet   *fleet
	replica *replica
}

// as gives the methods I of a future or a scheduler, which must have them.
func as[I any](f *fleet, value any) I {
	f.Helper()
	require.Implements(f, (*I)(nil), value)
	return value.(I)
}

func (j *job) controller() scheduling.Controller { return as[scheduling.Controller](j.fleet, j.Future) }

func (j *job) pause()     { j.fleet.ok(j.controller().Pause(j.fleet.Context())) }
func (j *job) resume()    { j.fleet.ok(j.controller().Resume(j.fleet.Context())) }
func (j *job) runNow()    { j.fleet.ok(j.controller().RunNow(j.fleet.Context())) }
func (j *job) interrupt() { j.fleet.ok(j.controller().Interrupt(j.fleet.Context())) }
func (j *job) reset()     { j.fleet.ok(as[native.Controller](j.fleet, j.Future).Reset(j.fleet.Context())) }

func (j *job) reschedule(t trigger.Trigger) {
	j.fleet.ok(j.controller().Reschedule(j.fleet.Context(), t))
}

func (j *job) update(t task) {
	j.fleet.ok(j.controller().Update(j.fleet.Context(), j.replica.define(t)))
}

func (j *job) history() []scheduling.Record {
	records, err := j.controller().History(j.fleet.Context())
	require.NoError(j.fleet, err)
	return records
}

func (j *job) outcomes() []scheduling.Outcome {
	return each(j.history(), func(r scheduling.Record) scheduling.Outcome { return r.Outcome })
}

func (j *job) Status() scheduling.Status { return j.replica.fresh(j.Future.Status) }

// fresh reads a status again if it is stale though the link is whole, as it is after a stall.
func (r *replica) fresh(read func() scheduling.Status) (status scheduling.Status) {
	if r.fleet.Virtual {
		return read()
	}
	r.fleet.eventually(func(a *assert.Assertions) {
		status = read()
		a.True(status.StaleSince.IsZero() || r.IsCut(), "the status is stale")
	})
	return status
}

// await gives the first status that passes the check. On a shared scheduler a status
// may be a second old, so a case waits for what it expects of one.
func (j *job) await(check func(*assert.Assertions, scheduling.Status)) (status scheduling.Status) {
	j.fleet.Helper()
	j.fleet.eventually(func(a *assert.Assertions) {
		status = j.Status()
		check(a, status)
	})
	return status
}

func (j *job) awaitState(state scheduling.State) scheduling.Status {
	j.fleet.Helper()
	return j.await(func(a *assert.Assertions, s scheduling.Status) { a.Equal(state, s.State) })
}

// awaitEnded waits until that many attempts have ended.
func (j *job) awaitEnded(attempts int64) scheduling.Status {
	j.fleet.Helper()
	return j.await(func(a *assert.Assertions, s scheduling.Status) { a.GreaterOrEqual(s.Runs, attempts) })
}

// awaitNext waits until the task has nothing to do before next.
func (j *job) awaitNext(next time.Time) scheduling.Status {
	j.fleet.Helper()
	return j.await(func(a *assert.Assertions, s scheduling.Status) {
		a.Equal(scheduling.StateScheduled, s.State)
		a.WithinDuration(next, s.Next, time.Microsecond)
	})
}

func (j *job) isDone() bool {
	select {
	case <-j.Done():
		return true
	default:
		return false
	}
}

func (j *job) awaitDone() {
	j.fleet.Helper()
	j.fleet.eventually(func(a *assert.Assertions) { a.True(j.isDone(), "the task has not ended") })
}

func (j *job) awaitFinished() scheduling.Status {
	j.fleet.Helper()
	j.awaitDone()
	return j.awaitState(scheduling.StateFinished)
}

// skipTo lets a long stretch of virtual time pass. On a shared scheduler the replica is
// down meanwhile, to spare its polls, and the job that is returned is its successor's.
func (j *job) skipTo(d time.Duration, t task) *job {
	f := j.fleet
	if !f.Shared {
		f.until(d)
		return j
	}
	j.replica.exit()
	f.until(d)
	return f.start().schedule(t)
}
