package scheduling

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// A history is a task's latest records.
type history struct {
	ring        []packedRecord
	oldest      int
	lastAttempt packedRecord
}

// A packedRecord is a quarter of the size of a record. Most records tell of a first attempt
// that succeeded, for which three numbers are enough; any other is kept whole.
type packedRecord struct {
	scheduled, start plan.Time
	duration         time.Duration
	whole            *plan.Record
}

func pack(r *plan.Record) packedRecord {
	if r.Outcome == plan.Succeeded && r.Attempt == 1 && !r.Manual && r.Lateness == r.Start.Sub(r.Scheduled) {
		return packedRecord{scheduled: r.Scheduled, start: r.Start, duration: r.Duration}
	}
	whole := *r
	return packedRecord{whole: &whole}
}

func (p packedRecord) unpack() plan.Record {
	if p.whole != nil {
		return *p.whole
	}
	return plan.Record{
		Scheduled: p.scheduled, Start: p.start, Duration: p.duration, Lateness: p.start.Sub(p.scheduled),
		Attempt: 1, Outcome: plan.Succeeded,
	}
}

// add keeps a record, in place of the oldest if there are size already.
func (h *history) add(r *plan.Record, size int) {
	packed := pack(r)
	if r.Outcome != plan.Dropped {
		h.lastAttempt = packed
	}
	switch {
	case size == 0:
	case len(h.ring) < size:
		if h.ring == nil {
			h.ring = make([]packedRecord, 0, min(size, defaultHistory))
		}
		h.ring = append(h.ring, packed)
	default:
		h.ring[h.oldest] = packed
		if h.oldest++; h.oldest == size {
			h.oldest = 0
		}
	}
}

func (r *ReschedulingRunnable) record(p plan.Record, zone *time.Location) Record {
	return Record{
		Run:   Run{Name: r.name, Scheduled: p.Scheduled.In(zone), Attempt: p.Attempt, Lateness: p.Lateness, Manual: p.Manual},
		Start: p.Start.In(zone), Duration: p.Duration, Outcome: Outcome(p.Outcome), Err: p.Err, Reason: DropReason(p.Reason), Count: p.Count,
	}
}

// History implements [Controller]. See [WithHistory].
func (r *ReschedulingRunnable) History(context.Context) (records []Record, _ error) {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	if p := r.progress; p != nil {
		for _, packed := range slices.Concat(p.history.ring[p.history.oldest:], p.history.ring[:p.history.oldest]) {
			records = append(records, r.record(packed.unpack(), p.Zone))
		}
	}
	return records, nil
}

// Running gives the runs in flight, oldest first. Their records have only Run and Start.
func (r *ReschedulingRunnable) Running(context.Context) (records []Record, _ error) {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	if p := r.progress; p != nil {
		running := p.Running()
		slices.SortStableFunc(running, func(a, b plan.Record) int { return cmp.Compare(a.Start, b.Start) })
		for _, begun := range running {
			records = append(records, r.record(begun, p.Zone))
		}
	}
	return records, nil
}
