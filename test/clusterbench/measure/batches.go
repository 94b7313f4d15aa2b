package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/clusterbench/job"
	"github.com/springtime/springtime/trigger"
)

// reportCost measures work on the job's number of things. The work tells whether it ended before the deadline.
func (m *measurement) reportCost(work func(deadline time.Time) bool) {
	m.take()
	cutOff := !work(time.Now().Add(m.Limit))
	c := m.take()
	m.figures = append(m.figures,
		job.Figure{Name: "CPU, s", Value: c.cpu, AtLeast: cutOff},
		job.Figure{Name: "CPU for each, ms", Value: 1000 * c.cpu / float64(m.Size), AtLeast: cutOff},
		job.Figure{Name: "Queries for each", Value: c.queries / float64(m.Size), AtLeast: cutOff},
		job.Figure{Name: "Time, s", Value: c.seconds, AtLeast: cutOff},
	)
}

func (m *measurement) shards() {
	fleet := m.startFleet([]registrar.Task{registrar.TriggerTask{
		Name: "close", Trigger: rarely(0)(0), Policy: scheduling.Policy{Shards: m.Size, Retries: 1},
		Run: func(ctx context.Context) error {
			if run, _ := scheduling.RunFrom(ctx); run.Attempt == 1 {
				return errOnPurpose
			}
			return m.run(ctx)
		},
	}})
	m.settle()
	m.reportCost(func(deadline time.Time) bool {
		// A manual run would not be retried.
		check(fleet[0].Reschedule(m.ctx, "close", must(trigger.After(0))))
		return await(deadline, func() bool { return m.runsSoFar() >= m.Size })
	})
}

// The first task has a fixed delay, so its occurrences have no pattern by which to store them briefly.
func (m *measurement) followers() {
	var begun atomic.Int64
	first, open := gated(func(ctx context.Context) error {
		if begun.Add(1) > int64(m.Size) {
			<-ctx.Done()
		}
		return nil
	})
	fleet := m.startFleet([]registrar.Task{
		registrar.TriggerTask{Name: "post", Trigger: must(trigger.AfterTask("accrue")), Run: m.run},
		registrar.TriggerTask{Name: "accrue", Trigger: soonAgain(0), Run: first},
	})
	check(fleet[0].Pause(m.ctx, "post"))
	m.settle()
	m.reportCost(func(deadline time.Time) bool {
		open()
		if !await(deadline, func() bool { return begun.Load() > int64(m.Size) }) {
			return false
		}
		check(fleet[0].Resume(m.ctx, "post"))
		return await(deadline, func() bool { return m.runsSoFar() >= m.Size })
	})
}

func (m *measurement) spread() {
	fleet := m.startFleet(tenants("tenant", 1, rarely(0), m.run))
	m.settle()
	for _, length := range []time.Duration{0, 200 * time.Millisecond} {
		m.report(fmt.Sprintf("Most on one replica, if each takes %v", length), float64(m.mostShardsOnOne(fleet, length)))
	}
}

func (m *measurement) mostShardsOnOne(fleet []replica, length time.Duration) (most int) {
	const shards = 12
	name := fmt.Sprint("close-", length.Milliseconds())
	var mu sync.Mutex
	byOccurrence := map[int64][]int{}
	for i, r := range fleet {
		check(r.Add(registrar.TriggerTask{
			Name: name, Trigger: must(trigger.FixedDelay(300*time.Millisecond, trigger.InitialDelay(time.Second))), Policy: scheduling.Policy{Shards: shards},
			Run: func(ctx context.Context) error {
				time.Sleep(length)
				run, _ := scheduling.RunFrom(ctx)
				at := run.Scheduled.UnixMicro()
				mu.Lock()
				defer mu.Unlock()
				if byOccurrence[at] == nil {
					byOccurrence[at] = make([]int, len(fleet))
				}
				byOccurrence[at][i]++
				return nil
			},
		}))
	}
	m.mustAwait("the occurrences", func() bool {
		mu.Lock()
		defer mu.Unlock()
		for _, byReplica := range byOccurrence {
			most = max(most, slices.Max(byReplica))
		}
		return len(byOccurrence) > m.Size
	})
	check(fleet[0].Pause(m.ctx, name))
	return most
}

// Shards are the quickest way to give one task many records.
func (m *measurement) pages() {
	const pageSize = 50
	r := m.start(m.connectToFill(), []registrar.Task{registrar.TriggerTask{
		Name: "close", Trigger: soonAgain(0), Policy: scheduling.Policy{Shards: 100},
		Run: func(ctx context.Context) error {
			run, _ := scheduling.RunFrom(ctx)
			m.countRun(run.Scheduled)
			if run.Shard == 0 {
				return errOnPurpose
			}
			return nil
		},
	}}, cluster.WithLongHistory(time.Hour))
	m.mustAwait("half the history", func() bool { return m.runsSoFar() >= m.Size/2 })
	middle := time.Now()
	m.mustAwait("half the history", func() bool { return m.runsSoFar() >= m.Size+2*workers })
	check(r.Pause(m.ctx, "close"))
	m.age(m.Size)

	read := func(outcome scheduling.Outcome) func() {
		return func() {
			page := must(r.SearchHistory(m.ctx, "close", scheduling.HistoryQuery{To: middle, Outcome: outcome, Limit: pageSize}))
			if len(page.Records) == 0 {
				log.Fatal("a page from the middle of the history is empty")
			}
		}
	}
	m.report("Any outcome, ms", medianTime(read("")))
	m.report("Only failures, ms", medianTime(read(scheduling.OutcomeFailed)))
}
