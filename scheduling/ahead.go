package scheduling

import "time"

// A task is kept small until its first run, and what that allocates costs several
// times the firing itself. When many have yet to run, an idle worker prepares those
// that are nearly due, so that a herd drains at full speed the first time too.
const (
	herdSize   = 1000
	aheadLead  = int64(250 * time.Millisecond)
	aheadSpare = int64(5 * time.Millisecond) // the least idle time worth a look
	aheadBatch = 256
)

func (r *ReschedulingRunnable) prepared() bool { return r.ledger != nil && r.ledger.labelled }

func (r *ReschedulingRunnable) prepare() {
	if r.prepared() {
		return
	}
	r.parent, r.book().labelled = withLabel(r.parent, r.name), true
	if r.place >= inHeap {
		r.host.unprepared--
	}
}

// prepareAhead does a little of that, and reports whether there may be more. The
// first task is due in wait. It lets go of the lock meanwhile.
func (p *PoolScheduler) prepareAhead(now instant, wait int64) bool {
	if len(p.ahead) == 0 {
		if p.unprepared < herdSize || wait < aheadSpare || now.steady < p.lookAt {
			return false
		}
		p.lookAt = now.steady + aheadLead
		note := func(r *ReschedulingRunnable) {
			if !r.prepared() {
				p.ahead = append(p.ahead, r)
			}
		}
		p.steady.dueBy(now.steady+2*aheadLead, note)
		p.wall.dueBy(now.wall+2*aheadLead, note)
	}
	n := min(len(p.ahead), aheadBatch)
	for _, r := range p.ahead[:n] {
		r.prepare()
	}
	if p.ahead = p.ahead[n:]; len(p.ahead) == 0 {
		p.ahead = nil
	}
	p.unlocked(func() {})
	return true
}
