package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// A task is one task's part of a history, with what follows from it.
type task struct {
	*fleet
	name string

	declarations []*declaration
	controls     []control
	runs         []*Run // in the order of their claims
	occurrences  []occurrence
	drops        []Drop
	takeovers    []Takeover

	possible, sure               map[Schedule]spans // when each was in force
	possiblyPaused, surelyPaused spans
	// putOff is when it may have been given up, or made to wait, for its crashes.
	putOff spans
}

// A control is a [Control] with the span in which it took effect, if it did.
type control struct {
	*Control
	effect Span
}

// An occurrence is the attempts that share a logical time.
type occurrence []*Run

func newTask(f *fleet, name string) *task {
	t := &task{
		fleet: f, name: name,
		runs:      filter(f.Runs, func(r *Run) bool { return r.Task == name }),
		drops:     filter(f.Drops, func(d Drop) bool { return d.Task == name }),
		takeovers: filter(f.Takeovers, func(o Takeover) bool { return o.Task == name && o.Key == "" }),
	}
	slices.SortStableFunc(t.runs, func(a, b *Run) int { return cmp.Compare(a.Token, b.Token) })
	t.occurrences = group(t.runs, (*Run).turn)
	t.controls = f.bound(filter(f.Controls, func(c *Control) bool { return c.Task == name && c.Key == "" }))
	for _, c := range t.calls(Pause) {
		possible, sure := t.reign(c, Resume)
		t.possiblyPaused, t.surelyPaused = t.possiblyPaused.with(possible), t.surelyPaused.with(sure)
	}
	t.boundDeclarations()
	t.boundSchedules()
	t.boundCrashWaits()
	return t
}

// bound finds when each control can have taken effect.
func (f *fleet) bound(all []*Control) (controls []control) {
	for _, c := range all {
		effect := c.Call
		if c.Failed {
			effect.To = f.health[c.Process].settled(min(c.Call.To, f.health[c.Process].Life.To))
		}
		controls = append(controls, control{c, effect})
	}
	return controls
}

func (t *task) calls(kinds ...ControlKind) []control {
	return filter(t.controls, func(c control) bool { return slices.Contains(kinds, c.Kind) })
}

// called reports whether a control of these kinds may have taken effect during s.
func (t *task) called(s Span, kinds ...ControlKind) bool {
	return slices.ContainsFunc(t.calls(kinds...), func(c control) bool { return c.effect.touches(s) })
}

// reign gives how long a control possibly and surely held, until one of the kinds that undo it.
func (t *task) reign(c control, undoing ...ControlKind) (possible, sure Span) {
	possible, sure = Span{c.effect.From, Forever}, Span{c.effect.To, Forever}
	if c.Failed {
		sure.To = -Forever
	}
	for _, next := range t.calls(undoing...) {
		if next != c && next.effect.To >= c.effect.From {
			sure.To = min(sure.To, next.effect.From)
		}
		if !next.Failed && next.effect.From > c.effect.To {
			possible.To = min(possible.To, next.effect.To)
		}
	}
	return possible, sure
}

// replanned reports whether an operator or a reload may have replaced the schedule during s, if only by itself.
func (t *task) replanned(s Span) bool {
	return t.called(s, Reschedule, Reset) || slices.ContainsFunc(t.declarations, func(d *declaration) bool {
		return d.Reload && s.touches(Span{d.Call.From, t.health[d.Process].settled(min(d.Call.To, d.held.To))})
	})
}

// anyPolicy reports whether a process had a policy that matches during s.
func (t *task) anyPolicy(s Span, matches func(scheduling.Policy) bool) bool {
	return slices.ContainsFunc(t.declarations, func(d *declaration) bool { return d.held.touches(s) && matches(d.Policy) })
}

// longest gives the greatest value that a duration of the task's policy ever had.
func (t *task) longest(field func(scheduling.Policy) time.Duration) (longest time.Duration) {
	for _, d := range t.declarations {
		longest = max(longest, field(d.Policy))
	}
	return longest
}

func (t *task) jitter() time.Duration {
	return t.longest(func(p scheduling.Policy) time.Duration { return p.Jitter })
}

func skips(p scheduling.Policy) bool { return p.OnCrash == scheduling.CrashSkip }

func reruns(p scheduling.Policy) bool { return p.OnCrash == scheduling.CrashRerun }

// claimed gives the span from the earliest time at which the run can have been claimed to its end.
func (t *task) claimed(r *Run) Span { return Span{t.health[r.Process].since(r.From), r.To} }

// cutOff reports that the run's work was left undone through no fault of its own.
func cutOff(r *Run) bool {
	return r.Result == Unfinished || r.Result != Succeeded && (r.Cause == LeaseLost || r.Cause == ShutDown)
}

// mayBeCutOff reports that the run timed out, which hides whether a shutdown or a lost lease cancelled it too.
func (t *task) mayBeCutOff(r *Run) bool {
	return r.Cause == TimedOut && r.Result != Succeeded && (t.health[r.Process].Stopping <= r.To || len(t.silences(r.Process, r.Span)) > 0)
}

// retryable reports that the run failed in a way that retries apply to.
func retryable(r *Run) bool {
	return r.Result == Failed && !r.Manual && (r.Cause == "" || r.Cause == TimedOut)
}

// forfeited reports whether the manual lets another replica take the run's claim.
func (t *task) forfeited(r *Run) bool {
	// A run that outlasts its cancellation is no longer protected, even if the store failed all alike.
	ignored := r.Cause == LeaseLost && t.health[r.Process].well.touches(Span{r.Cancelled, r.To})
	// A shutdown waits only a second for a run that it cancelled, and then not for its result.
	p := t.health[r.Process]
	cancelled := r.Cancelled
	if r.Cause != ShutDown { // An earlier cancellation hides the shutdown's.
		cancelled = p.Stopping
	}
	overstayed := r.Cause != "" && cancelled < Forever && r.To+moment >= max(cancelled+time.Second, p.Life.To)
	return ignored || overstayed || t.crashed(r.Process, r.Span)
}

// dropped gives the logical times that a drop possibly and surely stands for.
// They differ if it is not known which of two schedules it was counted by.
func (t *task) dropped(d Drop) (possible, sure []time.Duration) {
	possible, sure = []time.Duration{d.First}, []time.Duration{d.First}
	candidates := filter(t.schedules(Span{min(t.when(d.First).From, d.At), d.At}), func(s Schedule) bool { return s.grid() && s.gives(d.First) })
	for _, s := range candidates {
		last := d.First + time.Duration(d.Count-1)*s.Period
		agreed := !slices.ContainsFunc(candidates, func(other Schedule) bool { return other.Period != s.Period })
		for next := d.First + s.Period; next <= last; next += s.Period {
			if possible = append(possible, next); agreed {
				sure = append(sure, next)
			}
		}
		// A custom trigger is not asked what it would have given during a pause.
		for next := last + s.Period; s.Kind == Custom && d.Reason == scheduling.DropPaused && t.when(next).From <= d.At; next += s.Period {
			possible = append(possible, next)
		}
	}
	return possible, sure
}
