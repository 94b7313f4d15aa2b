package cluster

import (
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/drain"
)

// poll claims what is due, and sleeps until the next row is, or for a second at most.
func (n *session) poll() {
	s, extra, watchedAt, recheckedAt := n.s, 0, time.Now(), time.Now()
	for wait, failed := time.Duration(0), false; sleep(n.ctx, wait, s.wake); {
		runtime.Gosched() // runs that are ending free their workers first
		s.mu.Lock()
		free, skip := s.size-s.working, slices.Collect(maps.Keys(s.skip))
		s.mu.Unlock()
		members := n.view.Load()
		limit := min(free*max(len(members.Members), 1)+extra, maxBatch)

		p, err := s.link.poll(n.ctx, limit, skip)
		if err == nil && !drain.Closed(n.clocked) {
			close(n.clocked)
		}
		if recovered := failed; err != nil || recovered {
			// After an outage, those who hold results or leases get to store them before
			// anyone takes their rows for abandoned.
			failed, wait = err != nil, 0
			if sleep(n.ctx, s.retryEvery(), nil) && !failed {
				sleep(n.ctx, s.retryEvery(), nil)
			}
			continue
		}

		// Rows of other replicas' tasks may be many; learn their names in growing steps.
		skipped := s.claim(members.share(p.Rows, free), free)
		extra = 2 * skipped
		if time.Since(watchedAt) >= s.pollEvery() {
			watchedAt = time.Now()
			s.watch(n.ctx)
		}
		if time.Since(recheckedAt) >= remindEvery {
			recheckedAt = time.Now()
			s.recheck()
		}
		switch wait = s.pollEvery(); {
		case len(p.Rows) > 0 && (len(p.Rows) == limit || len(p.Rows) > free) && s.ActiveCount() < s.size:
			wait = 0
		case !p.Next.IsZero():
			wait = min(wait, p.Next.Sub(s.link.now()))
		}
	}
}

// recheck has the next poll look again at this replica's own tasks that it passes over.
// A row may have changed just after it was judged, or been mended by hand.
func (s *Scheduler) recheck() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.skip, func(name string, _ struct{}) bool { return s.tasks[name] != nil })
}

// share picks this replica's part of a backlog, so that replicas do not all reach for
// the same rows and lose. If the oldest rows are mostly others' part, those are behind
// or lack the tasks, and it helps.
func (v *view) share(rows []Row, free int) []Row {
	if len(rows) <= free || len(v.Members) < 2 {
		return rows
	}
	rank, n := 0, len(v.Members)
	for member := range v.Members {
		if member < v.self {
			rank++
		}
	}
	// A row's version is random and new for each write, so no task stays with one replica.
	own := slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return row.Version%int64(n) != int64(rank) })
	if 2*n*len(own) < len(rows) {
		return rows
	}
	return own
}

// claim takes as many of the rows as there are free workers, in one write, and starts
// their runs. It gives the number that this replica can never take as things are.
func (s *Scheduler) claim(rows []Row, free int) (skipped int) {
	var flights []*flight
	var swaps []Swap
	for _, row := range rows {
		if len(flights) == free {
			break
		}
		f, pass := s.board(row)
		if pass {
			skipped++
		}
		if f != nil {
			flights, swaps = append(flights, f), append(swaps, f.claim)
		}
	}
	if len(swaps) == 0 {
		return skipped
	}
	written, err := s.link.swap(swaps)
	for i, f := range flights {
		if err != nil || written[i] {
			go f.fly(err == nil)
		} else {
			f.land(false)
		}
	}
	return skipped
}

// board prepares the claim of a due row and gives it a worker. It reports a row that
// later polls should pass over.
func (s *Scheduler) board(row Row) (f *flight, pass bool) {
	s.mu.Lock()
	t := s.tasks[row.Name]
	if t == nil || s.stopped || !drain.Closed(t.enrolled) || s.flights[row.Name] != nil {
		s.skip[row.Name] = struct{}{}
		s.mu.Unlock()
		return nil, true
	}
	d := t.definition
	s.mu.Unlock()

	f, err := newFlight(t, d, row)
	if err != nil {
		s.reportError(d.Task, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case f == nil:
		s.skip[row.Name] = struct{}{}
		return nil, true
	case s.stopped || s.tasks[row.Name] != t || s.working >= s.size || s.flights[row.Name] != nil:
		return nil, false
	}
	s.flights[row.Name], f.working = f, true
	s.working++
	return f, false
}
