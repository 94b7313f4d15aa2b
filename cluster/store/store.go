// Package store is the contract between the cluster scheduler and a database. It is for whoever
// writes a store; package storetest checks one, and package memstore is the shortest example.
//
// A store keeps rows, a long history and a clock. It knows nothing of schedules or leases, which
// are in a row's State. A row waits in a queue until it is due, is claimed by one replica, and
// otherwise changes only by compare-and-swap.
//
// All times are in whole microseconds, by the store's own clock, and the zero time stands for
// none. All text is UTF-8 without NUL, and is compared byte for byte. Rows of different namespaces
// never meet. The cost of a call follows the rows that it gives or writes, and not the number
// that are stored. Where that needs it, a call about a queue may be half a minute late to find a row that
// another process has written with a Due that was seconds past.
package store

import (
	"context"
	"time"
)

// A Store is called from many goroutines and processes at once. After an error, any part of a
// write may have been applied. If its client sends a command again by itself, the store must apply
// that once, and give the first answer or an error.
type Store interface {
	// Peek reads the clock, and gives the earliest Due in each of the queues, in their order.
	Peek(ctx context.Context, namespace string, queues []string) (now time.Time, first []time.Time, err error)
	// Claim takes rows that are due, earliest first, and passes over those that someone has locked.
	Claim(ctx context.Context, namespace string, request ClaimRequest) (Claimed, error)
	// Swap applies each swap whose condition holds, and tells which. Their IDs are distinct. It
	// passes over rows that someone has locked, so that the others need not wait.
	Swap(ctx context.Context, namespace string, swaps []Swap) (written []bool, err error)
	// SwapPairs is Swap for pairs, of which it applies both swaps or neither, whatever fails. Where
	// the condition of a second swap does not hold, it may refuse the other pairs too.
	SwapPairs(ctx context.Context, namespace string, pairs [][2]Swap) (written []bool, err error)
	// Put is Swap for a user's call. It waits for locks on the rows, and is part of tx unless that is nil.
	Put(ctx context.Context, namespace string, tx Tx, swaps []Swap) (written []bool, err error)

	// Get reads the clock, and gives those of the rows that exist, in any order. Within a
	// transaction it gives their latest versions, and locks them.
	Get(ctx context.Context, namespace string, tx Tx, ids []ID) (now time.Time, rows []Row, err error)
	// List gives rows of one name, in the order of their keys.
	List(ctx context.Context, namespace string, query ListQuery) ([]Row, error)
	// Queued gives rows of one queue, earliest first.
	Queued(ctx context.Context, namespace string, query QueueQuery) ([]Row, error)
	// Queues names, in order, up to limit of the queues that have rows and sort later than after.
	// It may include one whose rows have no time.
	Queues(ctx context.Context, namespace, after string, limit int) ([]string, error)
	// Groups names, in order, groups that have rows in a queue. Its cost follows their number, however
	// many rows each has.
	Groups(ctx context.Context, namespace string, query GroupQuery) ([]string, error)
	// Count counts rows up to a limit, which its cost follows.
	Count(ctx context.Context, namespace string, query CountQuery) (int, error)
	// Owed gives the earliest OwedSince among the rows of that name.
	Owed(ctx context.Context, namespace, name string) (time.Time, error)

	// History gives the entries that match, in falling order of their positions.
	History(ctx context.Context, namespace string, query HistoryQuery) ([]Entry, error)
	// Prune removes up to limit entries that were recorded before that time, and gives their number.
	Prune(ctx context.Context, namespace string, before time.Time, limit int) (int, error)
	// Erase removes up to limit entries of that name whose keys begin with prefix, and gives their number.
	Erase(ctx context.Context, namespace, name, prefix string, limit int) (int, error)
}

// Volatile is a [Store] whose server may be set up to forget. A task is then declared again, but
// an instance would be gone, so the scheduler refuses instances unless CheckDurable gives nil.
type Volatile interface{ CheckDurable() error }

// A Tx is a transaction of the user's, as an option such as sqlstore.InTx wraps it. A store
// that cannot write within it must fail with [errors.ErrUnsupported].
type Tx interface{ IsTransaction() }

