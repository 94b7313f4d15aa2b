package cluster

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/lease"
)

// A poller finds the rows that are due and gives them workers. It sleeps until the next row
// of its share is due, or for a second at most.
type poller struct {
	s       *Scheduler
	session *session
	wake    chan struct{} // signals that pollAt has moved
	// behind is set while more is due than this replica has workers for.
	behind atomic.Bool
	// backlog is set while it has read more rows than it had workers for. Behind may be only a guess.
	backlog atomic.Bool

	// These are guarded by the scheduler's lock.
	pollAt time.Time
	// skip has the rows that were due and that this replica could not claim, each with the
	// time at which to try again.
	skip map[string]time.Time
	// upcoming is nil unless polls go by name. It has the tasks that were due soon at listedAt,
	// and those that were seen since.
	upcoming map[*task]struct{}
	listedAt time.Time

	// These are the poller's own.
	ahead     []copyOfRow // due rows of its share that no worker was free for
	tookAhead int         // how many of those it has used since the last poll
	helpAt    time.Time   // when next to look at the other shares
	reached   time.Time   // how far it has got through its own
	passed    int         // the rows of the last poll that it could not claim
	clockedAt time.Time   // when a poll by name last read the clock
	warnedAt  time.Time
}

func newPoller(n *session) *poller {
	return &poller{s: n.s, session: n, wake: make(chan struct{}, 1), skip: map[string]time.Time{}}
}

// pollIn sees that the next poll is no further off than that. The lock is held.
func (p *poller) pollIn(wait time.Duration) {
	if wait < time.Until(p.pollAt) {
		p.pollAt = time.Now().Add(wait)
		signal(p.wake)
	}
}

// workerFreed is called with the lock held.
func (p *poller) workerFreed() {
	if p.behind.Load() {
		p.pollIn(0)
		signal(p.wake) // for awaitWorkers
	}
	p.session.instances.workerFreed()
}

func (p *poller) run() {
	for p.sleep() {
		runtime.Gosched() // runs that are ending free their workers first
		wait, err := p.poll()
		if err != nil {
			lease.Sleep(p.session.ctx, p.s.client.timing.RetryEvery(), nil)
			wait = 0
		} else {
			closeOnce(p.session.clocked)
		}
		p.s.mu.Lock()
		p.pollIn(wait)
		p.s.mu.Unlock()
	}
}

// sleep waits until it is time to poll, and reports whether the session goes on.
func (p *poller) sleep() bool {
	for {
		p.s.mu.Lock()
		wait := time.Until(p.pollAt)
		p.s.mu.Unlock()
		if live := lease.Sleep(p.session.ctx, wait, p.wake); !live || wait <= 0 {
			return live
		}
	}
}

// poll claims what it can, and gives the longest wait until the next poll.
func (p *poller) poll() (wait time.Duration, err error) {
	s, pollEvery := p.s, p.s.client.timing.PollEvery()
	s.mu.Lock()
	p.pollAt = time.Now().Add(pollEvery)
	free, skip := s.size-s.working, p.skipped()
	if len(skip) <= maxSkip {
		p.upcoming = nil
	}
	s.mu.Unlock()
	if len(skip) > maxSkip {
		return p.pollByName(free)
	}

	if rows := p.takeAhead(free); rows != nil {
		p.claim(rows, p.session.members().share(), false)
		return p.waitUnless(true, pollEvery), nil
	}

	// Rows of other replicas' tasks may be many, so their names are learnt in growing steps. A
	// replica with no worker free still looks at one row, to notice starvation.
	share, limit := p.session.members().share(), max(free, 1)+2*p.passed
	_, shared := s.client.store.(ShareStore)
	if !shared {
		limit += free * int(share.Of-1)
	} else if p.behind.Load() {
		limit += min(p.tookAhead+free, free*readAhead) // A slow replica would only throw more away.
	}
	p.tookAhead = 0
	if !time.Now().Before(p.helpAt) {
		share.Behind, p.helpAt = p.helpBefore(), time.Now().Add(pollEvery)
	}
	if limit = min(limit, maxRows); !drain.Closed(p.session.joined) {
		limit = 0
	}
	rows, next, err := s.client.poll(p.session.ctx, limit, skip, share)
	if err != nil || limit == 0 {
		return pollEvery, err
	}
	if !shared && len(rows) > free {
		rows = ownFirst(rows, share)
	}
	more := p.claim(rows, share, false) || len(rows) == limit
	if shared && len(rows) > free+p.passed {
		p.ahead = slices.DeleteFunc(rows[free+p.passed:], func(row copyOfRow) bool { return !share.has(row.Row) })
	}
	if wait = pollEvery; shared && share.Of > 1 {
		wait = time.Until(p.helpAt)
	}
	if !next.IsZero() {
		wait = min(wait, s.client.clock.until(next))
	}
	return p.waitUnless(more, wait), nil
}

