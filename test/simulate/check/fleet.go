package check

import (
	"slices"
	"time"
)

// MaxDelay bounds how long a request that is delayed is on its way.
const MaxDelay = 3 * time.Second

// A fleet knows when each process could use the store, and what the store's clock said.
type fleet struct {
	*History
	health     map[string]*health
	troubled   spans // for any process
	settings   []setting
	violations []Violation
}

type health struct {
	*Process
	troubled spans // its calls may have failed or been slow
	barred   spans // it surely could not learn that it had written
	frozen   spans
	well     spans // it was alive, and not troubled
}

// A setting is the offset of the store's clock between two steps.
type setting struct {
	Span
	offset time.Duration
	// believed is until when some replica may have gone by it.
	believed time.Duration
}

func newFleet(h *History) *fleet {
	f := &fleet{History: h, health: map[string]*health{}, settings: []setting{{Span{-Forever, Forever}, 0, Forever}}}
	for _, p := range h.Processes {
		f.health[p.Name] = newHealth(p, h.Faults)
		f.troubled = f.troubled.with(f.health[p.Name].troubled.within(p.Life)...)
	}
	for _, step := range filter(h.Faults, func(fault Fault) bool { return fault.Kind == StoreStepped }) {
		last := &f.settings[len(f.settings)-1]
		last.To, last.believed = step.From, step.From
		for _, p := range f.health {
			if p.Life.touches(step.Span) {
				last.believed = max(last.believed, min(p.Life.To, p.well.lasted(step.From, notice)))
			}
		}
		f.settings = append(f.settings, setting{Span{step.From, Forever}, last.offset + step.By, Forever})
	}
	return f
}

func newHealth(p *Process, faults []Fault) *health {
	h := &health{Process: p}
	for _, fault := range faults {
		if fault.Process != "" && fault.Process != p.Name {
			continue
		}
		switch fault.Kind {
		case WallStepped, Restored: // Calls go on as before.
		case StoreStepped:
			h.troubled = h.troubled.with(fault.widen(0, time.Second))
		case Lossy, Slow:
			h.troubled = h.troubled.with(fault.Span)
		case Frozen:
			h.frozen = h.frozen.with(fault.Span)
			fallthrough
		default:
			h.troubled, h.barred = h.troubled.with(fault.Span), h.barred.with(fault.Span)
		}
	}
	// A gap between two faults is of no use if it is over before the next try.
	h.troubled = h.troubled.bridge(2 * moment)
	h.well = spans{p.Life}.without(h.troubled...)
	return h
}

// settled gives a time by which what the process tried at t has reached the store, or never will.
func (h *health) settled(t time.Duration) time.Duration {
	if h.well.covers(Span{t, t + 2*moment}) {
		return t + 2*moment
	}
	return min(h.well.lasted(t, notice), h.Life.To+MaxDelay)
}

// since gives the earliest time at which the process may have read what it acts on at t.
func (h *health) since(t time.Duration) time.Duration {
	for _, trouble := range h.troubled {
		if trouble.widen(0, 2*moment).touches(at(t)) {
			return trouble.From - moment
		}
	}
	return t - moment
}

// clock reads the store's clock at t.
func (f *fleet) clock(t time.Duration) time.Duration {
	return t + f.settings[slices.IndexFunc(f.settings, func(s setting) bool { return t < s.To || s.To == Forever })].offset
}

// when gives the true time at which a logical time came. Around a step of the clock, that is a span.
func (f *fleet) when(logical time.Duration) Span {
	when := Span{Forever, -Forever}
	for _, s := range f.settings {
		t := logical - s.offset
		if t <= s.believed {
			when.From = min(when.From, max(t, s.From))
		}
		if t >= s.From {
			when.To = max(when.To, min(t, s.believed))
		}
	}
	return when
}

// stepped reports whether the replicas may have disagreed with the store's clock during s.
func (f *fleet) stepped(s Span) bool {
	return slices.ContainsFunc(f.settings, func(old setting) bool { return s.touches(Span{old.To, old.believed}) })
}

func (f *fleet) restored() bool {
	return slices.ContainsFunc(f.Faults, func(fault Fault) bool { return fault.Kind == Restored })
}

// setBack reports whether a replica may have seen the store's clock go back during s.
func (f *fleet) setBack(s Span) bool {
	for i, old := range f.settings[:len(f.settings)-1] {
		if f.settings[i+1].offset < old.offset && s.touches(Span{old.To, old.believed}) {
			return true
		}
	}
	return false
}

// forwarded gives when a process with the old names may have left their work to one with the new. Its
// declarations do not count meanwhile.
func (f *fleet) forwarded(process string) (forwarded spans) {
	for _, p := range filter(f.Processes, func(p *Process) bool { return p.Renamed && !f.health[process].Renamed }) {
		forwarded = forwarded.with(Span{p.Life.From, f.health[process].well.lasted(p.Life.To, 2*f.Lease)})
	}
	return forwarded
}

// standsBy reports a process that ends with the old names, beside one that has taken their work over.
func (f *fleet) standsBy(process string) bool {
	return !f.health[process].Renamed && slices.ContainsFunc(f.Processes, func(p *Process) bool { return p.Renamed && p.Life.To >= f.End })
}

// silences gives the troubles during held that were long enough for the process to doubt its lease.
// A lease is renewed every third and given up a sixth early, which leaves half.
func (f *fleet) silences(process string, held Span) spans {
	return filter(f.health[process].troubled, func(trouble Span) bool {
		length := trouble.length()
		for i, s := range f.settings[1:] {
			if trouble.touches(at(s.From)) {
				length += max(0, s.offset-f.settings[i].offset)
			}
		}
		return trouble.widen(moment, 2*moment).touches(held) && length >= f.Lease/2-2*moment
	})
}

// crashed reports whether a process that held a claim during held died, or was silent
// for its lease while another could write. A store that fails all alike crashes nobody.
func (f *fleet) crashed(process string, held Span) bool {
	p := f.health[process]
	if p.Life.To <= held.To || p.Killed && p.Life.To <= held.To+moment {
		return true
	}
	for _, trouble := range p.troubled {
		if trouble.widen(moment, 2*moment).touches(held) && p.Life.To <= trouble.To+2*moment {
			return true // It did not live to store its result.
		}
	}
	for _, silence := range f.silences(process, held) {
		// The lease may have had only two thirds left, but nobody can take it before that.
		late := Span{silence.From + f.Lease/2 - 2*moment, silence.To}
		if f.stepped(silence) {
			return true
		}
		for _, other := range f.health {
			if other != p && (spans{other.Life}).without(other.barred...).touches(late) {
				return true
			}
		}
	}
	return false
}
