package main

import (
	"context"
	"database/sql"
	"net/http"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A forgetter is an Instances field, whatever its data.
type forgetter interface {
	Forget(ctx context.Context, prefix string) (int, error)
}

// Erasure removes a tenant. That takes several steps, so it is a task, which a crash cannot leave half done.
type Erasure struct {
	Requests scheduling.Instances[string] `method:"Erase" retries:"20"`

	db        *sql.DB
	schedules []forgetter
}

// Request closes the tenant's account at once, and has it erased in the background.
func (e *Erasure) Request(ctx context.Context, id string) error {
	return changeTenant(ctx, e.db, id, func(tx *sql.Tx, tenant *Tenant) error {
		tenant.State = stateErasing
		return e.Requests.Put(ctx, key(id, "erasure"), trigger.Now(), id, sqlstore.InTx(tx))
	})
}

// Erase removes the tenant's instances with their history, and then its rows. All that stays is the
// record of this run, as proof.
func (e *Erasure) Erase(ctx context.Context, id string) error {
	for _, instances := range e.schedules {
		if _, err := instances.Forget(ctx, key(id, "")); err != nil {
			return err
		}
	}
	return transact(ctx, e.db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM tenants WHERE id = $1`, id); err != nil {
			return err
		}
		// The id is free from here on, and a rerun could erase its next owner.
		return scheduling.Complete(ctx, sqlstore.InTx(tx))
	})
}

func (e *Erasure) handleErase(w http.ResponseWriter, r *http.Request, id string) error {
	if err := e.Request(r.Context(), id); err != nil {
		return err
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}
