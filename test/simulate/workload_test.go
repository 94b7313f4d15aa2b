package simulate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
)

// spoil demands that a sample breaks no rule, and that each change to it breaks the rule that it names.
func spoil(t *testing.T, newSample func() sample, cases map[string][]func(sample)) {
	assert.Empty(t, newSample().Violations())
	for rule, changes := range cases {
		for i, change := range changes {
			h := newSample()
			change(h)
			found := h.Violations()
			assert.True(t, slices.ContainsFunc(found, func(v check.Violation) bool { return v.Rule == rule }), "%s %d: %v", rule, i, found)
		}
	}
}

func (h sample) call(c check.Control, at time.Duration) {
	c.Task, c.Process, c.Call, c.Data = "a", "p1", check.Span{From: at, To: at}, len(h.Controls)+1
	h.Controls = append(h.Controls, &c)
}

func (h sample) addRecorded(task string, scheduled, start time.Duration, shard, shards int) {
	r := h.add("p1", scheduled, start+time.Duration(shard), 1)
	r.Task, r.Shard, r.Shards, r.Backfill, r.Previous = task, shard, shards, scheduled < 0, scheduled-10*second
	h.Records = append(h.Records, check.Record{
		Task: task, Scheduled: scheduled, Start: start, Attempt: 1, Shard: shard, Shards: shards, Backfill: r.Backfill, Outcome: scheduling.OutcomeSucceeded,
	})
}

func (h sample) omit(from, to int) {
	h.Runs, h.Records = slices.Delete(h.Runs, from, to), slices.Delete(h.Records, from, to)
}

// batchSample has two shards of "a" and then a run of its follower "b", first for a backfill at -10 and then for 10, 20, … 90.
func batchSample() sample {
	h := newSample()
	h.setPolicy(scheduling.Policy{Shards: 2})
	h.Workload, h.Tasks, h.Runs = check.Batches, []string{"a", "b"}, nil
	h.Declarations = append(h.Declarations, &check.Declaration{Task: "b", Process: "p1", Schedule: check.Schedule{Kind: check.Follower, After: "a"}})
	h.call(check.Control{Kind: check.Backfill, Range: check.Span{From: -10 * second}}, second)
	for t := time.Duration(0); t < h.End; t += 10 * second {
		scheduled, start := t, t
		if t == 0 {
			scheduled, start = -10*second, 4*second
		}
		h.addRecorded("a", scheduled, start, 0, 2)
		h.addRecorded("a", scheduled, start, 1, 2)
		h.addRecorded("b", scheduled, start+2*second, 0, 0)
	}
	return h
}

func TestTheRulesOfBatchesCatch(t *testing.T) {
	spoil(t, batchSample, map[string][]func(sample){
		"lost":         {func(h sample) { h.omit(4, 6) }, func(h sample) { h.omit(5, 6) }, func(h sample) { h.omit(0, 3) }},
		"repeated":     {func(h sample) { h.addRecorded("b", 10*second, 15*second, 0, 0) }, func(h sample) { h.addRecorded("a", 10*second, 15*second, 1, 2) }},
		"mixed shards": {func(h sample) { h.Runs[4].Shards = 3 }},
		"overlap":      {func(h sample) { h.Runs[4].To = 25 * second }},
		"false record": {func(h sample) { h.Runs[4].Result = check.Failed }},
		"off schedule": {
			func(h sample) { h.Runs[4].To = 13 * second },
			func(h sample) { h.Runs[4].Previous = second },
			func(h sample) { h.call(check.Control{Kind: check.CancelBackfill}, 2*second) },
		},
	})
}

// instanceSample has a one-time instance that is put at 5 and runs at 10. It is put again at 20 for 30, and deleted at 25.
func instanceSample() sample {
	h := newSample()
	h.Workload, h.Runs = check.Instances, nil
	for _, d := range h.Declarations {
		d.Schedule = check.Schedule{Kind: check.Method}
	}
	h.call(check.Control{Kind: check.Put, Key: "k", Schedule: check.Schedule{Kind: check.After, Offset: 5 * second}}, 5*second)
	h.call(check.Control{Kind: check.PutIfAbsent, Key: "k", Schedule: check.Schedule{Kind: check.At, Offset: 30 * second}}, 20*second)
	h.call(check.Control{Kind: check.Delete, Key: "k"}, 25*second)
	h.addOfPut(1, 10*second, 10*second)
	return h
}

func (h sample) addOfPut(put int, scheduled, start time.Duration) {
	r := h.add("p1", scheduled, start, 1)
	r.Key, r.Data = "k", put
}

func TestTheRulesOfInstancesCatch(t *testing.T) {
	left := func(put int) []check.Instance {
		return []check.Instance{{Key: "k", Data: put, State: scheduling.StateScheduled}}
	}
	spoil(t, instanceSample, map[string][]func(sample){
		"lost": {
			func(h sample) { h.Controls = h.Controls[:2] },
			func(h sample) { h.Controls, h.Left, h.Controls[1].Schedule = h.Controls[:2], left(2), every(10*second) },
		},
		"repeated":     {func(h sample) { h.addOfPut(1, 10*second, 15*second) }},
		"overlap":      {func(h sample) { h.Runs[0].To = 40 * second; h.addOfPut(2, 30*second, 30*second) }},
		"superseded":   {func(h sample) { h.addOfPut(2, 30*second, 30*second) }, func(h sample) { h.Left = left(2) }},
		"off schedule": {func(h sample) { h.Runs[0].Scheduled = 9 * second }},
		"wrong answer": {func(h sample) { h.Controls[1].Declined = true }, func(h sample) { h.Controls[2].Declined = true }},
		"not removed":  {func(h sample) { h.Controls, h.Left = h.Controls[:1], left(1) }},
		"stalled":      {func(h sample) { h.Controls, h.Left = h.Controls[:2], left(2) }},
		"paused":       {func(h sample) { h.call(check.Control{Kind: check.Pause, Key: "k"}, 6*second) }},
	})
}

// replacedSample has an instance that recurs every ten seconds. At 21, while jitter still holds its
// occurrence of 20 back, it is put as a one-time instance for 33.
func replacedSample() sample {
	h := instanceSample()
	h.setPolicy(scheduling.Policy{Jitter: 2 * second})
	h.Controls, h.Runs = nil, nil
	h.call(check.Control{Kind: check.Put, Key: "k", Schedule: every(10 * second)}, 5*second)
	h.call(check.Control{Kind: check.Put, Key: "k", Schedule: check.Schedule{Kind: check.At, Offset: 33 * second}}, 21*second)
	h.addOfPut(1, 10*second, 11*second)
	h.addOfPut(2, 20*second, 22*second)
	h.addOfPut(2, 33*second, 34*second)
	h.Runs[1].Previous = 10 * second
	return h
}

func TestTheRulesOfAPutOverARecurringInstanceCatch(t *testing.T) {
	spoil(t, replacedSample, map[string][]func(sample){
		"lost":         {func(h sample) { h.Runs = slices.Delete(h.Runs, 1, 2) }, func(h sample) { h.Runs = h.Runs[:2] }},
		"repeated":     {func(h sample) { h.addOfPut(2, 20*second, 40*second) }},
		"superseded":   {func(h sample) { h.Runs[1].Data = 1 }},
		"off schedule": {func(h sample) { h.addOfPut(2, 30*second, 40*second) }, func(h sample) { h.Runs[1].Previous = 0 }},
	})
}
