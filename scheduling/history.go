package scheduling

import (
	"context"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// A history is a task's latest records, in a ring. Most tell of a first attempt that succeeded
// or of a misfire, and are packed into a fifth of the space. The others are kept whole.
type history struct {
	packed []packedRecord
	whole  []*plan.Record // nil until one is needed, and then in step with packed
	oldest int

	// The latest attempt is kept apart, since drops may push it out of the ring.
	lastPacked packedRecord
	lastWhole  *plan.Record
}

type packedRecord struct {
	scheduled, start plan.Time
	// size is the duration of a success, or minus the count of a misfire.
	size int64
}

// pack gives a record in one form or the other.
func pack(r *plan.Record) (packedRecord, *plan.Record) {
	switch {
	case r.Shards > 0 || r.Backfill:
	case r.Reason == plan.DropMisfire:
		return packedRecord{r.Scheduled, r.Start, -int64(r.Count)}, nil
	case r.Outcome == plan.Succeeded && r.Attempt == 1 && !r.Manual && r.Lateness == r.Start.Sub(r.Scheduled):
		return packedRecord{r.Scheduled, r.Start, int64(r.Duration)}, nil
	}
	whole := *r
	return packedRecord{}, &whole
}

func unpack(p packedRecord, whole *plan.Record) plan.Record {
	if whole != nil {
		return *whole
	}
	r := plan.Record{Scheduled: p.scheduled, Start: p.start, Lateness: p.start.Sub(p.scheduled)}
	if p.size < 0 {
		r.Outcome, r.Reason, r.Count = plan.Dropped, plan.DropMisfire, int(-p.size)
	} else {
		r.Outcome, r.Attempt, r.Duration = plan.Succeeded, 1, time.Duration(p.size)
	}
	return r
}

// add keeps a record, in place of the oldest if there are size already.
func (h *history) add(r *plan.Record, size int) {
	packed, whole := pack(r)
	if r.Outcome != plan.Dropped {
		h.lastPacked, h.lastWhole = packed, whole
	}
	if size == 0 {
		return
	}
	if len(h.packed) == 1 && size > 1 { // Not before, since many a task runs only once.
		h.packed = append(make([]packedRecord, 0, size), h.packed...)
	}
	if h.whole == nil && whole != nil {
		h.whole = make([]*plan.Record, size)
	}
	i := len(h.packed)
	if i < size {
		h.packed = append(h.packed, packed)
	} else {
		i, h.oldest = h.oldest, (h.oldest+1)%size
	}
	h.packed[i] = packed
	if h.whole != nil {
		h.whole[i] = whole
	}
}

// at gives the nth record, counting from the oldest.
func (h *history) at(n int) plan.Record {
	i := (h.oldest + n) % len(h.packed)
	if h.whole == nil {
		return unpack(h.packed[i], nil)
	}
	return unpack(h.packed[i], h.whole[i])
}

// all gives the records, oldest first.
func (h *history) all() []plan.Record {
	records := make([]plan.Record, len(h.packed))
	for n := range records {
		records[n] = h.at(n)
	}
	return records
}

// last gives the latest attempt.
func (h *history) last() plan.Record { return unpack(h.lastPacked, h.lastWhole) }

// History implements [Controller]. See [WithHistory].
func (r *ReschedulingRunnable) History(context.Context) ([]Record, error) {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	if r.progress == nil {
		return nil, nil
	}
	return recordsOf(r.name, "", r.progress.history.all(), r.progress.Zone), nil
}

// Running implements [RunLister]. Its records have only Run, Start and Report.
func (r *ReschedulingRunnable) Running(context.Context) ([]Record, error) {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	return r.running(), nil
}

func (r *ReschedulingRunnable) running() []Record {
	if r.progress == nil {
		return nil
	}
	var begun []plan.Record
	for _, c := range r.runner.running {
		if turn := r.progress.Turn(c.id); c.task == r && turn != nil {
			begun = append(begun, turn.Running(c.reportSoFar()))
		}
	}
	return recordsOf(r.name, r.key(), begun, r.progress.Zone)
}
