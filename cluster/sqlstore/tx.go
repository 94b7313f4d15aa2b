package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/scheduling"
)

// ErrTxConflict is in the error of a call with [InTx] or [InPgxTx] if the transaction cannot go on
// because of another: a serialization failure or a deadlock. Test for it with [errors.Is], roll
// back, and run the whole transaction again.
var ErrTxConflict = errors.New("the transaction conflicts with another and cannot commit; roll it back, and run it again from its start")

var errOtherDatabase = fmt.Errorf("%w: the transaction is of another kind of database than the store's; pass InTx one of the store's", errors.ErrUnsupported)

// InTx makes a Put or Delete of [scheduling.Instances] part of the caller's transaction, so that
// it takes effect if and only if that commits. The transaction must be on the database of the
// field's scheduler; a scheduler that has none refuses the call.
//
// Until the transaction ends, that instance does not begin a run. Others go on, except on SQLite,
// which has one writer at a time.
func InTx(tx *sql.Tx) scheduling.InstanceOption {
	return callerTx{sql: tx}.option()
}

// A callerTx has one of its fields set, or neither if the caller's transaction was nil.
type callerTx struct {
	sql *sql.Tx
	pgx sender
}

func (callerTx) IsTransaction() {}

func (tx callerTx) option() scheduling.InstanceOption {
	return func(o *instance.Options) { o.Tx = tx }
}

func (s *sqlStore) runWithin(ctx context.Context, tx store.Tx, how access, f func(conn) error) (err error) {
	switch caller, ours := tx.(callerTx); {
	case !ours:
		err = errOtherDatabase
	case caller.sql == nil && caller.pgx == nil:
		err = errors.New("the transaction is nil; pass one that is open, or leave the option out")
	default:
		err = s.within(ctx, caller, how, f)
	}
	if err != nil {
		return fmt.Errorf("sqlstore: %w", err)
	}
	return nil
}