// An ID names a row. Name and Key have up to 255 bytes each, and either may be empty.
type ID struct{ Name, Key string }

// A Row is a declared task, whose key is empty, or an instance, or some of the scheduler's bookkeeping.
type Row struct {
	ID
	// Version is positive, and new for each write.
	Version int64
	// Queue, of up to 300 bytes, is where the row waits for Due. Without a queue or a time it is
	// never due, and no call about a queue gives it.
	Queue string
	Due   time.Time
	// Group, of up to 100 bytes, lets the row be claimed apart from the rest of its queue. Most rows
	// have none, and no row without a queue and a time has one. Claim clears it.
	Group string
	// Failed and OwedSince are for [ListQuery] and [Store.Owed]. Few rows have either.
	Failed    bool
	OwedSince time.Time
	// ClaimedAt and Holder are set by Claim, and cleared by the next swap.
	ClaimedAt time.Time
	Holder    string
	// State is the scheduler's, and may take a megabyte. Data is an instance's JSON, of up to 256 KiB.
	State, Data string
}

// Running is the queue to which Claim moves rows.
const Running = "running"

// A ClaimRequest asks for up to Limit rows of Queue. Each gets that Version and Holder, and the present
// as ClaimedAt. It moves to the queue [Running], where it is due Lease after the present.
type ClaimRequest struct {
	Queue   string
	Limit   int
	Version int64
	Holder  string
	Lease   time.Duration
	// From, unless it is zero, lets the store pass over rows that are due before it, and so over
	// what earlier claims have left in an index.
	From time.Time
	// NoNext lets the store leave Next zero, since the claim is expected to be full.
	NoNext bool
	// Groups, unless it is empty, has the only rows to take. It names up to 1,000 distinct groups, whose
	// limits add up to Limit. The store then ignores From, and may leave Next zero.
	Groups []GroupClaim
}

// A GroupClaim asks for up to Limit rows of Group. From is as in a [ClaimRequest].
type GroupClaim struct {
	Group string
	Limit int
	From  time.Time
}

// Claimed is the answer to a [ClaimRequest].
type Claimed struct {
	// Rows are as the claim left them, in any order.
	Rows []Row
	// Next is the earliest Due in the queue that is later than the present. It may be left zero
	// when Rows has reached the limit.
	Next time.Time
}

// A Swap writes Row, but for its ClaimedAt and Holder, if the stored row has the version Replaces.
// If Replaces is zero, it writes only if there is no row.
type Swap struct {
	Row
	Replaces int64
	// Before, unless it is zero, lets a new row be written only while the clock is earlier. It needs a Replaces of zero.
	Before time.Time
	// KeepData leaves the stored Data as it is. Remove removes the row instead of writing it.
	// Both need a Replaces.
	KeepData, Remove bool
	// Entries join the long history if and only if the swap is applied. One whose name and
	// position are there already is passed over.
	Entries []Entry
}

// A ListQuery asks for up to Limit rows of Name whose keys are From or later.
type ListQuery struct {
	Name, From string
	// Failed leaves out the rows without that mark.
	Failed bool
	Limit  int
}

// A QueueQuery asks for up to Limit rows of Queue.
type QueueQuery struct {
	Queue string
	// Until, unless it is zero, is the latest Due to give.
	Until time.Time
	// Name, unless it is empty, is the only one to give. The store may look at the whole queue for it.
	Name  string
	Limit int
}

// A GroupQuery asks for up to Limit groups of Queue that sort later than After.
type GroupQuery struct {
	Queue, After string
	Limit        int
}

// A CountQuery asks how many rows of Queue are due or, if that is empty, how many of the name
// FailedOf have the mark Failed. The answer stops at Limit.
type CountQuery struct {
	Queue, FailedOf string
	// Later counts the rows of Queue that are not due yet, in place of those that are.
	Later bool
	// Groups, unless it is empty, has the only ones of Queue to count. It names up to 1,000 distinct groups.
	Groups []string
	Limit  int
}
