package simulate_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
	"github.com/springtime/springtime/trigger"
)

const second = time.Second

func every(period time.Duration) check.Schedule {
	return check.Schedule{Kind: check.Cron, Period: period, Misfire: trigger.MisfireSkip}
}

// sample is a history to be spoiled. At first, p1 runs task "a" for a second at 10, 20, … 90, and p2 stands by.
type sample struct{ *check.History }

func newSample() sample {
	h := sample{&check.History{Lease: 6 * second, End: 95 * second, Tasks: []string{"a"}}}
	for _, name := range []string{"p1", "p2"} {
		h.Processes = append(h.Processes, &check.Process{Name: name, Workers: 1, Life: check.Span{To: check.Forever}, Stopping: check.Forever})
		h.Declarations = append(h.Declarations, &check.Declaration{Task: "a", Process: name, Schedule: every(10 * second)})
	}
	for t := 10 * second; t < h.End; t += 10 * second {
		h.add("p1", t, t, 1)
	}
	return h
}

func (h sample) add(process string, scheduled, start time.Duration, attempt int) *check.Run {
	r := &check.Run{
		Task: "a", Process: process, Scheduled: scheduled, Attempt: attempt, Token: int64(start),
		Span: check.Span{From: start, To: start + second}, Result: check.Succeeded,
	}
	h.Runs = append(h.Runs, r)
	return r
}

// third is the run at 30, which the cases spoil.
func (h sample) third() *check.Run { return h.Runs[2] }

func (h sample) omitThird() { h.Runs = slices.Delete(h.Runs, 2, 3) }

func (h sample) rerunThird() { h.add("p2", 30*second, 38*second, 2) }

func (h sample) dropThird(reason scheduling.DropReason) {
	h.Drops = append(h.Drops, check.Drop{Task: "a", First: 30 * second, Count: 1, Reason: reason, At: 36 * second})
}

func (h sample) setPolicy(p scheduling.Policy) {
	for _, d := range h.Declarations {
		d.Policy = p
	}
}

func (h sample) control(kind check.ControlKind, at time.Duration) *check.Control {
	c := &check.Control{Kind: kind, Task: "a", Process: "p2", Call: check.Span{From: at, To: at}}
	h.Controls = append(h.Controls, c)
	return c
}

func (h sample) pauseOverThird() {
	h.control(check.Pause, 25*second)
	h.control(check.Resume, 36*second)
}

// failDuringThird lasts longer than a lease, and is reported.
func (h sample) failDuringThird(kind check.FaultKind, process string) {
	h.Faults = append(h.Faults, check.Fault{Kind: kind, Process: process, Span: check.Span{From: 30*second + 500*time.Millisecond, To: 37 * second}})
	h.Errors = []check.Error{{Process: "p1", At: 32 * second}, {Process: "p2", At: 32 * second}}
}

func (h sample) reloadAll(at time.Duration, s check.Schedule) {
	for _, p := range h.Processes {
		h.Declarations = append(h.Declarations, &check.Declaration{Task: "a", Process: p.Name, Schedule: s, Call: check.Span{From: at, To: at}, Reload: true})
	}
}

