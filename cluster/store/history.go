package store

import (
	"cmp"
	"time"
)

// An Entry is one record in the long history. It has the name of the row that it was written with,
// and outlasts that row.
type Entry struct {
	Position
	Recorded time.Time
	// Outcome is up to 32 ASCII letters.
	Outcome string
	Data    string
}

// A Position identifies an entry among those of one name, and orders them.
type Position struct {
	Scheduled time.Time
	// Serial is positive in an entry.
	Serial int64
	// Key is that of the entry's row.
	Key string
}

// Compare orders positions by their fields in turn.
func (p Position) Compare(other Position) int {
	return cmp.Or(p.Scheduled.Compare(other.Scheduled), cmp.Compare(p.Serial, other.Serial), cmp.Compare(p.Key, other.Key))
}

// A HistoryQuery asks for up to Limit entries of Name.
type HistoryQuery struct {
	Name string
	// From is the earliest Scheduled to give. Before is a position, and only earlier ones are given.
	// Neither time is ever zero.
	From   time.Time
	Before Position
	// Key and Outcome, unless they are empty, are the only ones to give. The store may have to look
	// through the range for an outcome, but not for a key.
	Key, Outcome string
	Limit        int
}
