package springriver

import (
	"time"

	"github.com/springtime/springtime/internal/engine/format1"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// This file has the rules for which version of a task is in force.

// longestDeploy is how long a replaced version is remembered. Until then a process that starts
// with it is taken for an old one that restarts, and not for a new deploy.
const longestDeploy = 7 * 24 * time.Hour

// join is what Schedule does to the row.
func (st *step) join() error {
	// An old version that restarts during a deploy must not undo the change.
	if !st.current() && (!st.row.Previous.is(st.def.version) || st.finished()) {
		st.adopt(st.Deploy)
	}
	st.Enable()
	st.recheck()
	if st.current() {
		st.RunAtStart(stored.StartQuiet)
	}
	return nil
}

// recheck asks this process's trigger again, since its code may answer differently from the
// code that gave the pending time.
func (st *step) recheck() {
	if !st.current() {
		return
	}
	if created := st.row.job.createdAt; !created.IsZero() {
		format1.RecallQuestion(st.State, plan.TimeOf(created))
	}
	before := st.Next
	st.Recheck()
	if st.Next != before {
		st.f.newerCode.Store(true)
	}
	st.rechecked = true
}

// mustRecheck reports a pending occurrence that older code may have given. Its trigger can
// have the same key as this process's, and so nothing keeps it from running the task.
func (st *step) mustRecheck() bool {
	checked := st.f.checked.Load()
	return st.f.newerCode.Load() && !st.rechecked && st.Active() == 0 && checked != nil && *checked != st.Note().Asked
}

// adopt puts this process's version in force, by a transition that takes the old trigger.
func (st *step) adopt(move func(old trigger.Trigger)) {
	r, own := st.row, st.def.version
	before := r.Current
	r.Previous, r.Current, r.Deployed, r.seenAt = before, own, 0, r.now
	zoned := func(s stored.Schedule) stored.Schedule { return s.Zoned(&r.LocalZone, st.def.hostZone) }
	if !before.scheduleKey.is(own.scheduleKey) && stored.RunsAgain(zoned(before.parse()), zoned(st.def.Declaration.Schedule), &st.Step) {
		st.override(scheduleKey{}, move)
	} else {
		st.Trigger = st.triggerInForce()
	}
}

// override puts a schedule in place of the declared one, or with none goes back to that.
func (st *step) override(k scheduleKey, move func(old trigger.Trigger)) {
	old := st.Trigger
	st.row.Override = k
	st.Trigger = st.triggerInForce()
	move(old)
}

func (st *step) triggerInForce() trigger.Trigger { return st.def.triggerFor(st.row, st.row.inForce()) }

// versionRemedy gives what this process should do about the row's version, or nil. Only a
// start displaces a version that is in use, so two cannot take turns.
func (st *step) versionRemedy() func() {
	r, s := st.row, st.f.s
	switch {
	case st.current() && st.mustRecheck():
		return func() { st.Recheck(); st.rechecked = true }
	case st.current():
		if r.Deployed != 0 && st.Now.Sub(r.Deployed.Time()) > longestDeploy {
			return func() { r.Previous, r.Deployed = version{}, 0 }
		}
	case st.finished():
	case !r.contested(): // so its silence means nothing yet
		return func() { r.Previous, r.seenAt = st.def.version, r.now }
	case r.now.Sub(r.seenAt) > s.lease && s.watch.SilenceCounts():
		return func() { st.adopt(st.Deploy) }
	}
	return nil
}
