package springriver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/riverqueue/river/rivertype"
)

const (
	reconcileInterval = time.Second
	// minTransactionTime keeps a short lease from failing the calls of a busy database.
	minTransactionTime = 10 * time.Second
	// maxRemedies is more than the longest sequence of remedies that a row can need.
	maxRemedies = 8
)

// remedy gives the next thing that this process should do to the row, or nil.
func (f *future) remedy(r *row) func(*step) error {
	switch {
	case r.Current != f.definition:
		// Only a start displaces a definition that is in use, so two cannot take turns.
		if r.now.Sub(r.seenAt) > f.s.lease && !f.withdrawn() && (r.Planned == "" || !r.finished()) {
			return (*step).adopt
		}
	case r.claim != "":
		if r.now.After(r.leaseUntil) {
			return (*step).bury
		}
	case r.Planned != r.Current.Schedule && !r.owed():
		return (*step).replan
	case r.cursor().Asking():
		if r.due() {
			return (*step).ask
		}
	case !r.cursor().Ended():
		return f.jobRemedy(r)
	}
	return nil
}

// jobRemedy sees that a job is on its way to run the pending occurrence.
func (f *future) jobRemedy(r *row) func(*step) error {
	switch r.job.state {
	case "", rivertype.JobStateCompleted, rivertype.JobStateDiscarded:
		return (*step).issue
	case rivertype.JobStateCancelled:
		// Until then, a retry in River can take the cancellation back.
		if r.due() {
			return (*step).skip
		}
	case rivertype.JobStateRunning:
		// Its process died between River's fetch and the claim, or just after an attempt.
		if r.now.Sub(r.job.attemptedAt) > f.s.lease && r.now.After(r.leaseUntil) {
			return (*step).issue
		}
	default:
		if r.job.queue != r.Current.Queue {
			return (*step).issue
		}
		// River has no leader to make it available, or a process without the task put it off.
		if r.due() && (r.job.state != rivertype.JobStateAvailable || r.job.scheduledAt.Sub(r.now) > shortSnooze) {
			return (*step).hasten
		}
	}
	return nil
}

func (st *step) mend() error {
	for range maxRemedies {
		remedy := st.f.remedy(st.row)
		if remedy == nil {
			break
		}
		if err := remedy(st); err != nil {
			return err
		}
	}
	return nil
}

// reconcile watches the rows of this process's tasks until ctx ends.
func (s *Scheduler) reconcile(ctx context.Context) {
	ticker := time.NewTicker(min(reconcileInterval, s.lease/4))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.review(ctx)
		}
	}
}

// review reads all the rows at once, and locks only those that need a remedy.
func (s *Scheduler) review(ctx context.Context) {
	futures := s.live()
	if len(futures) == 0 {
		return
	}
	rows, readErr := s.survey(ctx, futures)
	for name, f := range futures {
		err := readErr
		if err == nil {
			err = f.review(ctx, rows[name])
		}
		if ctx.Err() != nil {
			return
		}
		f.complain(err)
	}
}

func (s *Scheduler) survey(ctx context.Context, futures map[string]*future) (map[string]*row, error) {
	ctx, cancel := context.WithTimeout(ctx, minTransactionTime)
	defer cancel()
	rows, err := s.store.read(ctx, s.store.pool, slices.Collect(maps.Keys(futures)))
	if err != nil {
		return nil, fmt.Errorf("reading its schedule: %w", err)
	}
	var stale []string
	for name, r := range rows {
		if r.Current == futures[name].definition && r.now.Sub(r.seenAt) > s.lease/4 {
			stale = append(stale, name)
		}
	}
	return rows, s.store.vouch(ctx, stale)
}

func (f *future) review(ctx context.Context, r *row) error {
	if r == nil {
		return f.change(ctx, nil)
	}
	if err := r.check(); err != nil {
		return err
	}
	if f.remedy(r) != nil {
		return f.change(ctx, nil)
	}
	f.observe(r)
	return f.checkFetched(r)
}

// checkFetched notices a queue that nobody works, which River does not. It counts
// from this process's first sight of the job, since downtime makes every job old.
func (f *future) checkFetched(r *row) error {
	if r.job.state != rivertype.JobStateAvailable || !r.due() {
		return nil
	}
	if f.waiting != r.job {
		f.waiting, f.waitingSince = r.job, r.now
	}
	if patience := 4 * f.s.lease; r.now.Sub(f.waitingSince) > patience {
		return fmt.Errorf("job %d has waited over %v in queue %q; see that a started River client works that queue and has a worker free",
			r.jobID, patience, r.job.queue)
	}
	return nil
}
