package sqlstore

import (
	"database/sql"

	"github.com/jackc/pgx/v5"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/scheduling"
)

// InTx makes a Put or Delete of [scheduling.Instances] part of the caller's transaction, so that
// it takes effect if and only if that commits. The transaction must be on the database of the
// field's scheduler; a scheduler that has none refuses the call.
//
// Until the transaction ends, that instance does not begin a run. Others go on, except on SQLite,
// which has one writer at a time.
func InTx(tx *sql.Tx) scheduling.InstanceOption {
	return func(o *instance.Options) { o.Tx = tx }
}

// InPgxTx is [InTx] for a transaction of pgx's own interface.
func InPgxTx(tx pgx.Tx) scheduling.InstanceOption {
	return func(o *instance.Options) { o.Tx = pgxTx{tx} }
}

// pgxTx keeps a nil transaction from passing for none.
type pgxTx struct{ tx pgx.Tx }
