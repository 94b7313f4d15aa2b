package main

import (
	"context"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/test/clusterbench/job"
	"github.com/springtime/springtime/trigger"
)

// startFleet starts the job's replicas, which all have the same tasks.
func (m *measurement) startFleet(tasks []registrar.Task, options ...cluster.Option) (fleet []replica) {
	for range m.Replicas {
		fleet = append(fleet, m.start(m.connect(job.Connections, ""), tasks, options...))
	}
	return fleet
}

// gated holds runs back until open is called.
func gated(run func(context.Context) error) (_ func(context.Context) error, open func()) {
	gate := make(chan struct{})
	return func(ctx context.Context) error {
		<-gate
		return run(ctx)
	}, func() { close(gate) }
}

func soonAgain(int) trigger.Trigger { return must(trigger.FixedDelay(time.Millisecond)) }

func (m *measurement) tasks() { m.saturate() }

func (m *measurement) tasksWithHistory() { m.saturate(cluster.WithLongHistory(time.Hour)) }

// The runs wait until all replicas have started. Those share this machine, so the nth would
// otherwise have an nth of it in which to declare its tasks.
func (m *measurement) saturate(options ...cluster.Option) {
	run, open := gated(m.run)
	m.startFleet(tenants("tenant", m.Size, soonAgain, run), options...)
	open()
	m.settle()
	c := m.over(m.Span)
	m.report(job.RunRate, c.runs()/c.seconds)
	m.reportQueries(c)
}

func (m *measurement) idle() {
	m.startFleet(tenants("tenant", m.Size, rarely(0), m.run))
	m.settle()
	c := m.over(2 * m.Span)
	m.report("Queries a second, for each replica", c.queries/c.seconds/float64(m.Replicas))
}

func (m *measurement) deploy() {
	old := m.startFleet(tenants("tenant", m.Size, rarely(0), m.run))
	m.settle()
	m.take()
	for _, r := range old {
		m.start(m.connect(job.Connections, ""), tenants("tenant", m.Size, rarely(1), m.run))
		m.stop(r)
		time.Sleep(time.Second)
	}
	time.Sleep(settling)
	c := m.take()
	m.report("Rows read or written for each task", c.rows/float64(m.Size))
	m.report("Queries", c.queries)
}
