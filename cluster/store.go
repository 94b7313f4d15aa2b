package cluster

import (
	"context"
	"time"
)

// A Store keeps one row for each task, and a clock. It knows nothing of schedules or
// leases: those are in a row's data, which changes only by compare-and-swap.
// Packages sqlstore and redisstore have stores; storetest checks another.
//
// A store may also be a [ShareStore], a [BatchStore] or an [InstanceStore].
//
// Its methods are called concurrently. Rows of different namespaces never meet.
type Store interface {
	// Poll reads the clock, and up to limit rows that are due by it, earliest first.
	// It passes over the rows named in skip. The limit may be 0.
	Poll(ctx context.Context, namespace string, limit int, skip []string) (Poll, error)
	// Load gives those of the named rows that exist, in any order.
	Load(ctx context.Context, namespace string, names []string) ([]Row, error)
	// Swap writes each row atomically if its condition holds, and tells which it
	// wrote. The names are distinct. After an error, any of them may be written.
	// A row that someone has locked is best left unwritten, so that the others need not wait.
	Swap(ctx context.Context, namespace string, swaps []Swap) (written []bool, err error)
	// Delete removes a row, if it exists.
	Delete(ctx context.Context, namespace, name string) error
}

// A Row is what a [Store] keeps under one name.
type Row struct {
	// Name is UTF-8 text without NUL, of up to 255 bytes. It may be empty.
	Name string
	// Version is a positive number that is new for each write.
	Version int64
	// Due is when Poll begins to give the row, in whole microseconds; zero for never.
	Due time.Time
	// Data is UTF-8 text without NUL.
	Data string
}

// A Swap writes Row if there is none of that name, or if the stored version is
// Replaces. It also succeeds if the stored version is Row's own, so that it can be
// repeated when an answer is lost.
type Swap struct {
	Row
	Replaces int64
}

// A Poll is the answer of [Store.Poll].
type Poll struct {
	Now  time.Time
	Rows []Row
	// Next is the earliest Due that is later than Now, or zero if there is none.
	// It may be left zero when Rows has reached the limit.
	Next time.Time
}
