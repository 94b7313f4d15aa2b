package check

import (
	"cmp"
	"slices"
	"time"
)

// This file has the rules for checkpoints, snoozes and completions.

// Resumes is the workload whose runs use them.
const Resumes Workload = "resumes"

// Snoozed is the result of a run that asked to be made again.
const Snoozed Result = "snoozed"

// A Resumed is what a run of that workload found at its start, and how it ended.
type Resumed struct {
	*Run
	// Found is the place in Saves, from 1, of the checkpoint that it got. It is 0 for none.
	Found   int
	Snoozes int
	Snoozed bool
	Wait    time.Duration
}

// A Save is a call of Checkpoint or Complete.
type Save struct {
	By        *Run
	Completes bool
	Call      Span
	// Stored is set if it returned nil. Otherwise it may have taken effect all the same.
	Stored bool
}

// A workID is what the attempts at one occurrence and shard have in common.
type workID struct {
	task, key string
	scheduled time.Duration
	shard     int
}

func (r *Run) work() workID { return workID{r.Task, r.Key, r.Scheduled, r.Shard} }

// A work is all that was done for one of them.
type work struct {
	*fleet
	workID
	attempts []*Resumed
	// stored are the saves that returned nil.
	stored    []*Save
	takeovers []Takeover
}

func (f *fleet) checkResumes() {
	if f.restored() {
		return
	}
	for _, runs := range group(f.Runs, (*Run).work) {
		id := runs[0].work()
		w := &work{
			fleet: f, workID: id,
			attempts:  filter(f.Resumed, func(r *Resumed) bool { return r.work() == id }),
			stored:    filter(f.Saves, func(s *Save) bool { return s.Stored && s.By.work() == id }),
			takeovers: filter(f.Takeovers, func(o Takeover) bool { return workID{o.Task, o.Key, o.Scheduled, o.Shard} == id }),
		}
		slices.SortStableFunc(w.attempts, func(a, b *Resumed) int { return cmp.Compare(a.Attempt, b.Attempt) })
		w.checkCheckpoints()
		w.checkCompletions()
		w.checkSnoozes()
	}
}

func (w *work) report(rule string, at time.Duration, format string, args ...any) {
	name := w.task
	if w.key != "" {
		name += "/" + w.key
	}
	(&task{fleet: w.fleet, name: name}).report(rule, at, format, args...)
}

// checkCheckpoints demands that an attempt gets the latest that earlier ones have stored, and that those store no more.
func (w *work) checkCheckpoints() {
	for _, r := range w.attempts {
		found := &Save{By: &Run{}, Call: Span{-1, -1}}
		if r.Found > 0 {
			found = w.Saves[r.Found-1]
			if found.By.work() != w.workID {
				w.report("wrong checkpoint", r.From, "%v got the checkpoint of %v", r.Run, found.By)
			}
		}
		for _, s := range filter(w.stored, func(s *Save) bool { return s.By.Attempt < r.Attempt }) {
			switch {
			case s.Call.From > r.From:
				w.report("wrong checkpoint", s.Call.From, "%v wrote after %v had begun", s.By, r.Run)
			case !s.Completes && slices.Index(w.Saves, s) >= r.Found && s.By.Attempt >= found.By.Attempt:
				w.report("wrong checkpoint", r.From, "%v lacks what %v stored at %s", r.Run, s.By, seconds(s.Call.To))
			}
		}
	}
}

// checkCompletions demands that a completion is the work's last word.
func (w *work) checkCompletions() {
	completions := filter(w.stored, func(s *Save) bool { return s.Completes })
	for i, s := range completions {
		if i > 0 {
			w.report("repeated", s.Call.To, "%v completed what %v had", s.By, completions[0].By)
		}
		for _, r := range filter(w.attempts, func(r *Resumed) bool { return r.Attempt > s.By.Attempt }) {
			w.report("repeated", r.From, "%v followed the completion by %v", r.Run, s.By)
		}
		for _, o := range filter(w.takeovers, func(o Takeover) bool { return o.At > s.Call.To }) {
			w.report("false crash", o.At, "it is recorded as crashed, though %v had completed it", s.By)
		}
	}
}

// checkSnoozes demands that each is counted, waited out, and followed by an attempt.
func (w *work) checkSnoozes() {
	for i, r := range w.attempts {
		if !r.Snoozed {
			continue
		}
		// Its result may have been refused, and a crash may cost the next attempt or the whole work.
		crashed := len(w.takeovers) > 0
		if i+1 < len(w.attempts) {
			next := w.attempts[i+1]
			if !crashed && next.Snoozes != r.Snoozes+1 {
				w.report("wrong snooze", next.From, "%v counts %d snoozes after %v counted %d", next.Run, next.Snoozes, r.Run, r.Snoozes)
			}
			if !crashed && next.From < r.To+r.Wait-moment && !w.stepped(Span{r.From - w.Lease, next.From}) {
				w.report("wrong snooze", next.From, "%v began before the %v were over that %v asked for", next.Run, r.Wait, r.Run)
			}
			continue
		}
		mayBeOver := slices.ContainsFunc(w.Saves, func(s *Save) bool { return s.Completes && s.By.work() == w.workID }) ||
			slices.ContainsFunc(w.Controls, func(c *Control) bool { return c.Kind == Interrupt && c.Task == w.task })
		if !crashed && !mayBeOver && !w.setBack(Span{0, w.End}) && r.To+r.Wait+2*w.Lease < w.End {
			w.report("lost", r.To, "%v snoozed, and no attempt followed", r.Run)
		}
	}
}
