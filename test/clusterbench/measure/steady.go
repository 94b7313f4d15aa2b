package main

import (
	"context"
	"errors"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/test/clusterbench/job"
)

// watchSteady reports what a load costs that the fleet keeps up with.
func (m *measurement) watchSteady(span time.Duration) {
	// The server publishes its counts about once a second, so this figure is rough in a short span.
	const examined = `SELECT tup_returned::float8 FROM pg_stat_database WHERE datname = current_database()`
	m.settle()
	before := m.number(examined)
	c := m.over(span)
	m.report(job.RunRate, c.runs()/c.seconds)
	m.report("Queries a run", c.queries/c.runs())
	m.report("Rows that the server looks at for a run", (m.number(examined)-before)/c.runs())
	m.report("CPU for a run, ms", 1000*c.cpu/c.runs())
	m.report("Start lag, p50 ms", quantile(c.lags, 0.5))
	m.report("Start lag, p95 ms", quantile(c.lags, 0.95))
}

func (m *measurement) fleetOfTasks() {
	m.startFleet(tenants("tenant", m.Size, steady(m.Size, 100), m.run))
	m.watchSteady(m.Span)
}

func (m *measurement) fleetOfInstances() {
	m.fill("Orders.Remind", m.Size, steady(m.Size, 100))
	for range m.Replicas {
		m.start(m.connect(job.Connections, ""), []registrar.Task{method("Orders.Remind", m.run)})
	}
	m.watchSteady(m.Span)
}

// watchBeside measures a light load of tasks and instances, beside the job's many due rows. Each
// replica also has what more gives, unless that is nil.
func (m *measurement) watchBeside(more func() registrar.Task) {
	const each, perSecond = 100, 10
	m.age(m.Size)
	m.fill("Orders.Remind", each, steady(each, perSecond))
	for range m.Replicas {
		tasks := []registrar.Task{method("Orders.Remind", m.run)}
		if more != nil {
			tasks = append(tasks, more())
		}
		m.start(m.connect(job.Connections, ""), append(tasks, tenants("tenant", each, steady(each, perSecond), m.run)...))
	}
	m.watchSteady(2 * m.Span)
}

// The tasks are left by a replica whose only worker was busy until it stopped.
func (m *measurement) foreignTasks() {
	busy := func(ctx context.Context) error {
		<-ctx.Done()
		return errOnPurpose
	}
	r := m.start(m.connectToFill(), tenants("removed", m.Size+1, after(0), busy), cluster.WithPoolSize(1), cluster.WithGracePeriod(0))
	// The deadline is the grace period of the busy run.
	if err := r.scheduler.Shutdown(m.ctx); !errors.Is(err, context.DeadlineExceeded) {
		check(err)
	}
	check(r.db.Close())
	m.watchBeside(nil)
}

func (m *measurement) foreignInstances() {
	m.fill("Orders.Removed", m.Size, after(0))
	m.watchBeside(nil)
}

func (m *measurement) backlog() {
	m.fill("Orders.Export", m.Size, after(0))
	m.watchBeside(func() registrar.Task {
		slow := method("Orders.Export", func(context.Context) error {
			time.Sleep(5 * time.Second)
			return nil
		})
		slow.Concurrency = 1
		return slow
	})
}
