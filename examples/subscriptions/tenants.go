package main

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
)

// A State is where a tenant is in its life.
type State string

const (
	stateTrial     State = "trial"
	stateExpired   State = "expired"
	stateActive    State = "active"
	stateSuspended State = "suspended"
	stateErasing   State = "erasing"
)

// A Tenant is a customer of the service.
type Tenant struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	Owed  int64  `json:"owedCents"`
}

var errNoTenant = refusal{http.StatusNotFound, "there is no such tenant"}

// key gives the key of one of a tenant's instances. All begin with key(tenant, ""), by which they are erased.
func key(tenant, name string) string { return tenant + "/" + name }

// changeTenant calls change in a transaction of its own; see changeTenantIn.
func changeTenant(ctx context.Context, db *sql.DB, id string, change func(*sql.Tx, *Tenant) error) error {
	return transact(ctx, db, func(tx *sql.Tx) error {
		return changeTenantIn(ctx, tx, id, func(tenant *Tenant) error { return change(tx, tenant) })
	})
}

// changeTenantIn locks a tenant, calls change and saves the result. Every request and task goes through
// it, so that they take turns, and so that nothing new is scheduled for a tenant that is being erased.
func changeTenantIn(ctx context.Context, tx *sql.Tx, id string, change func(*Tenant) error) error {
	tenant := Tenant{ID: id}
	// SQLite has no SELECT FOR UPDATE, and this locks the row on both databases.
	const lock = `UPDATE tenants SET state = state WHERE id = $1 AND state <> 'erasing' RETURNING state, owed`
	err := tx.QueryRowContext(ctx, lock, id).Scan(&tenant.State, &tenant.Owed)
	if errors.Is(err, sql.ErrNoRows) {
		return errNoTenant
	}
	if err != nil {
		return err
	}
	if err := change(&tenant); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE tenants SET state = $1, owed = $2 WHERE id = $3`, tenant.State, tenant.Owed, id)
	return err
}

// unlessErased is for tasks, which have nothing to retry if their tenant has gone.
func unlessErased(err error) error {
	if errors.Is(err, errNoTenant) {
		return nil
	}
	return err
}

// Tenants answers questions about them.
type Tenants struct{ db *sql.DB }

func (t *Tenants) handleShow(w http.ResponseWriter, r *http.Request, id string) error {
	tenant := Tenant{ID: id}
	err := t.db.QueryRowContext(r.Context(), `SELECT state, owed FROM tenants WHERE id = $1`, id).Scan(&tenant.State, &tenant.Owed)
	if errors.Is(err, sql.ErrNoRows) {
		return errNoTenant
	}
	if err != nil {
		return err
	}
	return writeJSON(w, tenant)
}
