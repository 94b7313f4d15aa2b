package sqlstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/scheduling"
)

// ErrTxConflict is in the error of a call with [InTx] if the transaction cannot go on
// because of another: a serialization failure or a deadlock. Test for it with [errors.Is], roll
// back, and run the whole transaction again.
var ErrTxConflict = errors.New("the transaction conflicts with another and cannot commit; roll it back, and run it again from its start")

var errOtherDatabase = fmt.Errorf("%w: the transaction is of another kind of database than the store's; pass InTx one of the store's", errors.ErrUnsupported)

// InTx makes a Put or Delete of [scheduling.Instances] part of the caller's transaction, so that
// it takes effect if and only if that commits. The transaction must be on the database of the
// field's scheduler; a scheduler that has none refuses the call.
//
// It takes a *sql.Tx, a pgx.Tx, a *sqlx.Tx, the *gorm.DB of a transaction, and the *Tx of an ent
// client with the feature sql/execquery. With sqlc, pass what WithTx was given. The call fails for a handle
// that is no transaction, such as a pool or a connection.
//
// Until the transaction ends, that instance does not begin a run. Others go on, except on SQLite,
// which has one writer at a time.
func InTx(tx any) scheduling.WriteOption {
	found := findTx(tx)
	return func(o *instance.Options) { o.Tx = found }
}

// InPgxTx is [InTx].
//
// Deprecated: InTx takes a pgx.Tx too.
func InPgxTx(tx any) scheduling.WriteOption { return InTx(tx) }

// A callerTx has one of its fields set.
type callerTx struct {
	sql sqlTx
	pgx sender
	// refusal says why the caller's handle cannot be used.
	refusal error
}

func (callerTx) IsTransaction() {}

func (s *sqlStore) runWithin(ctx context.Context, tx store.Tx, how access, f func(conn) error) (err error) {
	switch caller, ours := tx.(callerTx); {
	case !ours:
		err = errOtherDatabase
	case caller.refusal != nil:
		err = caller.refusal
	default:
		err = s.within(ctx, caller, how, f)
	}
	if err != nil {
		return fmt.Errorf("sqlstore: %w", err)
	}
	return nil
}
