package stored

import (
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/plan"
)

// A stub stands under a former name, and says that the row with its key is under another. Since it has the
// ID that a process with the old name would write, the store's own locks keep that from making a second row.

// StubQueue has every stub, which is due when it may be removed.
const StubQueue = "stubs"

// StubLife is how long processes with the old name may go on after a takeover.
const StubLife = plan.Retention

// Stub gives one that leads from id to the same key under that name. Its state is empty.
func Stub(id store.ID, to string, now plan.Time) store.Row {
	return store.Row{ID: id, Queue: StubQueue, Due: Micros(now.Add(StubLife)), State: "{}", Data: to}
}

// MovedTo gives the name that a stub leads to. It is empty for any other row.
func MovedTo(row store.Row) string {
	if row.Queue != StubQueue {
		return ""
	}
	return row.Data
}

// Occupied reports a row that exists, and is no stub.
func Occupied(row store.Row) bool { return row.Version != 0 && row.Queue != StubQueue }

// A Takeover says that the rows of a former name have been this name's since At.
type Takeover struct {
	Name string `json:"name"`
	At   Stamp  `json:"at"`
}

// Lasts reports that what was written under the former name, and is kept for that long, may still be there.
func (t Takeover) Lasts(now plan.Time, kept time.Duration) bool {
	return now.Sub(t.At.Time())-StubLife < kept
}
