package cluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	plan "github.com/springtime/springtime/internal/oldplan"
	"github.com/springtime/springtime/scheduling"
)

// This file has the rules by which a task's state changes. They touch no store, and
// are applied again to a fresh state whenever a swap loses.

// maxReruns bounds how often a turn that keeps being cut off begins again.
const maxReruns = 3

var errCrashed = errors.New("its replica stopped renewing the lease")

// rules are a task's policies with the schedule in force. Trigger is nil if that is
// one which only other replicas can follow.
type rules struct {
	plan.Rules
	zone *time.Location
}

// due is when a replica should next look at the row; 0 for never.
func (st *state) due() stamp {
	switch c := st.Claim; {
	case c != nil && !c.Released:
		return c.Expires
	case c != nil && (!st.Paused || c.Manual != 0 || st.Manual != 0):
		return c.Start
	case st.Manual != 0:
		return st.Manual
	case st.Paused:
		return 0
	default:
		return st.Cursor.Due
	}
}

func (st *state) ended() bool {
	return st.Cursor.Due == 0 && st.Claim == nil && st.Manual == 0 && !st.Changed
}

func (st *state) held() bool { return st.Claim != nil && !st.Claim.Released }

// take claims a row that is due. Tokens are times, so that they go on rising even
// after a store has lost its data.
func (st *state) take(replica string, now time.Time, lease time.Duration, zone *time.Location) {
	next := claim{Nonce: rand.Int64(), Replica: replica, Start: stampOf(now), Expires: stampOf(now.Add(lease))}
	switch old := st.Claim; {
	case old != nil:
		if run, ok := st.run(zone); ok && !old.Released {
			st.record(scheduling.Record{Run: run, Start: old.Start.in(zone), Outcome: scheduling.OutcomeCrashed, Err: errCrashed, Replica: old.Replica})
			st.fail(fmt.Errorf("the run for %s on %s was cut off: %w", run.Scheduled.Format(time.RFC3339), old.Replica, errCrashed))
			old.Cuts++
		}
		next.Manual, next.Cuts, next.Handovers, next.Interrupt = old.Manual, old.Cuts, old.Handovers, old.Interrupt
	case st.Manual != 0 && (st.Paused || st.Cursor.Due == 0 || st.Manual <= st.Cursor.Due):
		next.Manual, st.Manual = st.Manual, 0
	}
	st.Claim, st.Token = &next, max(st.Token+1, now.UnixMicro())
}

// run gives the attempt that the claim is for. There is none if it only asks a trigger.
func (st *state) run(zone *time.Location) (run scheduling.Run, ok bool) {
	c := st.Claim
	if c.Manual != 0 {
		return scheduling.Run{Scheduled: c.Manual.in(zone), Attempt: 1, Lateness: time.Duration(c.Start - c.Manual), Manual: true}, true
	}
	return scheduling.Run{
		Scheduled: st.Cursor.Scheduled.in(zone), Attempt: st.Cursor.Attempt + st.cuts(), Lateness: time.Duration(c.Start - st.Cursor.Due),
	}, st.Cursor.Scheduled != 0
}

// cuts counts the runs of the claimed occurrence that were cut off. They use up no retry.
func (st *state) cuts() int {
	if st.Cursor.Attempt > 1 {
		return st.Cuts + st.Claim.Cuts
	}
	return st.Claim.Cuts
}

// spent reports that the claimed turn must not begin again.
func (st *state) spent(policy scheduling.CrashPolicy) bool {
	c := st.Claim
	return c.Interrupt || c.Cuts-c.Handovers > maxReruns || c.Cuts > 0 && policy == scheduling.CrashSkip
}

// handOn leaves the claimed turn to whoever comes next.
func (st *state) handOn() {
	if c := st.Claim; c.Cuts == 0 && !c.Interrupt {
		st.Claim, st.Manual = nil, max(st.Manual, c.Manual)
	} else {
		c.Released = true
	}
}

// conclude closes the claimed turn, and plans a retry or the next occurrence.
func (st *state) conclude(r rules, end time.Time, retry bool) {
	c, cuts := st.Claim, st.cuts()
	st.Claim = nil
	if c.Manual != 0 {
		st.settle(r, end)
		return
	}
	st.Cuts = 0
	st.Cursor.move(r.zone, func(p *plan.Cursor) {
		asking := p.Asking()
		if !asking {
			p.Begin(c.Start.in(r.zone))
			// The operator's new schedule abandons a retry; a deploy's waits for it.
			if retry && (!st.Changed || st.Override == nil) && p.Retry(r.Rules, end) {
				st.Cuts = cuts
				return
			}
			p.LastCompletion = end
		}
		switch {
		case !asking && st.catchUp(p, r, end):
		case r.Trigger == nil:
			p.Due, p.Scheduled, p.Attempt = end, time.Time{}, 0
		case st.Changed:
			st.adopt(p, r, end)
		case asking:
			st.fail(p.Ask(r.Rules, end))
		default:
			missed, err := p.Advance(r.Rules, end)
			st.drop(missed, scheduling.DropMisfire, end)
			st.fail(err)
		}
	})
}

func (st *state) resume(r rules, now time.Time) {
	st.Paused = false
	if st.Claim == nil && r.Trigger != nil {
		st.Cursor.move(r.zone, func(p *plan.Cursor) {
			missed, err := p.Resume(r.Rules, now)
			st.drop(missed, scheduling.DropPaused, now)
			st.fail(err)
		})
	}
}

func (st *state) record(r scheduling.Record) {
	switch r.Outcome {
	case scheduling.OutcomeDropped:
		st.Dropped += int64(r.Count)
	case scheduling.OutcomeSucceeded:
		st.Runs, st.LastSuccess = st.Runs+1, stampOf(r.Start.Add(r.Duration))
	default:
		st.Runs, st.Failures = st.Runs+1, st.Failures+1
	}
	st.history = append(st.history, encodeRecord(r))
	if len(st.history) > keptRecords {
		// However many drops follow it, the latest attempt stays for Status.
		oldest := 0
		if st.latestAttempt() == 0 {
			oldest = 1
		}
		st.history = slices.Delete(st.history, oldest, oldest+1)
	}
}

// latestAttempt gives its index in the history, or -1.
func (st *state) latestAttempt() int {
	for i, line := range slices.Backward(st.history) {
		if !isDrop(line) {
			return i
		}
	}
	return -1
}

func (st *state) drop(m plan.Missed, reason scheduling.DropReason, now time.Time) {
	if m.Count > 0 {
		run := scheduling.Run{Scheduled: m.First, Lateness: now.Sub(m.First)}
		st.record(scheduling.Record{Run: run, Start: now, Outcome: scheduling.OutcomeDropped, Reason: reason, Count: m.Count})
		st.events = append(st.events, scheduling.Event{Kind: scheduling.EventDropped, Scheduled: m.First, Reason: reason, Count: m.Count})
	}
}

func (st *state) tell(kind scheduling.EventKind) {
	st.events = append(st.events, scheduling.Event{Kind: kind})
}

func (st *state) fail(err error) {
	if err != nil {
		st.events = append(st.events, scheduling.Event{Kind: scheduling.EventError, Err: err})
	}
}