// readAhead is the most further rounds of claims one poll reads for, in a backlog.
const readAhead = 7

// takeAhead gives rows for the free workers from the last poll, while that is recent.
func (p *poller) takeAhead(free int) (rows []copyOfRow) {
	if len(p.ahead) == 0 || time.Since(p.ahead[0].at) > p.s.client.timing.PollEvery()/2 {
		if len(p.ahead) > 0 {
			p.tookAhead = max(p.tookAhead-free, 0) // so that the next poll reads no more than was used
		}
		p.ahead = nil
		return nil
	}
	n := min(free, len(p.ahead))
	rows, p.ahead, p.tookAhead = p.ahead[:n], p.ahead[n:], p.tookAhead+n
	return rows
}

// waitUnless gives no wait if there is more to claim and a worker for it. Otherwise the
// first worker to be freed ends the wait.
func (p *poller) waitUnless(more bool, wait time.Duration) time.Duration {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	if p.behind.Store(more); more && p.s.working < p.s.size {
		return 0
	}
	return wait
}

// claim gives the rows to free workers, and waits until it is known who has them. It reports
// whether any was left for want of a worker. If the rows are old copies, those that another
// replica has most likely run are read again first.
func (p *poller) claim(rows []copyOfRow, share Share, old bool) (more bool) {
	began := time.Now()
	claims, waiting := p.assign(rows)
	p.backlog.Store(waiting != nil || len(p.ahead) > 0 || p.tookAhead > 0)
	decided := make(chan bool, len(claims))
	var helping atomic.Int32
	for _, c := range claims {
		row, _ := c.task.lastSeen()
		own := share.has(row.Row)
		if own {
			p.reached = row.Due
		}
		go c.run(old && !own && !row.written, func(won bool) {
			if !own && won {
				helping.Add(1)
			}
			decided <- won
		})
	}
	// A claim that hangs holds up no other for long.
	patience := time.NewTimer(p.s.client.timing.PollEvery())
	defer patience.Stop()
	lost := false
	for range claims {
		select {
		case won := <-decided:
			lost = lost || !won
		case <-patience.C:
			return true
		}
	}
	if helping.Load() > 0 && !lost && !share.Behind.IsZero() {
		p.helpAt = time.Now() // nobody else is seeing to that share
	}
	if len(claims) > 0 && p.backlog.Load() {
		p.session.awaitWorkers(time.Since(began), &p.s.working, p.wake)
	}
	if waiting != nil {
		p.warnIfStarved(waiting)
	}
	return waiting != nil
}

// assign makes a claim for each row that may be this replica's, while workers are free. It
// also gives the first task that must wait for one.
func (p *poller) assign(rows []copyOfRow) (claims []*claim, waiting *task) {
	s := p.s
	s.mu.Lock()
	defer s.mu.Unlock()
	p.passed = 0
	for _, row := range rows {
		t := s.tasks[row.Name]
		switch {
		case t == nil || s.stopped || !drain.Closed(t.enrolled):
			p.skip[row.Name] = time.Now().Add(remindEvery)
			p.passed++
			continue
		case t.deciding > 0 || len(s.claims[row.Name]) > 0 && t.definition.Shards == 0:
			p.skip[row.Name] = time.Now().Add(s.client.timing.PollEvery())
			p.passed++
			continue
		case row.order > t.seen.order:
			t.see(row)
		}
		if s.working >= s.size {
			return claims, t
		}
		claims = append(claims, s.newClaim(t))
	}
	return claims, nil
}
