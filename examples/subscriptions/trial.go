package main

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/mail"
	"time"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A Trial is what its expiry needs to know.
type Trial struct{ Tenant string }

// Trials expire unless the tenant subscribes in time.
type Trials struct {
	Expiry scheduling.Instances[Trial] `method:"Expire" retries:"10"`

	db     *sql.DB
	mails  *Mails
	length time.Duration
}

// SignUp stores the tenant, the end of its trial and a welcome mail: all three, or none.
func (t *Trials) SignUp(ctx context.Context, id, email string) error {
	end, err := trigger.After(t.length)
	if err != nil {
		return err
	}
	return transact(ctx, t.db, func(tx *sql.Tx) error {
		if err := insertTenant(ctx, tx, id, email); err != nil {
			return err
		}
		if err := t.Expiry.Put(ctx, key(id, "trial"), end, Trial{Tenant: id}, sqlstore.InTx(tx)); err != nil {
			return err
		}
		return t.mails.Queue(ctx, tx, "welcome", Mail{Tenant: id, Text: "Welcome to your trial."})
	})
}

// Expire looks at the state, since the tenant may have subscribed as the run began.
func (t *Trials) Expire(ctx context.Context, trial Trial) error {
	return unlessErased(changeTenant(ctx, t.db, trial.Tenant, func(tx *sql.Tx, tenant *Tenant) error {
		if tenant.State != stateTrial {
			return nil
		}
		tenant.State = stateExpired
		return t.mails.Queue(ctx, tx, "expired", Mail{Tenant: tenant.ID, Text: "Your trial has ended."})
	}))
}

// Subscribe makes a paying tenant of one whose trial is under way or over.
func (t *Trials) Subscribe(ctx context.Context, id string) error {
	return changeTenant(ctx, t.db, id, func(tx *sql.Tx, tenant *Tenant) error {
		if tenant.State == stateSuspended {
			return refusal{http.StatusConflict, "that tenant is suspended; pay what it owes"}
		}
		tenant.State = stateActive
		_, err := t.Expiry.Delete(ctx, key(id, "trial"), sqlstore.InTx(tx))
		return err
	})
}

func insertTenant(ctx context.Context, tx *sql.Tx, id, email string) error {
	const insert = `INSERT INTO tenants (id, email, state, bucket) VALUES ($1, $2, 'trial', $3) ON CONFLICT DO NOTHING RETURNING id`
	err := tx.QueryRowContext(ctx, insert, id, email, rand.Int32()).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return refusal{http.StatusConflict, "that id is taken; choose another"}
	}
	return err
}

func (t *Trials) handleSignUp(_ http.ResponseWriter, r *http.Request, id string) error {
	email, err := mail.ParseAddress(r.FormValue("email"))
	if err != nil {
		return refusal{http.StatusBadRequest, "email is not an address; give one such as billing@example.com"}
	}
	return t.SignUp(r.Context(), id, email.Address)
}

func (t *Trials) handleSubscribe(_ http.ResponseWriter, r *http.Request, id string) error {
	return t.Subscribe(r.Context(), id)
}
