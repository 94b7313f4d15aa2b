package sqlstore

import (
	"context"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// A dialect is what differs between the databases.
type dialect interface {
	connections
	phrases

	// tables gives the statements that create the tables. They may be repeated.
	tables() []string
	has(ctx context.Context, c conn, table string) (bool, error)
	// create runs such statements, while other replicas may be doing the same.
	create(ctx context.Context, statements []string) error

	// claim follows [store.Store.Claim], for a queue that has a name.
	claim(ctx context.Context, namespace string, request store.ClaimRequest) (store.Claimed, error)
	// swap follows [store.Store.Swap], for one batch in the order of its IDs. It gives those that it wrote.
	// Its connection has the access that swapAccess gives, or a transaction.
	swap(ctx context.Context, c conn, namespace string, swaps []store.Swap, locked onLocked) ([]store.ID, error)
	swapAccess() access
	// lock is [phrases.rows] within a caller's transaction: it gives the latest versions, and locks them.
	lock(ctx context.Context, c conn, namespace string, ids []store.ID) (answer, error)
}

// onLocked says what a statement does about a row that someone else has locked, as the clause that locks its own.
type onLocked string

const (
	passOver onLocked = "FOR UPDATE SKIP LOCKED"
	waitFor  onLocked = "FOR UPDATE"
)

// connections are the ways to reach a database.
type connections interface {
	// use calls f on a connection of the store's pool. It calls f again if the database undid its
	// work because of a rival's.
	use(ctx context.Context, how access, f func(conn) error) error
	// within calls f in a caller's transaction.
	within(ctx context.Context, tx callerTx, how access, f func(conn) error) error
}

// An access says what a call needs of its connection. The zero value is for reading.
type access struct {
	// writes is for a call that writes rows or locks them.
	writes bool
	// atomic asks for a transaction. Without one, each statement may commit by itself.
	atomic bool
	// waits is for a call that may wait for a lock for as long as a user holds it.
	waits bool
}

// phrases are the parts from which the shared statements are written.
type phrases interface {
	// chunk is how many rows, IDs or queues one statement may list.
	chunk() int
	table(name string) query
	// collation follows a column of a secondary index's prefix, where that is compared or sorted.
	collation() string
	// now is the clock in Unix microseconds.
	now() query
	// first selects up to limit rows of a selection. It may be part of a UNION.
	first(columns string, rows selection, limit int) query
	// deleteFirst deletes the entries of the long history that first would give.
	deleteFirst(rows selection, limit int) query
	// elapsed is the microseconds that the statement has taken so far, or zero where no queue needs a floor.
	elapsed() query
	// heads selects the queue, the due time and a zero, for the first row that each probe finds.
	heads(namespace string, probes []probe) query
	// distinct selects up to limit values that the last column of the index's prefix has after the given one,
	// where the columns before it have those of prefix. It skips from each value to the next.
	distinct(i index, prefix []any, after string, limit int) query
	// inGroups selects up to limit rows of those groups of a queue that meet a condition on their time.
	inGroups(namespace, queue string, groups []string, due query, limit int) query
	// rows selects the rows that have those IDs, which are in order.
	rows(columns, namespace string, ids []store.ID) query
	// before is the condition that an entry comes before a position.
	before(p store.Position) query
	// ifAbsent ends an INSERT so that it passes over the rows that the table has. As many rows
	// count as affected as the statement has if and only if all of them are inserted.
	ifAbsent(table string) query
}

// micros gives a time as it is stored: in Unix microseconds, or NULL for none.
func micros(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	n := t.UnixMicro()
	return &n
}
