package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/clusterbench/job"
	"github.com/springtime/springtime/trigger"
)

const expire = "Orders.Expire"

func (m *measurement) instances() {
	m.fill(expire, m.Size, after(0))
	var starts []func(context.Context) error
	var orders *scheduling.Instances[order]
	for range m.Replicas {
		declared := method(expire, m.run)
		orders = declared.Instances
		starts = append(starts, m.open(m.connect(manyConnections, ""), []registrar.Task{declared}).Start)
	}
	c := m.drain(starts, func() bool { return len(must(orders.List(m.ctx, scheduling.InstanceQuery{Limit: 1}))) == 0 })
	m.reportQueries(c)
}

// drain starts the workers, and waits until the job's backlog has run and no work is left in the store.
func (m *measurement) drain(starts []func(context.Context) error, isEmpty func() bool) counts {
	const wal = `SELECT (pg_current_wal_insert_lsn() - '0/0')::float8`
	var before float64
	if m.Store == job.Postgres {
		m.exec(`ANALYZE`)
		before = m.number(wal)
	}
	m.take()
	for _, start := range starts {
		check(start(m.ctx))
	}
	m.mustAwait("the backlog", func() bool { return m.runsSoFar() >= m.Size && isEmpty() })
	c := m.take()
	if len(c.lags) != m.Size {
		log.Fatalf("%d runs were made for a backlog of %d", len(c.lags), m.Size)
	}
	m.report(job.RunRate, c.runs()/c.seconds)
	if m.Store == job.Postgres {
		m.report("Bytes of WAL a run", (m.number(wal)-before)/c.runs())
	}
	return c
}

func (m *measurement) puts() {
	_, orders := m.startPutter(m.connect(manyConnections, ""), expire)
	now := must(trigger.After(0))
	m.reportPutRate(func(id int) { m.put(orders, id, now) })
}

func (m *measurement) reportPutRate(put func(id int)) { m.report("Puts a second", m.putRate(put)) }

// putRate has the job's callers put ids from 1 on, for half its span.
func (m *measurement) putRate(put func(id int)) float64 {
	var calls atomic.Int64
	var callers sync.WaitGroup
	began := time.Now()
	for range m.Replicas {
		callers.Go(func() {
			for time.Since(began) < m.Span/2 {
				put(int(calls.Add(1)))
			}
		})
	}
	callers.Wait()
	return float64(calls.Load()) / time.Since(began).Seconds()
}

func (m *measurement) stored() {
	m.fill(expire, m.Size, after(24*time.Hour))
	m.age(m.Size)
	m.watchStored("1 method: ", 1)
	m.watchStored("20 methods: ", 20)
}

func (m *measurement) watchStored(prefix string, methods int) {
	began := time.Now()
	first := method(expire, m.run)
	tasks := []registrar.Task{first}
	for i := 1; i < methods; i++ {
		tasks = append(tasks, method(fmt.Sprint(expire, i), m.run))
	}
	r := m.start(m.connect(manyConnections, ""), tasks)
	defer m.stop(r)
	m.report(prefix+"start, ms", millisecondsSince(began))
	time.Sleep(settling)
	idle := m.over(m.Span)
	m.report(prefix+"the process's heap, kB", heapInUse()/1000)
	m.report(prefix+"idle queries a second", idle.queries/idle.seconds)

	list := func(q scheduling.InstanceQuery) func() {
		return func() { must(first.Instances.List(m.ctx, q)) }
	}
	m.report(prefix+"status, ms", medianTime(func() { r.Find(expire) }))
	m.report(prefix+"a page of 100, ms", medianTime(list(scheduling.InstanceQuery{Prefix: "order-", After: "order-5"})))
	m.report(prefix+"a look for failed ones, ms", medianTime(list(scheduling.InstanceQuery{Failed: true})))
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only moves what pools hold aside.
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func (m *measurement) soon() {
	var mu sync.Mutex
	putAt := map[string]time.Time{}
	run := func(ctx context.Context) error {
		run, _ := scheduling.RunFrom(ctx)
		mu.Lock()
		defer mu.Unlock()
		m.countRun(putAt[run.Key])
		return nil
	}
	_, outside := m.startPutter(m.connect(manyConnections, ""), expire)
	var inside *scheduling.Instances[order]
	for range m.Replicas {
		declared := method(expire, run)
		inside = declared.Instances
		m.start(m.connect(manyConnections, ""), []registrar.Task{declared})
		time.Sleep(rand.N(time.Second)) // Real replicas do not poll in step.
	}

	id := 0
	putFrom := func(who string, orders *scheduling.Instances[order]) {
		first := id
		for began := time.Now(); time.Since(began) < m.Span; id++ {
			mu.Lock()
			putAt[orderKey(id)] = time.Now()
			mu.Unlock()
			m.put(orders, id, must(trigger.After(0)))
			time.Sleep(rand.N(40 * time.Millisecond))
		}
		m.mustAwait("the runs", func() bool { return m.runsSoFar() >= id-first })
		lags := m.take().lags
		m.report("Put by "+who+", p50 ms", quantile(lags, 0.5))
		m.report("Put by "+who+", p95 ms", quantile(lags, 0.95))
	}
	putFrom("a replica", inside)
	putFrom("another process", outside)
}
