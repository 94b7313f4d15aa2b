package simulate

import (
	"time"

	"github.com/springtime/springtime/test/harness"
	"github.com/springtime/springtime/test/simulate/check"
)

// record adds a fault that begins now to the history, and gives its length. It is over by the end
// of the disorder.
func (w *world) record(f check.Fault, length time.Duration) time.Duration {
	f.Span = check.Span{From: w.now(), To: max(w.now(), min(w.now()+length, disorder))}
	w.locked(func() { w.history.Faults = append(w.history.Faults, f) })
	return f.To - f.From
}

// inject troubles the link of one process, or of all if that is nil.
func (w *world) inject(kind check.FaultKind, p *process, length time.Duration) {
	fault, faults := check.Fault{Kind: kind}, &w.fleet.Faults
	if p != nil {
		fault.Process, faults = p.Name, &p.replica.Faults
	}
	faults.Suffer(linkFault(kind), w.record(fault, length))
}

func linkFault(kind check.FaultKind) harness.Fault {
	return map[check.FaultKind]harness.Fault{
		check.Down: harness.Down, check.Hung: harness.Hung, check.ReadOnly: harness.ReadOnly, check.Unanswered: harness.Unanswered,
		check.Lossy: harness.Lossy, check.Slow: harness.Slow, check.Frozen: harness.Frozen,
	}[kind]
}
