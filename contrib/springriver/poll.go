package springriver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/springtime/springtime/internal/engine/lease"
)

// poll watches the rows of this process's tasks until ctx ends. It reads them all at once,
// and locks only those that need a repair.
func (s *Scheduler) poll(ctx context.Context) {
	ticker := time.NewTicker(s.watch.Timing.PollEvery())
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		futures, asked := s.all(), time.Now()
		if len(futures) == 0 {
			continue
		}
		rows, readErr := s.read(ctx, slices.Collect(maps.Keys(futures)))
		for name, f := range futures {
			err := readErr
			if err == nil {
				err = f.review(ctx, rows[name], asked)
			}
			if ctx.Err() != nil {
				return
			}
			if outage := s.outage.Load(); err == nil && outage != nil {
				err = *outage
			}
			f.complain(err)
		}
	}
}

// read gives rows without locking them, and notices a jump of the database's clock.
func (s *Scheduler) read(ctx context.Context, names []string) (map[string]*row, error) {
	ctx, cancel := context.WithTimeout(ctx, minTransactionTime)
	defer cancel()
	asked := time.Now()
	rows, err := s.store.read(ctx, s.store.pool, names)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		return nil, fmt.Errorf("reading its schedule: %w", err)
	}
	for _, r := range rows {
		if !s.clockAsked.IsZero() && r.now.Sub(s.clock)-time.Since(s.clockAsked) > s.watch.Timing.RenewEvery() {
			s.watch.Restart()
		}
		s.clock, s.clockAsked = r.now, asked
		break
	}
	return rows, nil
}

func (f *future) review(ctx context.Context, r *row, asked time.Time) error {
	if st, _ := f.latest(); st == nil && !f.standby {
		return nil // Schedule is still at it
	}
	if r == nil {
		r = &row{name: f.name}
	}
	if err := r.check(); err != nil {
		return err
	}
	st := f.decode(r)
	if f.standby {
		f.observe(st, asked)
		return nil
	}
	if f.withdrawn() || !st.needsRepair() {
		if f.observe(st, asked) {
			f.endIfFinished(st)
		}
		return f.checkFetched(st)
	}
	if err := f.change(ctx, func(*step) error { return nil }); err != nil || !r.job.unknownKind {
		return err
	}
	return fmt.Errorf("job %d was failed by a River client that has no springtime worker, so its run is late and later ones may be dropped; "+
		"use WithQueue to name a queue that only processes with the scheduler work, in place of %q", r.jobID, r.job.queue)
}

// checkFetched notices a queue that nobody works, which River does not. It counts
// from this process's first sight of the job, since downtime makes every job old.
func (f *future) checkFetched(st *step) error {
	r := st.row
	if r.job.state != rivertype.JobStateAvailable || r.job.scheduledAt.After(r.now) {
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

// keepAlive makes the writes by which this process knows that others can write too. They
// also show that the versions which it has are in use, where another may be waiting.
func (s *Scheduler) keepAlive(ctx context.Context) {
	timing := s.watch.Timing
	for wait := time.Duration(0); lease.Sleep(ctx, wait, nil); {
		call, cancel := context.WithTimeout(ctx, timing.CallTimeout())
		sent := time.Now()
		err := s.store.markSeen(call, s.namesToMark(), s.lease/8)
		cancel()
		if err != nil {
			err = fmt.Errorf("it cannot run while the database takes no writes: %w", err)
			s.outage.Store(&err)
			wait = timing.RetryEvery()
			continue
		}
		s.watch.Wrote(sent)
		wait = s.lease / 4
		if s.outage.Swap(nil) != nil {
			for _, f := range s.all() {
				f.forgetComplaint() // so that the next outage is reported too
			}
		}
	}
}

// namesToMark gives the contested tasks that this process has in force. If there is none,
// it gives one other: a commit that changes nothing succeeds while real ones wait for a standby.
func (s *Scheduler) namesToMark() (names []string) {
	var other []string
	for name, f := range s.all() {
		switch st, _ := f.latest(); {
		case st == nil || !st.current() || f.passive():
		case st.row.contested():
			names = append(names, name)
		case other == nil:
			other = []string{name}
		}
	}
	if names == nil {
		return other
	}
	return names
}
