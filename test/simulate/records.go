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
	// The rules for followers and instances need none of these.
	needed := slices.ContainsFunc(w.current(), func(d definition) bool {
		return d.name == written.Name && d.schedule.Kind != check.Follower && d.schedule.Kind != check.Method
	})
	if !needed || written.Remove {
		return
	}
	records := must(must(stored.Decode(written.State)).History.Records())
	w.locked(func() {
		for _, r := range records {
			w.addRecord(written.Name, r)
		}
	})
}

// addRecord keeps the earliest report of each drop and crash. The lock is held.
func (w *world) addRecord(task string, r plan.Record) {
	h, scheduled := w.history, r.Scheduled.In(nil).Sub(w.epoch)
	switch r.Outcome {
	case plan.Dropped:
		drop := check.Drop{Task: task, First: scheduled, Count: r.Count, Reason: scheduling.DropReason(r.Reason), At: w.now()}
		if !slices.ContainsFunc(h.Drops, func(d check.Drop) bool { d.At = drop.At; return d == drop }) {
			h.Drops = append(h.Drops, drop)
		}
	case plan.Crashed:
		takeover := check.Takeover{Task: task, Process: r.Holder, Scheduled: scheduled, Manual: r.Manual, Claimed: r.Start.In(nil).Sub(w.epoch), At: w.now()}
		if !slices.ContainsFunc(h.Takeovers, func(o check.Takeover) bool { o.At = takeover.At; return o == takeover }) {
			h.Takeovers = append(h.Takeovers, takeover)
		}
	default:
	}
}
