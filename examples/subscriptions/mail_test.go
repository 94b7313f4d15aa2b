package main

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

func TestMailKeepsToTheLimitAndTenantsTakeTurns(t *testing.T) {
	w := newWorld(t)
	w.play(t, march(1, 9), func(p *process) {
		p.signUp("acme")
		assert.NoError(t, transact(p.t.Context(), p.db, func(tx *sql.Tx) error {
			for i := range 100 {
				assert.NoError(t, p.mails.Queue(p.t.Context(), tx, fmt.Sprint("news-", i), Mail{Tenant: "acme", Text: "News."}))
			}
			return nil
		}))
		p.signUp("globex")
	})

	require.Len(t, w.mails, 102)
	for i, mail := range w.mails[10:] {
		assert.GreaterOrEqual(t, mail.at.Sub(w.mails[i].at), time.Second, "eleven mails in a second")
	}
	place := slices.IndexFunc(w.mails, func(mail delivery) bool { return mail.to == "globex@example.com" })
	assert.Less(t, place, 30, "globex waited for acme's mails")
}

func TestMailWaitsForABusyPartner(t *testing.T) {
	w := newWorld(t)
	w.busyUntil = march(1, 9).Add(15 * time.Second)
	records := w.play(t, march(1, 9), func(p *process) { p.signUp("acme") })

	require.Len(t, records, 2)
	assert.Equal(t, scheduling.OutcomeSnoozed, records[0].Outcome)
	assert.Len(t, w.texts("acme", "Welcome"), 1)
}
