package scheduling

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// A history is a task's latest records. Most tell of a first attempt that succeeded or of a misfire,
// and are packed into a tenth of the space. The others are kept whole.
type history struct {
	// log has count entries, oldest first. That of the latest attempt begins at lastAt.
	log           []byte
	count, lastAt int32
	whole         *wholeRecords // nil until one is needed
}

type wholeRecords struct {
	// records has one for each entry that is zero.
	records []*plan.Record
	// last is the latest attempt if that is whole, or if drops have pushed it out of the log.
	last *plan.Record
}

// An entry is a packed record, or zero in place of a whole one.
type entry struct {
	scheduled plan.Time
	lateness  int64
	// size is the duration of a success, or minus the count of a misfire.
	size int64
}

const longestEntry = 8 + 2*binary.MaxVarintLen64

func pack(r *plan.Record) entry {
	switch lateness := int64(r.Start - r.Scheduled); {
	case r.Shards > 0 || r.Backfill:
	case r.Reason == plan.DropMisfire:
		return entry{r.Scheduled, lateness, -int64(r.Count)}
	case r.Outcome == plan.Succeeded && r.Attempt == 1 && !r.Manual && r.Lateness == r.Start.Sub(r.Scheduled):
		return entry{r.Scheduled, lateness, int64(r.Duration)}
	}
	return entry{}
}

func (e entry) unpack() plan.Record {
	r := plan.Record{Scheduled: e.scheduled, Start: e.scheduled + plan.Time(e.lateness)}
	r.Lateness = r.Start.Sub(r.Scheduled)
	if e.size < 0 {
		r.Outcome, r.Reason, r.Count = plan.Dropped, plan.DropMisfire, int(-e.size)
	} else {
		r.Outcome, r.Attempt, r.Duration = plan.Succeeded, 1, time.Duration(e.size)
	}
	return r
}

func (e entry) appendTo(log []byte) []byte {
	log = binary.LittleEndian.AppendUint64(log, uint64(e.scheduled))
	return binary.AppendVarint(binary.AppendVarint(log, e.lateness), e.size)
}

// firstEntry reads the one with which the log begins, and gives its length.
func firstEntry(log []byte) (e entry, length int) {
	lateness, n := binary.Varint(log[8:])
	size, m := binary.Varint(log[8+n:])
	return entry{plan.Time(binary.LittleEndian.Uint64(log)), lateness, size}, 8 + n + m
}

func (h *history) ensureWhole() *wholeRecords {
	if h.whole == nil {
		h.whole = &wholeRecords{}
	}
	return h.whole
}

// add keeps a record, in place of the oldest if there are size already. It keeps one even if size is zero.
func (h *history) add(r *plan.Record, size int) {
	attempt := r.Outcome != plan.Dropped
	if int(h.count) == max(size, 1) {
		h.removeOldest(!attempt)
	}
	e := pack(r)
	var whole *plan.Record
	if e == (entry{}) {
		whole = new(plan.Record)
		*whole = *r
		h.ensureWhole().records = append(h.ensureWhole().records, whole)
	}
	if attempt {
		h.lastAt = int32(len(h.log))
		if h.whole != nil {
			h.whole.last = whole
		}
	}

	encoded := e.appendTo(make([]byte, 0, longestEntry))
	if h.count > 0 && len(h.log)+len(encoded) > cap(h.log) {
		// Room for all is made at once, but not for the first, since many a task runs only once.
		room := len(h.log) + max(size-int(h.count), 1)*len(encoded)
		h.log = append(slices.Grow([]byte(nil), room), h.log...)
	}
	h.log = append(h.log, encoded...)
	h.count++
}

// removeOldest sets the latest attempt aside, if that is the oldest and is still wanted.
func (h *history) removeOldest(keepLast bool) {
	e, length := firstEntry(h.log)
	switch {
	case e == (entry{}):
		h.whole.records[0] = nil
		h.whole.records = h.whole.records[1:]
	case keepLast && h.lastAt == 0 && e.size >= 0:
		last := e.unpack()
		h.ensureWhole().last = &last
	}
	h.log = h.log[:copy(h.log, h.log[length:])]
	h.count--
	h.lastAt = max(h.lastAt-int32(length), 0)
}

// all gives the records, oldest first.
func (h *history) all() []plan.Record {
	records, wholeSeen := make([]plan.Record, h.count), 0
	for i, log := 0, h.log; len(log) > 0; i++ {
		e, length := firstEntry(log)
		if e == (entry{}) {
			records[i] = *h.whole.records[wholeSeen]
			wholeSeen++
		} else {
			records[i] = e.unpack()
		}
		log = log[length:]
	}
	return records
}

// last gives the latest attempt. There must have been one.
func (h *history) last() plan.Record {
	if h.whole != nil && h.whole.last != nil {
		return *h.whole.last
	}
	e, _ := firstEntry(h.log[h.lastAt:])
	return e.unpack()
}

// History implements [Controller]. See [WithHistory].
func (r *ReschedulingRunnable) History(context.Context) ([]Record, error) {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	if r.progress == nil || r.runner.historySize == 0 {
		return nil, nil
	}
	return convert.Records(r.name, "", r.progress.history.all(), r.progress.Zone), nil
}

// Running gives the runs in flight, oldest first. Its records have only Run, Start and Report.
func (r *ReschedulingRunnable) Running(context.Context) ([]Record, error) {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	return r.runner.records(func(other *ReschedulingRunnable) bool { return other == r }), nil
}

// records gives one for each attempt in flight of the chosen runnables, oldest first. The lock is held.
func (n *runner) records(chosen func(*ReschedulingRunnable) bool) (records []Record) {
	for _, c := range n.running {
		if r := c.task; chosen(r) {
			if turn := r.progress.Turn(c.id); turn != nil {
				records = append(records, convert.Record(r.name, r.key(), turn.Running(c.reportSoFar()), r.progress.Zone))
			}
		}
	}
	return records
}
