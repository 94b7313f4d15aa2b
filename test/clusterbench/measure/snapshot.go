//go:build !released

package main

import (
	"context"
	"log"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/trigger"
)

func (m *measurement) snapshotOfOneTime() {
	_, orders := m.startPutter(m.connect(manyConnections, ""), expire)
	ctx, stop := context.WithCancel(m.ctx)
	defer stop()
	go func() {
		for began, put := time.Now(), 0; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			wanted := int(time.Since(began).Seconds() * float64(m.Size))
			check(orders.PutAll(m.ctx, specs(put, wanted-put, after(0))))
			put = wanted
		}
	}()
	m.watchUnderSnapshot()
}

func (m *measurement) snapshotEachMinute() { m.snapshotOfRecurring(time.Minute) }

func (m *measurement) snapshotEachSecond() { m.snapshotOfRecurring(time.Second) }

// snapshotOfRecurring spreads the instances evenly over their period.
func (m *measurement) snapshotOfRecurring(period time.Duration) {
	r, orders := m.startPutter(m.connectToFill(), expire)
	check(orders.PutAll(m.ctx, specs(0, m.Size, func(id int) trigger.Trigger {
		phase := period / time.Duration(m.Size) * time.Duration(id)
		return must(trigger.FixedRate(period, trigger.StartAt(time.Unix(0, 0).Add(phase))))
	})))
	m.stop(r)
	m.watchUnderSnapshot()
}

// watchUnderSnapshot starts the replicas. The last tenth of the time shows what the snapshot has cost by then.
func (m *measurement) watchUnderSnapshot() {
	for range m.Replicas {
		m.start(m.connect(manyConnections, ""), []registrar.Task{method(expire, m.run)})
	}
	time.Sleep(settling)
	holder := must(pgx.Connect(m.ctx, m.URL))
	defer holder.Close(m.ctx)
	must(holder.Exec(m.ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`))

	early := m.over(m.Hold * 9 / 10)
	late := m.over(m.Hold / 10)
	all := slices.Concat(early.lags, late.lags)
	if m.number(`SELECT count(*)::float8 FROM pg_stat_activity WHERE state = 'idle in transaction' AND backend_xmin IS NOT NULL`) == 0 {
		log.Panic("the snapshot was not held to the end")
	}
	m.report("Runs a second", (early.runs()+late.runs())/(early.seconds+late.seconds))
	m.report("Start lag, p99 ms", quantile(all, 0.99))
	m.report("Start lag, longest ms", quantile(all, 1))
	m.report("At the end: runs a second", late.runs()/late.seconds)
	m.report("At the end: start lag, p50 ms", quantile(late.lags, 0.5))
	m.report("At the end: start lag, p99 ms", quantile(late.lags, 0.99))
	m.report("At the end: the database, MB", m.number(`SELECT pg_database_size(current_database())::float8`)/1e6)
}
