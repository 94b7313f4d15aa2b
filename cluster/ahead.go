package cluster

import (
	"time"

	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/scheduling"
)

// A claim costs about the same however many rows it takes. So in a backlog of quick runs it takes more rows
// than there are free workers, and each run that ends passes its worker to the next. Rows that get none
// within a moment are given back, so that a replica never sits on work which another could do.

// mostWaves is how many rows one claim may take for each worker.
const mostWaves = 4

// ahead is the poller's part of that. It is guarded by the scheduler's lock.
type ahead struct {
	// runs wait for a worker. They are all of one claim.
	runs []*run
	// giveBack ends their wait, and gaveBackAt is when that last left any without a worker.
	giveBack   *time.Timer
	gaveBackAt time.Time
	// tasks is the pace of all declared tasks.
	tasks pace
}

// A pace sums up the runs of one method, or of all declared tasks, that have ended since the last claim of them.
type pace struct {
	runs int
	held time.Duration
	// skipsCrashes is set if that holds for any of them.
	skipsCrashes bool
}

// paceOf takes nil for the declared tasks.
func (p *poller) paceOf(t *task) *pace {
	if t != nil && t.method != nil {
		return &t.method.pace
	}
	return &p.ahead.tasks
}

// claimSize gives how many rows to claim from a queue that has that much room. The lock is held.
func (p *poller) claimSize(q *queue, room int) int {
	s, latest := p.s, p.paceOf(q.method)
	ended := *latest
	*latest = pace{}
	patience := s.link.Timing.Linger()
	mean := ended.held / time.Duration(max(ended.runs, 1))
	quick := ended.runs > 0 && mean < patience/mostWaves
	if !q.backlog || !quick || ended.skipsCrashes || len(p.ahead.runs) > 0 || time.Since(p.ahead.gaveBackAt) < s.link.Timing.PollEvery() {
		return room
	}
	workers := room + s.working - s.instancesWorking
	if q.method != nil {
		workers = room + q.method.working
	}
	waves := min(mostWaves, int(patience/2/max(mean, 1)))
	return max(room, min(waves*workers, link.MaxRows))
}

// putAhead has a run that was just claimed wait for a worker. The lock is held.
func (p *poller) putAhead(r *run) {
	if r.skipsCrashes() {
		r.giveBack()
		return
	}
	if len(p.ahead.runs) == 0 {
		p.ahead.giveBack = time.AfterFunc(p.s.link.Timing.Linger(), p.giveBackAhead)
	}
	p.ahead.runs = append(p.ahead.runs, r)
}

// passWorkerOn follows the end of a run's hold on a worker. Only a run of the same kind is sure to be allowed
// that worker. The lock is held.
func (p *poller) passWorkerOn(ended *run) {
	latest := p.paceOf(ended.task)
	latest.runs++
	latest.held += time.Since(ended.began)
	latest.skipsCrashes = latest.skipsCrashes || ended.skipsCrashes()

	if len(p.ahead.runs) == 0 || p.paceOf(p.ahead.runs[0].task) != latest {
		return
	}
	next := p.ahead.runs[0]
	p.ahead.runs = p.ahead.runs[1:]
	next.work()
	if len(p.ahead.runs) == 0 {
		p.ahead.runs = nil
		p.ahead.giveBack.Stop()
	}
}

func (p *poller) giveBackAhead() {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	for _, r := range p.ahead.runs {
		p.ahead.gaveBackAt = time.Now()
		r.giveBack()
	}
	p.ahead.runs = nil
	p.roomMade()
}

// giveBack has the run release its claim, which takes no worker. The lock is held.
func (r *run) giveBack() {
	r.givesBack = true
	go r.do()
}

// skipsCrashes reports a run that would be lost if the process died while it waited. The lock is held.
func (r *run) skipsCrashes() bool { return r.task.definition.OnCrash == scheduling.CrashSkip }
