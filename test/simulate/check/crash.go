package check

import (
	"slices"
	"time"
)

// This file has the rules for runs that may be what kills their process.

const (
	// suspectAfter is how often a run is cut off before each replica reruns it apart from others like it.
	suspectAfter = 2
	// crashWait is how long a task waits after more crashes in a row than it has reruns. Each further one doubles it.
	crashWait = time.Minute
)

// survived reports that the run surely ended a series of crashes. Shards do so once all have succeeded.
func (t *task) survived(r *Run) bool {
	stored := func(r *Run) bool { return r.Result != Unfinished && r.Cause != LeaseLost && !t.forfeited(r) }
	if r.Shards == 0 {
		return stored(r)
	}
	if r.Backfill { // Its shards cannot be told from those of an earlier backfill.
		return false
	}
	done := filter(t.runs, func(o *Run) bool { return o.turn() == r.turn() && o.To <= r.To && o.Result == Succeeded && stored(o) })
	return len(group(done, func(o *Run) int { return o.Shard })) >= r.Shards
}

// boundCrashWaits finds when the task may have been put off for its crashes.
func (t *task) boundCrashWaits() {
	t.putOff = nil
	if len(t.takeovers) == 0 {
		return
	}
	survivors := filter(t.runs, t.survived)
	for _, o := range t.takeovers {
		series := Span{-Forever, o.At}
		for _, r := range filter(survivors, func(r *Run) bool { return r.To < o.At }) {
			series.From = max(series.From, r.To)
		}
		crashes := len(filter(t.takeovers, func(o Takeover) bool { return series.touches(at(o.At)) })) +
			len(filter(t.runs, func(r *Run) bool { return r.Shards > 0 && r.Cause == LeaseLost && series.touches(r.Span) }))
		if crashes <= maxReruns {
			continue
		}
		// The wait counts from the end of the occurrence, which its other shards may outlast.
		wait := Span{o.At, max(o.At, t.closedBefore(o.Scheduled+1)) + crashWait<<min(crashes-maxReruns-1, 6)}
		if t.stepped(wait) || t.troubled.touches(at(wait.To)) {
			wait.To = Forever
		}
		for _, r := range filter(survivors, func(r *Run) bool { return r.From > o.At }) {
			wait.To = min(wait.To, t.health[r.Process].settled(r.To))
		}
		t.putOff = t.putOff.with(wait)
	}
}

// checkCrashWaits lets no scheduled run begin for a minute after too many crashes in a row, unless someone steps in.
func (t *task) checkCrashWaits() {
	for i := maxReruns; i < len(t.takeovers); i++ {
		first, last := t.takeovers[i-maxReruns], t.takeovers[i]
		next := slices.IndexFunc(t.runs, func(r *Run) bool { return !r.Manual && t.claimed(r).From > last.At })
		if next < 0 {
			return
		}
		r := t.runs[next]
		series := Span{min(t.when(first.Claimed).From, first.At), r.From}
		returned := slices.ContainsFunc(t.runs, func(o *Run) bool { return o != r && o.Result != Unfinished && series.touches(o.Span) })
		steppedIn := t.changed(series) || t.possiblyPaused.touches(series) || t.called(series, Put, PutIfAbsent, Delete, Resume)
		if !returned && !steppedIn && r.From < last.At+crashWait-t.doubt(series) {
			t.report("crash loop", r.From, "%v did not wait after %d crashes in a row", r, maxReruns+1)
		}
	}
}

// checkSuspectsAreApart lets no two runs die with one process if the attempts before each had died too. So
// whatever is given up for its crashes had its last two apart from any other suspect.
func (f *fleet) checkSuspectsAreApart() {
	type id struct {
		turnID
		task       string
		put, shard int
	}
	died := func(r *Run) bool { return r.Result == Unfinished && r.Cause == "" && f.health[r.Process].Killed }
	suspects := map[string]*Run{}
	for _, attempts := range group(f.Runs, func(r *Run) id { return id{r.turn(), r.Task, r.Data, r.Shard} }) {
		deaths := 0
		for i, r := range attempts {
			if i > 0 && (r.Attempt <= attempts[i-1].Attempt || r.Shards != attempts[i-1].Shards) {
				deaths = 0
			}
			if !died(r) {
				deaths = 0
				continue
			}
			deaths++
			if deaths <= suspectAfter {
				continue
			}
			if other := suspects[r.Process]; other != nil {
				t := task{fleet: f, name: r.name()}
				t.report("bystander", r.To, "%v died beside %s's %v, though each had been cut off twice", r, other.name(), other)
			}
			suspects[r.Process] = r
		}
	}
}

// name is that of the run's task or instance.
func (r *Run) name() string {
	if r.Key == "" {
		return r.Task
	}
	return r.Task + "/" + r.Key
}

// behindSuspects gives when the task, as a suspect, may have waited because a replica was trying another.
func (t *task) behindSuspects() (waits spans) {
	suspect := func(name string, by time.Duration) bool {
		crashes := filter(t.Takeovers, func(o Takeover) bool { return o.Task == name && o.At <= by })
		lapses := filter(t.Runs, func(r *Run) bool { return r.Task == name && r.Cause == LeaseLost && r.To <= by })
		return len(crashes)+len(lapses) >= suspectAfter
	}
	for _, r := range t.Runs {
		if r.Task != t.name && suspect(r.Task, r.From+moment) && suspect(t.name, r.To+moment) {
			waits = waits.with(r.widen(moment, notice))
		}
	}
	return waits
}
