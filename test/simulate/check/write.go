package check

import (
	"slices"
	"time"
)

// This file has the rules for a run's write to its own key, and for data that some replicas cannot decode.

// settleOwnWrites gives the history with each such write as the other rules should take it. It counts as
// made when its run began, so it changes nothing if anyone else has written since. Put does not tell which.
func (f *fleet) settleOwnWrites() *History {
	h := *f.History
	h.Controls = slices.Clone(h.Controls)
	writes := f.bound(filter(f.Controls, func(c *Control) bool {
		return !c.Declined && (c.Kind == Put || c.Kind == PutIfAbsent || c.Kind == Delete)
	}))
	for i, c := range f.Controls {
		if c.By == nil {
			continue
		}
		own := *c
		possibly, surely := Span{f.health[c.Process].since(c.By.From), c.Call.To}, Span{c.By.From, c.Call.From}
		for _, other := range filter(writes, func(w control) bool { return w.Key == c.Key && w.By != c.By }) {
			own.Failed = own.Failed || possibly.touches(other.effect)
			own.Declined = own.Declined || !other.Failed && other.By == nil && surely.covers(other.effect.widen(1, 1))
		}
		if own.Declined && !c.Declined && !c.Failed && c.Kind == Delete {
			t := task{fleet: f, name: c.By.name()}
			t.report("superseded", c.Call.To, "%v deleted what another had written since it began", c.By)
		}
		h.Controls[i] = &own
	}
	return &h
}

// refusals bounds how long replicas that cannot decode the data may keep a run from one that can, at the end.
func (in *instance) refusals() time.Duration {
	if slices.ContainsFunc(in.writes, func(w control) bool { return in.health[w.Process].NewData }) {
		return 2 * in.Lease
	}
	return 0
}

// checkDecoding lets an attempt fail for its data only while no replica that can decode it is known to be alive.
func (in *instance) checkDecoding() {
	var readers spans
	for _, d := range filter(in.declarations, func(d *declaration) bool { return in.health[d.Process].NewData }) {
		readers = readers.with(in.present(d)...)
	}
	for _, u := range in.undecoded {
		// A replica that has had trouble may not know who is alive.
		known := readers.without(in.health[u.Process].troubled.widen(0, in.Lease)...)
		if known.covers(at(u.At).widen(moment, 0)) {
			in.report("lost", u.At, "%s failed it for its data, which a live replica can decode", u.Process)
		}
	}
}
