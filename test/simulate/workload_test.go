package simulate_test

import (
	"fmt"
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

// ownWriteSample has a run from 10 to 11 that puts its own key for 30, just after someone has deleted it.
func ownWriteSample() sample {
	h := instanceSample()
	h.Controls = h.Controls[:1]
	h.call(check.Control{Kind: check.Delete, Key: "k"}, 10*second+second/4)
	h.call(check.Control{Kind: check.Put, Key: "k", Schedule: check.Schedule{Kind: check.At, Offset: 30 * second}, By: h.Runs[0]}, 11*second)
	return h
}

func TestTheRulesOfARunsOwnWriteCatch(t *testing.T) {
	spoil(t, ownWriteSample, map[string][]func(sample){
		"superseded": {func(h sample) { h.addOfPut(3, 30*second, 30*second) }, func(h sample) { h.Controls[2].Kind = check.Delete }},
		"lost":       {func(h sample) { h.Controls[1].Key = "other" }},
	})
}

// undecodedSample has an instance that has failed, since no process could decode its data.
func undecodedSample() sample {
	h := instanceSample()
	h.Controls, h.Runs = h.Controls[:1], nil
	h.Undecoded = []check.Undecoded{{Task: "a", Key: "k", Process: "p2", At: 12 * second}}
	h.Left = []check.Instance{{Key: "k", Data: 1, State: scheduling.StateFailed}}
	h.Statuses = []check.Status{{Task: "a", Process: "p1", Overdue: 85 * second}}
	return h
}

func TestTheRulesOfChangedDataCatch(t *testing.T) {
	spoil(t, undecodedSample, map[string][]func(sample){
		"lost":   {func(h sample) { h.Processes[0].NewData = true }, func(h sample) { h.Undecoded = nil }},
		"hidden": {func(h sample) { h.Statuses[0].Overdue = 0 }},
	})
}

// poisonSample has an occurrence at 30 that kills four processes, after which the task waits.
func poisonSample() sample {
	h := newSample()
	h.Runs = h.Runs[:2]
	for i := range 4 {
		start, name := 30*second+time.Duration(i)*6*second, fmt.Sprint("victim", i)
		r := h.add(name, 30*second, start, i+1)
		r.To, r.Result = start, check.Unfinished
		h.Processes = append(h.Processes, &check.Process{Name: name, Life: check.Span{To: start}, Stopping: start, Killed: true})
		h.Takeovers = append(h.Takeovers, check.Takeover{Task: "a", Process: name, Scheduled: 30 * second, Claimed: start, At: start + 6*second})
	}
	h.Statuses = []check.Status{{Task: "a", Process: "p1", State: scheduling.StateScheduled, Schedule: every(10 * second), Overdue: 65 * second}}
	return h
}

func TestTheRulesOfPoisonCatch(t *testing.T) {
	spoil(t, poisonSample, map[string][]func(sample){
		"crash loop": {func(h sample) { h.add("p1", 60*second, 60*second, 1) }},
		"hidden":     {func(h sample) { h.Statuses[0].Overdue = 10 * second }},
		"lost":       {func(h sample) { h.Runs, h.Takeovers = h.Runs[:5], h.Takeovers[:3] }},
		"bystander": {func(h sample) {
			for _, r := range h.Runs[2:5] {
				other := *r
				other.Task = "b"
				h.Runs = append(h.Runs, &other)
			}
		}},
	})
}

// orphanSample has an instance that p1 puts for 30. It stops at 20, and p2 has another name for the method.
func orphanSample() sample {
	h := instanceSample()
	h.Workload, h.Controls, h.Runs = check.Orphans, nil, nil
	h.Processes[0].Life.To, h.Processes[1].Renamed = 20*second, true
	h.call(check.Control{Kind: check.Put, Key: "k", Schedule: check.Schedule{Kind: check.At, Offset: 30 * second}}, 5*second)
	h.Orphans = []check.Orphan{{Task: "a", Process: "p2", Overdue: 65 * second, Keys: []string{"k"}}}
	h.OrphanErrors = []check.Orphan{{Task: "a", Process: "p2"}}
	return h
}

func TestTheRulesOfOrphansCatch(t *testing.T) {
	spoil(t, orphanSample, map[string][]func(sample){
		"hidden":       {func(h sample) { h.Orphans[0].Overdue = 0 }, func(h sample) { h.Orphans[0].Keys = nil }},
		"silent":       {func(h sample) { h.OrphanErrors = nil }},
		"false orphan": {func(h sample) { h.Orphans[0].Renamed = true }},
		"lost":         {func(h sample) { h.Processes[0].Life.To, h.Orphans = check.Forever, nil }},
	})
}

// chainSample adds to the batches a task "c" that follows "b". Until 15 it followed "a".
func chainSample() sample {
	h := batchSample()
	h.Workload, h.Tasks = check.Chains, append(h.Tasks, "c")
	h.Declarations = append(h.Declarations,
		&check.Declaration{Task: "c", Process: "p1", Schedule: check.Schedule{Kind: check.Follower, After: "a"}},
		&check.Declaration{Task: "c", Process: "p1", Schedule: check.Schedule{Kind: check.Follower, After: "b"}, Call: check.Span{From: 15 * second, To: 15 * second}},
	)
	h.addRecorded("c", -10*second, 6*second, 0, 0)
	for t := 10 * second; t < h.End; t += 10 * second {
		h.addRecorded("c", t, t+3*second, 0, 0)
	}
	return h
}

func TestTheRulesOfAChangedChainCatch(t *testing.T) {
	const at50 = 35 // the place of c's run
	spoil(t, chainSample, map[string][]func(sample){
		"lost":         {func(h sample) { h.omit(at50, at50+1) }},
		"repeated":     {func(h sample) { h.addRecorded("c", 50*second, 55*second, 0, 0) }},
		"off schedule": {func(h sample) { h.Runs[at50].From -= 3 * second / 2 }},
	})
}
