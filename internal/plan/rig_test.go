package plan_test

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

var errBroken = errors.New("broken")

// A rig drives one task with no scheduler. Its times are minutes past noon, and its log has
// a line for each attempt that began, and for each drop, crash and error.
type rig struct {
	*testing.T
	plan.Step
	claim int64 // the latest
	log   []string
}

// A story is a row of a table: what is done to a task, and all that comes of it.
type story struct {
	trigger trigger.Trigger
	rules   plan.Rules
	script  func(r *rig)
	want    []string
}

func tell(t *testing.T, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			r := start(t, s.trigger, s.rules)
			s.script(r)
			r.flush()
			assert.Equal(t, s.want, r.log)
		})
	}
}

func start(t *testing.T, when trigger.Trigger, rules plan.Rules) *rig {
	r := &rig{T: t, Step: plan.Step{State: &plan.State{}, Totals: &plan.Totals{}, Trigger: when, Rules: &rules, Now: minute(0)}}
	r.Start()
	return r
}

func noon() time.Time { return time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC) }

func minute(n float64) plan.Time {
	return plan.TimeOf(noon().Add(time.Duration(n * float64(time.Minute))))
}

func minutes(t plan.Time) string { return strconv.FormatFloat(t.Sub(minute(0)).Minutes(), 'g', 4, 64) }

func (r *rig) flush() {
	for _, record := range r.Records {
		if record.Outcome == plan.Crashed {
			r.log = append(r.log, minutes(record.Scheduled)+" crashed")
		}
	}
	for _, e := range r.Events {
		if e.Count > 0 {
			r.log = append(r.log, fmt.Sprintf("%d from %s dropped: %s", e.Count, minutes(e.Scheduled), e.Reason))
		} else if e.Kind == plan.EventError {
			r.log = append(r.log, "error")
		}
	}
	r.Records, r.Events = nil, nil
}

// at sets the clock, and runs nothing.
func (r *rig) at(n float64) *rig {
	r.flush()
	r.Now = minute(n)
	return r
}

// begin claims what is due, and reports whether anything was.
func (r *rig) begin() bool {
	turn := r.Claim(plan.Claim{ID: r.claim + 1, Expires: r.Now.Add(time.Minute)})
	if r.flush(); turn == nil {
		return false
	}
	r.claim++
	line := cmp.Or(map[plan.Origin]string{plan.FromRunNow: "manual", plan.FromStart: "start"}[turn.Origin], minutes(turn.Scheduled))
	if r.Now != turn.Scheduled || turn.Origin != plan.FromSchedule {
		line += " at " + minutes(r.Now)
	}
	if turn.Attempt() > 1 {
		line += " #" + strconv.Itoa(turn.Attempt())
	}
	r.log = append(r.log, line)
	return true
}

func (r *rig) mustBegin() *rig {
	require.True(r, r.begin(), "nothing was due at %s", minutes(r.Now))
	return r
}

// finish ends the latest attempt now.
func (r *rig) finish(result plan.Result) {
	result.Start = r.Turn(r.claim).Claim.Start
	result.Duration = max(r.Now.Sub(result.Start), 0)
	require.True(r, r.Finish(r.claim, result))
	r.flush()
}

func success() plan.Result { return plan.Result{Outcome: plan.Succeeded} }

func failure() plan.Result { return plan.Result{Outcome: "failed", Err: errBroken, Retryable: true} }

func stopped(by plan.Stop) plan.Result {
	result := failure()
	result.Stop = by
	return result
}

// runUntil makes every attempt that is due by then, each with that result and in no time.
func (r *rig) runUntil(n float64, result plan.Result) *rig {
	for due := r.Due(r.Rules.Overlap); due != 0 && due <= minute(n); due = r.Due(r.Rules.Overlap) {
		require.Less(r, len(r.log), 1000, "it does not move on")
		if r.Now = max(r.Now, due); r.begin() {
			r.finish(result)
		}
	}
	return r.at(n)
}

func (r *rig) until(n float64) *rig { return r.runUntil(n, success()) }

// replace puts another trigger in force, and gives the one before.
func (r *rig) replace(with trigger.Trigger) (old trigger.Trigger) {
	old, r.Trigger = r.Trigger, with
	return old
}

func must(t trigger.Trigger, err error) trigger.Trigger {
	if err != nil {
		panic(err)
	}
	return t
}

func rate(n time.Duration, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.FixedRate(n*time.Minute, opts...))
}

func delay(n time.Duration) trigger.Trigger { return must(trigger.FixedDelay(n * time.Minute)) }

func after(n time.Duration) trigger.Trigger { return must(trigger.After(n * time.Minute)) }

// cron fires every n minutes.
func cron(n int, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.Cron(fmt.Sprintf("0 */%d * * * *", n), append(opts, trigger.In(time.UTC))...))
}

// custom fires at those minutes.
func custom(times ...float64) trigger.Trigger {
	return trigger.Func(func(c trigger.Context) (time.Time, bool) {
		for _, n := range times {
			if next := minute(n).In(time.UTC); next.After(c.LastScheduled) {
				return next, true
			}
		}
		return time.Time{}, false
	})
}

func all() trigger.Option { return trigger.OnMisfire(trigger.MisfireAll) }
