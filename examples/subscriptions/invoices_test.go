package main

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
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
	const tenants = 120
	w := newWorld(t)
	w.play(t, march(1, 1), func(p *process) { addActiveTenants(p.t, p.db, tenants) })
	w.crashAtInvoice(t, march(1, 2), 50)

	records := w.play(t, march(1, 3), func(p *process) {
		assert.Positive(t, count(p.t, p.db, "invoices"), "no page was committed before the crash")
		assert.Less(t, count(p.t, p.db, "invoices"), tenants)
		time.Sleep(45 * time.Second)
		assert.Equal(t, tenants, count(p.t, p.db, "invoices"))
		assert.Equal(t, tenants, count(p.t, p.db, "tenants WHERE owed = 100"))
	})
	for _, record := range records {
		assert.Equal(t, scheduling.OutcomeSucceeded, record.Outcome, record)
	}
}

// crashAtInvoice plays until the nth invoice is being written. It leaves the world with a copy of the
// database from before the scheduler heard how that run ended, which is what a crash would leave.
func (w *world) crashAtInvoice(t *testing.T, from time.Time, n int) {
	survivor := newWorld(t).file
	springtest.Play(t, from, from.Add(time.Second), func(t *testing.T) *postprocessor.PostProcessor {
		p := w.build(t)
		// Work takes no virtual time, so it is the database that stops the run part of the way.
		p.exec(fmt.Sprintf(`CREATE TRIGGER crash BEFORE INSERT ON invoices WHEN (SELECT count(*) + 1 FROM invoices) = %d
			BEGIN SELECT RAISE(ABORT, 'the power is cut'); END`, n))
		crash := sync.OnceFunc(func() { p.exec("VACUUM INTO $1", survivor) })
		require.NoError(t, p.pp.Registrar().Use(func(ctx context.Context, _ scheduling.Run, next func(context.Context) error) error {
			err := next(ctx)
			if err != nil {
				crash()
			}
			return err
		}))
		return p.pp
	})
	w.file = survivor
	w.build(t).exec("DROP TRIGGER crash")
}
