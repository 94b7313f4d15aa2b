package cluster

import (
	"context"
	"time"
)

// An InstanceStore is a [Store] that also keeps a row for each of [scheduling.Instances], in a
// table or keys of their own. The cost of each call follows the rows that it gives or writes,
// and not the number that are stored. Times are in whole microseconds, by the store's clock.
type InstanceStore interface {
	Store
	// PrepareInstances makes the table if it is missing. If it may not, its error says what
	// to apply. It is called before any of the other methods.
	PrepareInstances(ctx context.Context) error
	// PutInstance writes a definition atomically, and reports whether it did.
	PutInstance(ctx context.Context, namespace, method string, put InstancePut) (written bool, err error)
	// PeekInstances reads the clock, and gives an InstancePeek for each method, in their order.
	PeekInstances(ctx context.Context, namespace string, methods []string) (now time.Time, peeks []InstancePeek, err error)
	// ClaimInstances takes rows that are due, earliest first, and gives them as they then are, in
	// any order. It passes over rows that someone has locked.
	ClaimInstances(ctx context.Context, namespace, method string, want InstanceClaimRequest) ([]InstanceRow, error)
	// ListInstances gives up to limit rows whose keys are from or later, in the byte order of their
	// keys. With failed it gives only those in [PhaseFailed].
	ListInstances(ctx context.Context, namespace, method, from string, failed bool, limit int) ([]InstanceRow, error)
	// ClaimedInstances gives all the rows in [PhaseClaimed], in any order.
	ClaimedInstances(ctx context.Context, namespace, method string) ([]InstanceRow, error)
	// SwapInstances applies each swap whose row has the version that it replaces, and gives their
	// keys, which are distinct. It passes over rows that someone has locked. After an error, any
	// of them may be applied.
	SwapInstances(ctx context.Context, namespace, method string, swaps []InstanceSwap) (keys []string, err error)
}

// An InstancePhase says what an instance's Due is the time for.
type InstancePhase int

// The phases. A store keeps them as these numbers.
const (
	PhaseWaiting InstancePhase = iota // for its schedule
	PhaseAsked                        // for a manual run
	PhaseClaimed                      // for the end of the claim's first lease
	PhaseFailed                       // for its removal
)

// An InstanceRow is what an [InstanceStore] keeps under one key. Its text is UTF-8 without NUL.
type InstanceRow struct {
	Key string
	// Version is positive, and changes with each write.
	Version int64
	// Schedule is empty in a row that has been deleted, and stays only until its claim is over.
	Schedule, Data string
	// Generation and Since are the version and the time of the put that began the schedule.
	Generation int64
	Since      time.Time

	Phase InstancePhase
	// Due is zero for never.
	Due   time.Time
	State string
	// Claim means nothing outside PhaseClaimed.
	Claim InstanceClaim
}

// An InstanceClaim is what [InstanceStore.ClaimInstances] notes in a row.
type InstanceClaim struct {
	ID     int64
	Holder string
	// Start is the time of the claim, and Generation the row's at that time.
	Start      time.Time
	Generation int64
}

// An InstancePut sets a row's Version, Schedule and Data, and makes the row if it is missing.
//
// Unless it is Recurring and the row has that Schedule already, it also sets Generation to Version
// and Since to the present and, if the row is not claimed, sets Due and [PhaseWaiting].
//
// With an empty Schedule it deletes, and writes only if there is a row with a schedule. That row is
// removed, unless it is claimed; then it is put, and its State is emptied.
type InstancePut struct {
	Key            string
	Version        int64
	Schedule, Data string
	Recurring      bool
	// IfAbsent has it write only if there is no row with a schedule.
	IfAbsent bool
	// Due is the row's. If it is zero, the row is due Delay after the present.
	Due   time.Time
	Delay time.Duration
	// Tx, unless it is nil, is the caller's transaction, such as a *sql.Tx. A store that cannot
	// write within it must fail with [errors.ErrUnsupported].
	Tx any
}

// An InstancePeek tells when a method's rows are due. A zero time stands for none.
type InstancePeek struct {
	// Waiting, Asked, Claimed and Failed are the earliest Due in each phase.
	Waiting, Asked, Claimed, Failed time.Time
	// Next is the earliest Due in PhaseWaiting that is later than the present.
	Next time.Time
}

// An InstanceClaimRequest asks for up to Limit rows of a phase. Each moves to [PhaseClaimed],
// gets ID as its Version and in its Claim, and is due Lease after the present.
type InstanceClaimRequest struct {
	Phase  InstancePhase
	Limit  int
	ID     int64
	Holder string
	Lease  time.Duration
	// Earliest, unless it is zero, lets the store pass over rows that are due before it, and so
	// over what earlier claims have left in an index.
	Earliest time.Time
}

// An InstanceSwap removes a row, or else sets the four fields after Remove.
type InstanceSwap struct {
	Key      string
	Replaces int64
	Remove   bool
	Version  int64
	Phase    InstancePhase
	Due      time.Time
	State    string
}
