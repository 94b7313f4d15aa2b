package main

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"time"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// An Order is what its expiry needs to know of one.
type Order struct{ ID string }

// Orders expire unless they are paid in time.
type Orders struct {
	Expiry scheduling.Instances[Order] `method:"Expire" scheduler:"cluster" retries:"5"`

	db        *sql.DB
	timeToPay time.Duration
}

// Expire looks at the state, since a payment may have come as the run began.
func (o *Orders) Expire(ctx context.Context, order Order) error {
	_, err := o.db.ExecContext(ctx, `UPDATE orders SET state = 'expired' WHERE id = $1 AND state = 'open'`, order.ID)
	return err
}

func (o *Orders) place(r *http.Request, id string) (answer, error) {
	ctx := r.Context()
	placed, err := o.change(ctx, `INSERT INTO orders VALUES ($1, 'open') ON CONFLICT DO NOTHING`, id, func(tx *sql.Tx) error {
		later, err := trigger.After(o.timeToPay)
		if err != nil {
			return err
		}
		return o.Expiry.Put(ctx, id, later, Order{ID: id}, sqlstore.InTx(tx))
	})
	if !placed {
		return answer{http.StatusConflict, "that order exists"}, err
	}
	return answer{http.StatusCreated, "open"}, err
}

func (o *Orders) pay(r *http.Request, id string) (answer, error) {
	ctx := r.Context()
	paid, err := o.change(ctx, `UPDATE orders SET state = 'paid' WHERE id = $1 AND state = 'open'`, id, func(tx *sql.Tx) error {
		_, err := o.Expiry.Delete(ctx, id, sqlstore.InTx(tx))
		return err
	})
	if !paid {
		return answer{http.StatusConflict, "no such order is open"}, err
	}
	return answer{http.StatusOK, "paid"}, err
}

func (o *Orders) show(r *http.Request, id string) (answer, error) {
	var state string
	err := o.db.QueryRowContext(r.Context(), `SELECT state FROM orders WHERE id = $1`, id).Scan(&state)
	if errors.Is(err, sql.ErrNoRows) {
		return answer{http.StatusNotFound, "no such order"}, nil
	}
	return answer{http.StatusOK, state}, err
}

// change runs a statement and, if that changed the order, calls also in the same transaction.
func (o *Orders) change(ctx context.Context, statement, id string, also func(*sql.Tx) error) (changed bool, _ error) {
	tx, err := o.db.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }() // which does nothing after a commit
	result, err := tx.ExecContext(ctx, statement, id)
	if err != nil {
		return false, err
	}
	if rows, err := result.RowsAffected(); rows == 0 || err != nil {
		return false, err
	}
	if err := also(tx); err != nil {
		return false, err
	}
	return true, tx.Commit()
}