func TestTheCheckerTellsRightFromWrong(t *testing.T) {
	for _, c := range []struct {
		name   string
		broken string // the rule; empty if the manual allows the history
		spoil  func(sample)
	}{
		{"every occurrence runs", "", func(sample) {}},
		{"one is missing", "lost", sample.omitThird},
		{"one is missing after a Reschedule to the same schedule", "lost", func(h sample) {
			h.omitThird()
			h.control(check.Reschedule, 30*second+time.Millisecond).Schedule = every(10 * second)
		}},
		{"a pause drops one and says so", "", func(h sample) { h.pauseOverThird(); h.omitThird(); h.dropThird(scheduling.DropPaused) }},
		{"a pause drops one silently", "lost", func(h sample) { h.pauseOverThird(); h.omitThird() }},
		{"one is dropped for a pause that never was", "false drop", func(h sample) { h.omitThird(); h.dropThird(scheduling.DropPaused) }},
		{"one both runs and is dropped", "false drop", func(h sample) { h.dropThird(scheduling.DropMisfire) }},
		{"one runs during a pause", "paused", sample.pauseOverThird},
		{"one runs after the pause that it passed in", "paused", func(h sample) {
			h.pauseOverThird()
			h.third().Span = check.Span{From: 37 * second, To: 38 * second}
		}},
		{"one runs during a pause that failed", "", func(h sample) { h.pauseOverThird(); h.Controls[0].Failed = true }},

		{"one runs twice", "repeated", sample.rerunThird},
		{"it runs twice after its holder was cut off alone", "", func(h sample) { h.failDuringThird(check.Down, "p1"); h.rerunThird() }},
		{"it runs twice after the store failed all alike", "repeated", func(h sample) { h.failDuringThird(check.ReadOnly, ""); h.rerunThird() }},
		{"it runs twice after a crash, under onCrash skip", "repeated", func(h sample) {
			h.setPolicy(scheduling.Policy{OnCrash: scheduling.CrashSkip})
			h.failDuringThird(check.Down, "p1")
			h.rerunThird()
		}},
		{"a live holder is recorded as crashed", "false crash", func(h sample) {
			h.failDuringThird(check.ReadOnly, "")
			h.Takeovers = []check.Takeover{{Task: "a", Process: "p1", Scheduled: 30 * second, Claimed: 30 * second, At: 37 * second}}
		}},
		{"a run that was cut off is not rerun", "lost", func(h sample) { h.third().Result = check.Unfinished }},
		{"a failure is retried", "", func(h sample) {
			h.setPolicy(scheduling.Policy{Retries: 1})
			h.third().Result = check.Failed
			h.add("p2", 30*second, 32*second, 2)
		}},
		{"a failure is not retried", "lost", func(h sample) { h.setPolicy(scheduling.Policy{Retries: 1}); h.third().Result = check.Failed }},
		{"a failure is retried with no retries", "repeated", func(h sample) { h.third().Result = check.Failed; h.rerunThird() }},
		{"two runs overlap", "overlap", func(h sample) { h.third().To = 40*second + 100*time.Millisecond }},
		{"a fencing token comes again", "stale token", func(h sample) { h.third().Token = h.Runs[1].Token }},
		{"a lease is lost for no reason", "cancelled", func(h sample) { h.third().Cause, h.third().Cancelled = check.LeaseLost, 31*second }},
		{"an Interrupt has no effect", "not interrupted", func(h sample) { h.third().To = 38 * second; h.control(check.Interrupt, 31*second) }},
		{"a RunNow has no effect", "lost", func(h sample) { h.control(check.RunNow, 35*second) }},
		{"a manual run was not asked for", "repeated", func(h sample) { h.add("p2", 35*second, 35*second, 1).Manual = true }},

		{"one is early", "off schedule", func(h sample) { h.third().From -= second }},
		{"one is off the grid", "off schedule", func(h sample) { h.add("p2", 35*second, 35*second, 1) }},
		{"a Reschedule has no effect", "off schedule", func(h sample) { h.control(check.Reschedule, 25*second).Schedule = every(20 * second) }},
		{"a reload has no effect", "off schedule", func(h sample) { h.reloadAll(25*second, every(20*second)) }},
		{"one runs although it passed while disabled", "disabled", func(h sample) {
			h.reloadAll(25*second, check.Schedule{Kind: check.Disabled})
			h.reloadAll(36*second, every(10*second))
			h.third().Span = check.Span{From: 37 * second, To: 38 * second}
		}},

		{"one waits beside idle replicas", "stalled", func(h sample) { h.third().Span = check.Span{From: 37 * second, To: 38 * second} }},
		{"an outage is not reported", "silent", func(h sample) { h.failDuringThird(check.ReadOnly, ""); h.Errors = nil }},
		{"a replica stays unhealthy", "not recovered", func(h sample) {
			h.Statuses = []check.Status{{Task: "a", Process: "p1", State: scheduling.StateScheduled, Schedule: every(10 * second), Health: errors.New("down")}}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newSample()
			c.spoil(h)
			violations := h.Violations()
			if c.broken == "" {
				assert.Empty(t, violations)
			} else {
				assert.True(t, slices.ContainsFunc(violations, func(v check.Violation) bool { return v.Rule == c.broken }), "%v", violations)
			}
		})
	}
}

func TestATraceTellsOnlyOfItsSpan(t *testing.T) {
	h := newSample()
	h.pauseOverThird()
	assert.Equal(t, ""+
		"   0.000  p1 starts with {cron 10s+0s skip}\n"+
		"   0.000  p2 starts with {cron 10s+0s skip}\n"+
		"  25.000  p2: Pause, by 25.000\n"+
		"  30.000  run 30.000#1 on p1 (30.000 to 31.000, succeeded)\n",
		h.Trace("a", check.Span{From: 22 * second, To: 35 * second}))
}
