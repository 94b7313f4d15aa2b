package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"time"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// reminders is how many a tenant gets before it is suspended.
const reminders = 2

// A Reminder is the next step in chasing a tenant's debt.
type Reminder struct {
	Tenant string
	Sent   int // how many came before it
}

// Dunning reminds a tenant until it pays, and in the end suspends it. The method was once
// Billing.Chase, and formerly takes over what is stored under that name.
type Dunning struct {
	Reminders scheduling.Instances[Reminder] `method:"Remind" formerly:"Billing.Chase" retries:"10"`

	db        *sql.DB
	mails     *Mails
	timeToPay time.Duration
}

// Begin plans the first reminder, unless the tenant is being reminded already.
func (d *Dunning) Begin(ctx context.Context, tx *sql.Tx, tenant string) error {
	later, err := trigger.After(d.timeToPay)
	if err != nil {
		return err
	}
	_, err = d.Reminders.PutIfAbsent(ctx, key(tenant, "debt"), later, Reminder{Tenant: tenant}, sqlstore.InTx(tx))
	return err
}

// Remind takes one step. Complete commits with it, so no crash has it taken twice.
func (d *Dunning) Remind(ctx context.Context, reminder Reminder) error {
	return unlessErased(changeTenant(ctx, d.db, reminder.Tenant, func(tx *sql.Tx, tenant *Tenant) error {
		if tenant.Owed == 0 {
			return nil // The payment came as this run began.
		}
		if err := scheduling.Complete(ctx, sqlstore.InTx(tx)); err != nil {
			return err
		}
		if reminder.Sent >= reminders {
			tenant.State = stateSuspended
			return d.mails.Queue(ctx, tx, "suspended", Mail{Tenant: tenant.ID, Text: "Your account is suspended."})
		}
		reminder.Sent++
		mail := Mail{Tenant: tenant.ID, Text: fmt.Sprintf("Reminder %d: you owe %d cents.", reminder.Sent, tenant.Owed)}
		if err := d.mails.Queue(ctx, tx, fmt.Sprint("reminder-", reminder.Sent), mail); err != nil {
			return err
		}
		// A run plans the next step by putting its own key again.
		later, err := trigger.After(d.timeToPay)
		if err != nil {
			return err
		}
		return d.Reminders.Put(ctx, key(tenant.ID, "debt"), later, reminder, sqlstore.InTx(tx))
	}))
}

// Paid clears the debt and stops the reminders, in one transaction.
func (d *Dunning) Paid(ctx context.Context, id string) error {
	return changeTenant(ctx, d.db, id, func(tx *sql.Tx, tenant *Tenant) error {
		tenant.Owed = 0
		if tenant.State == stateSuspended {
			tenant.State = stateActive
		}
		_, err := d.Reminders.Delete(ctx, key(id, "debt"), sqlstore.InTx(tx))
		return err
	})
}

func (d *Dunning) handlePayment(_ http.ResponseWriter, r *http.Request, id string) error {
	return d.Paid(r.Context(), id)
}
