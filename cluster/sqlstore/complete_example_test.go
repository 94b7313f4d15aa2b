package sqlstore_test

import (
	"context"
	"database/sql"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
)

// A run that credits an account exactly once.
func ExampleInTx_complete() {
	var db *sql.DB // The one that the store has.

	refund := func(ctx context.Context, account int) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if _, err := tx.ExecContext(ctx, `UPDATE accounts SET balance = balance + 10 WHERE id = $1`, account); err != nil {
			return err
		}
		if err := scheduling.Complete(ctx, sqlstore.InTx(tx)); err != nil {
			return err
		}
		return tx.Commit()
	}
	_ = refund
}
