//go:build !released

package main

import (
	"time"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// specs gives n instances, whose ids begin at first.
func specs(first, n int, schedule func(id int) trigger.Trigger) []scheduling.InstanceSpec[order] {
	all := make([]scheduling.InstanceSpec[order], n)
	for i := range all {
		id := first + i
		all[i] = scheduling.InstanceSpec[order]{Key: orderKey(id), Trigger: schedule(id), Data: order{id}}
	}
	return all
}

func (m *measurement) putAll() {
	db := m.connect(manyConnections, "")
	_, orders := m.startPutter(db, expire)
	later := after(time.Hour)
	single := m.putRate(func(id int) { m.put(orders, -id, later(id)) })
	m.report("One at a time, a second", single)

	measure := func(how string, first int, put func([]scheduling.InstanceSpec[order])) {
		all := specs(first, m.Size, later)
		began := time.Now()
		put(all)
		rate := float64(m.Size) / time.Since(began).Seconds()
		m.report(how+", a second", rate)
		m.report(how+", times as fast", rate/single)
	}
	putAll := func(all []scheduling.InstanceSpec[order]) { check(orders.PutAll(m.ctx, all)) }
	measure("At once", 0, putAll)
	measure("At once over keys that exist", 0, putAll)
	if db.sql != nil {
		measure("At once in a transaction", m.Size, func(all []scheduling.InstanceSpec[order]) {
			tx := must(db.sql.BeginTx(m.ctx, nil))
			check(orders.PutAll(m.ctx, all, sqlstore.InTx(tx)))
			check(tx.Commit())
		})
	}
}

// waking has its replica listen while the puts are for a method that none runs, so that the runs do not
// take the callers' share of this machine. The last figure has them too.
func (m *measurement) waking() {
	m.start(m.connect(manyConnections, ""), []registrar.Task{method(expire, m.run)})
	now := must(trigger.After(0))
	db := m.connect(2*m.Replicas, "")
	_, waiting := m.startPutter(db, "Orders.Wait")
	m.reportPutRate(func(id int) { m.put(waiting, id, now) })
	if db.sql != nil {
		m.report("Each in a transaction", m.putRate(func(id int) {
			tx := must(db.sql.BeginTx(m.ctx, nil))
			check(waiting.Put(m.ctx, orderKey(-id), now, order{id}, sqlstore.InTx(tx)))
			check(tx.Commit())
		}))
	}
	_, running := m.startPutter(db, expire)
	m.report("While a replica runs them", m.putRate(func(id int) { m.put(running, id, now) }))
}
