package main

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A Mail has no address, which keeps personal data out of the store and off the admin page.
type Mail struct {
	Tenant string
	Text   string
}

// Mails go out in the background. All workers together keep to the partner's ten a second, and
// tenants take turns, so that one with a thousand mails does not hold up the others.
type Mails struct {
	Outbox scheduling.Instances[Mail] `method:"Send" groupBy:"Tenant" limit:"partner: 10/s" timeout:"30s" retries:"10"`

	db      *sql.DB
	partner Mailer
}

// Queue has a mail sent if tx commits. The name tells it from the tenant's other mails.
func (m *Mails) Queue(ctx context.Context, tx *sql.Tx, name string, mail Mail) error {
	return m.Outbox.Put(ctx, key(mail.Tenant, name), trigger.Now(), mail, sqlstore.InTx(tx))
}

// Send hands a mail to the partner. A crash can repeat that, so every attempt gives the same id.
func (m *Mails) Send(ctx context.Context, mail Mail) error {
	to, err := m.address(ctx, mail.Tenant)
	if err != nil {
		return unlessErased(err)
	}
	run, _ := scheduling.RunFrom(ctx)
	err = m.partner.Send(ctx, run.Key+"@"+run.Scheduled.UTC().Format(time.RFC3339), to, mail.Text)
	if errors.Is(err, ErrBusy) {
		return scheduling.Snooze(30 * time.Second) // This is no failure, and uses no retry.
	}
	return err
}

func (m *Mails) address(ctx context.Context, tenant string) (email string, err error) {
	err = m.db.QueryRowContext(ctx, `SELECT email FROM tenants WHERE id = $1 AND state <> 'erasing'`, tenant).Scan(&email)
	if errors.Is(err, sql.ErrNoRows) {
		return "", errNoTenant
	}
	return email, err
}
