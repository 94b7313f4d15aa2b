package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
)

func TestEveryNightOfAnOutageIsInvoiced(t *testing.T) {
	w := newWorld(t)
	w.play(t, march(1, 1), func(p *process) { p.subscribe("acme") })
	records := w.play(t, march(3, 9), nil)

	var totals []time.Time
	for _, record := range records {
		if record.Name == "Invoices.Total" && record.Outcome == scheduling.OutcomeSucceeded {
			totals = append(totals, record.Scheduled.UTC())
		}
	}
	assert.Equal(t, []time.Time{march(1, 2), march(2, 2), march(3, 2)}, totals)
	assert.Len(t, w.texts("acme", "Invoice"), 3)
}

func TestACrashBillsEachTenantOnce(t *testing.T) {
	const tenants = 200
	before, after := newWorld(t), newWorld(t)
	before.play(t, march(1, 1), func(p *process) { addActiveTenants(p.t, p.db, tenants) })
	before.play(t, march(1, 2).Add(-2*time.Second), func(p *process) {
		time.Sleep(time.Until(march(1, 2)) + pause/2) // Each shard has billed its first page.
		p.crashInto(after)
	})

	records := after.play(t, march(1, 3), func(p *process) {
		assert.Equal(t, 4*pageSize, count(p.t, p.db, "invoices"))
		time.Sleep(45 * time.Second)
		assert.Equal(t, tenants, count(p.t, p.db, "invoices"))
		assert.Equal(t, tenants, count(p.t, p.db, "tenants WHERE owed = 100"))
	})
	for _, record := range records {
		assert.Equal(t, scheduling.OutcomeSucceeded, record.Outcome, record)
	}
}
