package simulate

import (
	"slices"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
)

// readRecords adds the drops and crashes that a task's stored history tells of. An event dies with
// its process, and a row keeps only ten records, so it is shown each version of each row.
func (w *world) readRecords(written store.Swap) {
	written.Name = firstName(written.Name)
	isSchedule := slices.Contains(w.history.Tasks, written.Name) && (written.Name != method || written.Key != "")
	if !isSchedule || written.Remove || stored.MovedTo(written.Row) != "" {
		return
	}
	records := must(must(stored.Decode(written.State)).History.Records())
	w.locked(func() {
		for _, r := range records {
			w.addRecord(written.ID, r)
		}
	})
}

// addRecord keeps the earliest report of each drop and crash. The lock is held.
func (w *world) addRecord(id store.ID, r plan.Record) {
	h, scheduled := w.history, r.Scheduled.In(nil).Sub(w.epoch)
	switch r.Outcome {
	case plan.Dropped:
		drop := check.Drop{Task: id.Name, First: scheduled, Count: r.Count, Reason: scheduling.DropReason(r.Reason), At: w.now()}
		if id.Key == "" && !slices.ContainsFunc(h.Drops, func(d check.Drop) bool { d.At = drop.At; return d == drop }) {
			h.Drops = append(h.Drops, drop)
		}
	case plan.Crashed:
		takeover := check.Takeover{
			Task: id.Name, Key: id.Key, Process: r.Holder, Scheduled: scheduled, Shard: int(r.Shard), Manual: r.Manual,
			Claimed: r.Start.In(nil).Sub(w.epoch), At: w.now(),
		}
		if !slices.ContainsFunc(h.Takeovers, func(o check.Takeover) bool { o.At = takeover.At; return o == takeover }) {
			h.Takeovers = append(h.Takeovers, takeover)
		}
	default:
	}
}
