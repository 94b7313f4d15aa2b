package cluster

import (
	"context"
	"time"
)

// A ShareStore is a [Store] that can give each replica its own share of the due rows.
// Without it every replica wakes for every row, and all but one lose the claim.
type ShareStore interface {
	Store
	// PollShare is Poll for the rows of one share. Next is that share's too, and may be
	// left zero if it is more than two seconds after Now.
	PollShare(ctx context.Context, namespace string, limit int, skip []string, share Share) (Poll, error)
}

// A Share is the rows whose Version, divided by Of, leaves Index.
type Share struct {
	Index, Of int64
	// Behind, unless it is zero, adds the rows of other shares that are due by then.
	Behind time.Time
}

// A BatchStore is a [Store] that keeps two more things for a row, in tables or keys of
// their own: an annex, and a long history. Shards, followers, backfills and the long
// history need it. Swap leaves both as they are, and Delete removes the annex.
type BatchStore interface {
	Store
	// PrepareBatches makes the tables if they are missing. If it may not, its error says
	// what to apply. No other method makes them.
	PrepareBatches(ctx context.Context) error
	// LoadAnnexed is Load, with each row's annex as of the same moment. While the tables
	// are missing, every annex is empty.
	LoadAnnexed(ctx context.Context, namespace string, names []string) ([]AnnexedRow, error)
	// SwapAnnexed is Swap. A row's annex and entries are written if and only if the row is.
	SwapAnnexed(ctx context.Context, namespace string, swaps []AnnexedSwap) (written []bool, err error)
	// ReadHistory gives the entries that match, in falling order of Scheduled and then ID.
	// Its cost follows the size of the page, and not that of the history.
	ReadHistory(ctx context.Context, namespace string, query HistoryEntryQuery) ([]HistoryEntry, error)
	// PruneHistory removes up to limit entries that were recorded before that time, and
	// gives their number.
	PruneHistory(ctx context.Context, namespace string, before time.Time, limit int) (int, error)
}

// An AnnexedRow is a row and its annex, which is UTF-8 text without NUL.
type AnnexedRow struct {
	Row
	Annex string
}

// An AnnexedSwap is a swap and what is written with it.
type AnnexedSwap struct {
	Swap
	// Annex replaces the row's annex, unless it is nil. Empty text removes it.
	Annex *string
	// Entries join the history under the row's name. One that is there already is passed over.
	Entries []HistoryEntry
}

// A HistoryEntry is one record in a long history. Scheduled and ID identify it among those of
// its row. Its times are in whole microseconds.
type HistoryEntry struct {
	Scheduled time.Time
	// ID is positive.
	ID       int64
	Recorded time.Time
	// Outcome is up to 32 ASCII letters.
	Outcome string
	// Data is UTF-8 text without NUL.
	Data string
}

// A HistoryEntryQuery asks for a page of one row's long history.
type HistoryEntryQuery struct {
	Name string
	// From is the earliest Scheduled to give.
	From time.Time
	// Before and BeforeID bound the other end: an entry matches if its Scheduled is
	// earlier than Before, or is Before and its ID is less than BeforeID.
	Before   time.Time
	BeforeID int64
	// Outcome, unless it is empty, is the only one to give.
	Outcome string
	Limit   int
}
