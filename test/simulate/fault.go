package simulate

import (
	"context"
	"errors"
	"time"

	"github.com/springtime/springtime/test/simulate/check"
)

var (
	errDown     = errors.New("connection refused")
	errReadOnly = errors.New("the store is read-only")
	errLost     = errors.New("connection reset")
)

// inject begins a fault now. It is over by the end of the disorder.
func (w *world) inject(f check.Fault, length time.Duration) {
	f.Span = check.Span{From: w.now(), To: max(w.now(), min(w.now()+length, disorder))}
	w.locked(func() { w.history.Faults = append(w.history.Faults, f) })
}

// suffers gives for how much longer the process has a fault of that kind, or 0.
func (p *process) suffers(kind check.FaultKind) (left time.Duration) {
	now := p.w.now()
	p.w.locked(func() {
		for _, f := range p.w.history.Faults {
			if f.Kind == kind && (f.Process == "" || f.Process == p.Name) {
				left = max(left, f.To-now)
			}
		}
	})
	return left
}

// awake returns once the process is not frozen.
func (p *process) awake() {
	for left := p.suffers(check.Frozen); left > 0 && sleep(left, p.dead); {
		left = p.suffers(check.Frozen)
	}
}

// luck is the chances of one call to the store.
type luck struct {
	latency, requestDelay, replyDelay, repeatDelay time.Duration
	losesRequest, losesReply                       bool
}

// drawLuck keeps every delay within the fault that causes it.
func (p *process) drawLuck() (l luck) {
	slow, lossy, repeating := p.suffers(check.Slow), p.suffers(check.Lossy) > 0, p.suffers(check.Repeating)
	p.w.locked(func() {
		d := p.dice
		l = luck{latency: d.upTo(p.w.store.latency), losesRequest: lossy && d.chance(20), losesReply: lossy && d.chance(40)}
		if delay := min(slow, d.upTo(oneOf(d, check.MaxDelay/10, check.MaxDelay))); d.chance(50) {
			l.requestDelay = delay
		} else {
			l.replyDelay = delay
		}
		l.repeatDelay = min(repeating, d.upTo(check.MaxDelay/5))
	})
	return l
}

// call takes a request to the store and its reply back, through the process's faults.
func call[Reply any](ctx context.Context, p *process, writes bool, request func() (Reply, error)) (none Reply, _ error) {
	p.awake()
	defer p.awake()
	if err := ctx.Err(); err != nil {
		return none, err
	}
	l, dead := p.drawLuck(), closed(p.dead)
	deliver := func() (Reply, error) {
		switch {
		case dead || l.losesRequest || p.suffers(check.Down) > 0 || p.suffers(check.Hung) > 0:
			return none, errDown
		case writes && p.suffers(check.ReadOnly) > 0:
			return none, errReadOnly
		}
		return request()
	}

	if arrival := time.Now().Add(l.latency + l.requestDelay); !sleep(time.Until(arrival), ctx.Done()) {
		// The caller has given up, and the request is still on its way.
		time.AfterFunc(time.Until(arrival), func() { _, _ = deliver() })
		return none, ctx.Err()
	}
	reply, err := deliver()
	if writes && err == nil {
		p.wrote()
		time.Sleep(l.latency)
		if l.repeatDelay > 0 && sleep(l.repeatDelay, ctx.Done()) {
			// The client takes the reply for lost, and sends the write again by itself.
			reply, err = deliver()
		}
	}

	hung := p.suffers(check.Hung)
	switch wait := max(hung, l.replyDelay); {
	case wait > 0 && !sleep(wait, ctx.Done()):
		return none, ctx.Err()
	case err != nil:
		return none, err
	case hung > 0 || l.losesReply || closed(p.dead) || p.suffers(check.Down) > 0 || writes && p.suffers(check.Unanswered) > 0:
		return none, errLost
	}
	return reply, nil
}

func (p *process) wrote() {
	p.w.locked(func() {
		if p.onWrite != nil {
			p.onWrite()
			p.onWrite = nil
		}
	})
}
