package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/drain"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	// loneReads is how many calls of Status a second each read their own row. More
	// are a listing, which reads all rows at once, and not again for snapshotAge.
	loneReads   = 20
	snapshotAge = time.Second
	statusWait  = 2 * time.Second
)

// snapshots is guarded by the scheduler's lock.
type snapshots struct {
	since time.Time
	reads int
}

// Status is cluster-wide. While the store is away it gives what was last seen.
func (t *task) Status() scheduling.Status {
	s := t.s
	s.freshen(t)
	s.mu.Lock()
	row, d, cancelled := t.row, t.definition, t.cancelled
	s.mu.Unlock()

	status := scheduling.Status{Schedule: trigger.Describe(d.Trigger), State: scheduling.StateNew}
	if st, err := decode(row); err == nil && row.Version != 0 {
		status = st.status(d)
	}
	if cancelled {
		status.State, status.Next = scheduling.StateCancelled, time.Time{}
	}
	return status
}

func (st *state) status(d *definition) scheduling.Status {
	s := scheduling.Status{Schedule: trigger.Describe(d.Trigger), Runs: st.Runs, Failures: st.Failures, Dropped: st.Dropped}
	zone := d.rules(st).zone
	if st.schedule() != d.schedule {
		s.Schedule, _ = st.schedule().describe() // without a zone that is unknown here
	}
	s.LastSuccess = st.LastSuccess.in(zone)
	if i := st.latestAttempt(); i >= 0 {
		s.Last, _ = decodeRecord(st.history[i], d.Name, zone) // History reports damage
	}
	if st.held() {
		s.Active = 1
	}
	if !st.Paused && (!st.held() || st.Claim.Manual != 0) {
		s.Next = st.Cursor.Due.in(zone)
	}
	switch {
	case st.ended():
		s.State = scheduling.StateFinished
	case st.Paused:
		s.State = scheduling.StatePaused
	case st.held():
		s.State = scheduling.StateRunning
	case st.Claim != nil, st.Cursor.Attempt > 1 && st.Cursor.Scheduled != 0:
		s.State = scheduling.StateRetrying
	default:
		s.State = scheduling.StateScheduled
	}
	return s
}

func (s *Scheduler) freshen(t *task) {
	if !t.live() || s.failing() {
		return
	}
	s.mu.Lock()
	if time.Since(s.snapshots.since) >= snapshotAge {
		s.snapshots = snapshots{since: time.Now()}
	}
	s.snapshots.reads++
	tasks, reads := []*task{t}, s.snapshots.reads
	if reads == loneReads+1 {
		tasks = slices.Collect(maps.Values(s.tasks))
	}
	s.mu.Unlock()
	if reads > loneReads+1 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), statusWait)
	defer cancel()
	if drain.Await(ctx, t.enrolled) == nil {
		_ = s.refresh(ctx, tasks) // the link reports a failure
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A store that hangs, or a long listing, must not start the count again at once.
	if ctx.Err() != nil || len(tasks) > 1 {
		s.snapshots = snapshots{since: time.Now(), reads: loneReads + 1}
	}
}

// refresh reads the rows of tasks.
func (s *Scheduler) refresh(ctx context.Context, tasks []*task) error {
	for chunk := range slices.Chunk(tasks, maxBatch) {
		names := make([]string, len(chunk))
		for i, t := range chunk {
			names[i] = t.name
		}
		rows, err := s.link.load(ctx, names)
		if err != nil {
			return err
		}
		for i, t := range chunk {
			if st, err := decode(rows[i]); err == nil && rows[i].Version != 0 && drain.Closed(t.enrolled) {
				t.observe(rows[i], st)
			}
		}
	}
	return nil
}

// watch looks for tasks that have ended on another replica, among those that may have.
func (s *Scheduler) watch(ctx context.Context) {
	s.mu.Lock()
	now := s.link.now()
	tasks := slices.DeleteFunc(slices.Collect(maps.Keys(s.watched)), func(t *task) bool {
		return t.row.Due.After(now.Add(s.lease))
	})
	s.mu.Unlock()
	_ = s.refresh(ctx, tasks) // the link reports a failure
}

// History is cluster-wide, and has the latest ten records. Of an error it keeps the
// first 500 characters of the text.
func (t *task) History(ctx context.Context) ([]scheduling.Record, error) {
	row, err := t.s.link.loads.call(ctx, t.name)
	if err != nil {
		return nil, taskError(t.name, err)
	}
	st, err := decode(row)
	if err != nil {
		return nil, taskError(t.name, err)
	}
	records, zone := make([]scheduling.Record, len(st.history)), t.defined().rules(st).zone
	for i, line := range st.history {
		if records[i], err = decodeRecord(line, t.name, zone); err != nil {
			return nil, taskError(t.name, err)
		}
	}
	return records, nil
}

func hasRecord(row Row, r scheduling.Record) bool { return strings.Contains(row.Data, encodeRecord(r)) }
