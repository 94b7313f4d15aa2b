package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
)

func TestErasingLeavesNothingOfOneTenant(t *testing.T) {
	w := newWorld(t)
	w.play(t, march(1, 1), func(p *process) {
		for _, id := range []string{"acme", "acme-2"} {
			p.subscribe(id)
			assert.Regexp(t, "^200", p.call("PUT", "/tenants/"+id+"/report", "schedule=@weekly&zone=UTC"))
		}
	})
	w.play(t, march(1, 2), nil)
	w.play(t, march(1, 3), func(p *process) {
		records := func(key string) []scheduling.Record {
			page, err := p.pp.Registrar().SearchHistory(p.t.Context(), "Mails.Send", scheduling.HistoryQuery{Key: key})
			assert.NoError(t, err)
			return page.Records
		}
		assert.Equal(t, "202", p.call("DELETE", "/tenants/acme", ""))
		time.Sleep(5 * time.Second)

		assert.Regexp(t, "^404", p.call("GET", "/tenants/acme", ""))
		assert.Equal(t, 1, count(p.t, p.db, "invoices"))
		assert.Empty(t, records("acme/welcome"))
		assert.Len(t, records("acme-2/welcome"), 1)
	})
	for _, record := range w.play(t, march(8, 3), nil) {
		assert.NotContains(t, record.Key, "acme/")
	}
	assert.Len(t, w.texts("acme-2", "Report"), 1)
}
