package check

import (
	"slices"
	"time"
)

// This file has the rules for a rename without formerly, which leaves two sets of work that know nothing of each other.

func (f *fleet) checkOrphans() {
	if f.restored() || f.setBack(Span{0, f.End}) {
		return
	}
	for _, name := range f.Tasks {
		for _, renamed := range []bool{false, true} {
			newStoredName(f, name, renamed).check()
		}
	}
}

// A storedName is what the processes with one of a task's or a method's two names did.
type storedName struct {
	*task
	renamed bool
	// abandoned is when the last of them ended, or Forever if one is alive.
	abandoned time.Duration
}

func newStoredName(f *fleet, name string, renamed bool) *storedName {
	n := &storedName{task: newTask(f, name), renamed: renamed}
	n.runs = filter(n.runs, func(r *Run) bool { return n.has(r.Process) })
	for _, p := range filter(f.Processes, func(p *Process) bool { return n.has(p.Name) }) {
		n.abandoned = max(n.abandoned, p.Life.To)
	}
	if n.abandoned >= f.End {
		n.abandoned = Forever
	}
	return n
}

func (n *storedName) has(process string) bool { return n.health[process].Renamed == n.renamed }

func (n *storedName) is(o Orphan) bool { return o.Task == n.name && o.Renamed == n.renamed }

func (n *storedName) check() {
	if n.abandoned == Forever && slices.ContainsFunc(n.Orphans, n.is) {
		n.report("false orphan", n.End, "it is listed as an orphan, and a live replica has it")
	}
	if s := n.declarations[0].Schedule; s.Kind != Method {
		// Each crash may double a wait, so only a task that had few is surely due.
		if len(n.runs) > 0 && n.abandoned < Forever && len(n.takeovers) < maxReruns {
			n.demandOrphan("", n.abandoned+s.Period)
		}
		return
	}
	for _, put := range filter(n.Controls, func(c *Control) bool { return c.Kind == Put && !c.Failed && n.has(c.Process) }) {
		runs := filter(n.runs, func(r *Run) bool { return r.Key == put.Key })
		ended := slices.ContainsFunc(runs, func(r *Run) bool { return r.Result != Unfinished })
		crashes := len(filter(n.Takeovers, func(o Takeover) bool { return o.Key == put.Key }))
		switch {
		case ended, crashes > maxReruns, n.anyPolicy(Span{0, n.End}, skips) && crashes+len(runs) > 0:
		case n.abandoned == Forever:
			n.report("lost", put.Call.To, "%s never ran", put.Key)
		default:
			n.demandOrphan(put.Key, max(n.when(put.Schedule.Offset).To, n.abandoned))
		}
	}
}

// demandOrphan demands that work which was due by then is overdue under its stored name, for every process, and that
// an error handler has heard of it. A dead holder's claim, and its place on the roster, last for a while longer.
func (n *storedName) demandOrphan(key string, due time.Duration) {
	known := n.calm().lasted(due+n.jitter(), n.Lease+notice)
	if known > n.End {
		return
	}
	for _, p := range filter(n.Processes, func(p *Process) bool { return p.Life.To >= n.End }) {
		shown := slices.ContainsFunc(n.Orphans, func(o Orphan) bool {
			return n.is(o) && o.Process == p.Name && o.Overdue > n.End-known && (key == "" || slices.Contains(o.Keys, key))
		})
		if !shown {
			n.report("hidden", due, "no replica has its name (renamed: %t), and %s does not show %q as overdue", n.renamed, p.Name, key)
		}
	}
	if known+n.Lease < n.End && !slices.ContainsFunc(n.OrphanErrors, n.is) {
		n.report("silent", due, "no replica has its name (renamed: %t), and no error handler heard of that", n.renamed)
	}
}
