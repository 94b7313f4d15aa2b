package saved

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/plan"
)

var errShutOut = fmt.Errorf("%w, and another attempt may have the work; roll back, and return", lease.ErrLost)

// A Writer is one attempt's hold on the row of its work. Set its exported fields before the first call.
type Writer struct {
	Link  *link.Link
	Ref   Ref
	Claim int64

	// No call to the store is made under mu, since that may wait for another of the attempt's transactions.
	mu sync.Mutex
	// confirmed is a time, by the store's clock, from which the attempt's claim was leased.
	confirmed plan.Time
	// first is the row as it was when the attempt began, and latest the one that its next write expects.
	// Each is nil for no row.
	first, latest *Row
	// wrote is set from the first try of a write, and completing from that of a completion.
	wrote, completing bool
	// unsure is set once a write may or may not have taken effect.
	unsure bool
	ended  bool
}

// Confirm notes that the attempt's claim was leased from that time or later.
func (w *Writer) Confirm(at plan.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.confirmed = max(w.confirmed, at)
}

// TurnTo names the attempt's work, and forgets what was read of any other. It is called before the attempt begins.
func (w *Writer) TurnTo(ref Ref) { w.Ref, w.first, w.latest = ref, nil, nil }

// Resume reads what earlier attempts have left. It is called before the attempt begins, and only if they
// may have left something.
func (w *Writer) Resume() error {
	row, err := Load(w.Link, w.Ref)
	w.first, w.latest = &row, &row
	return err
}

// Resumed gives what Resume has read, if it was called.
func (w *Writer) Resumed() Row { return orNone(w.first) }

// LastCheckpoint asks the store only if the attempt cannot know.
func (w *Writer) LastCheckpoint(ctx context.Context) (string, error) {
	w.mu.Lock()
	latest, unsure := orNone(w.latest), w.unsure
	w.mu.Unlock()
	if !unsure {
		return latest.Data, nil
	}
	_, row, err := w.get(ctx, nil, w.Ref.ID())
	return row.Data, err
}

func orNone(row *Row) Row {
	if row == nil {
		return Row{}
	}
	return *row
}

// Checkpoint stores one, within tx unless that is nil.
func (w *Writer) Checkpoint(ctx context.Context, tx store.Tx, state string) error {
	return w.write(ctx, tx, state, 0)
}

// Complete marks the work as done, within tx unless that is nil.
func (w *Writer) Complete(ctx context.Context, tx store.Tx) error {
	return w.write(ctx, tx, "", w.Link.Clock.Now())
}

func (w *Writer) write(ctx context.Context, tx store.Tx, data string, completed plan.Time) error {
	row, err := w.begin(completed != 0)
	for expected := row.Version; err == nil; {
		next := Row{Ref: w.Ref, Version: row.Version, Data: data, Writer: w.Claim, Writes: row.Writes + 1, Fenced: row.Fenced, Completed: completed}
		swap := next.swap(w.Link, w.Ref.ID())
		var written bool
		written, err = put(ctx, w.Link, tx, swap)
		if written && (row.Version == 0 || row.Version != expected) {
			err = w.checkClock(ctx, tx)
		}
		if written && err == nil {
			next.Version = swap.Version
			w.follow(tx, &next, row.Version == 0)
			return nil
		}
		if err == nil {
			row, err = w.reread(ctx, tx, row.Version)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsure = w.wrote
	return err
}

// begin gives the row that a write expects.
func (w *Writer) begin(completing bool) (Row, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return Row{}, inside.ErrEnded
	}
	row := orNone(w.latest)
	if row.Version == 0 && !w.confirmedAt(w.Link.Clock.Now()) {
		return row, errShutOut
	}
	w.wrote, w.completing = true, w.completing || completing
	return row, nil
}

// confirmedAt reports that the confirmed lease has not ended by that time. The lock is held.
func (w *Writer) confirmedAt(now plan.Time) bool {
	return now.Sub(w.confirmed) < time.Duration(w.Link.Timing)
}

// reread follows a write that did not find the version it expected, and gives the row if the attempt may write over it.
func (w *Writer) reread(ctx context.Context, tx store.Tx, expected int64) (Row, error) {
	_, row, err := w.get(ctx, tx, w.Ref.ID())
	switch {
	case err != nil:
		return row, err
	case row.Completed != 0:
		return row, inside.ErrCompleted
	case row.Writer != w.Claim && row.Writes != orNone(w.first).Writes:
		return row, errShutOut
	case row.Version == expected:
		return row, link.ErrLocked
	}
	return row, nil
}

// checkClock follows a write that found no row, or another than the attempt knew. Its fence may then have been removed.
func (w *Writer) checkClock(ctx context.Context, tx store.Tx) error {
	now, _, err := w.get(ctx, tx)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil && !w.confirmedAt(now) {
		return errShutOut
	}
	return err
}

// follow comes after a write that has succeeded.
func (w *Writer) follow(tx store.Tx, row *Row, created bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsure = w.unsure || tx != nil || row.Completed != 0
	// No write may expect a completion. Nor may one expect a row that a rollback can take away: MySQL would
	// then lock the gap where it was, and so hold up other work.
	if row.Completed == 0 && (tx == nil || !created) {
		w.latest = row
	}
}

// get reads the store's clock, and up to one row.
func (w *Writer) get(ctx context.Context, tx store.Tx, ids ...store.ID) (plan.Time, Row, error) {
	now, rows, err := w.Link.Store.Get(ctx, w.Link.Namespace, tx, ids)
	if len(rows) == 0 {
		return plan.TimeOf(now), Row{}, err
	}
	return plan.TimeOf(now), decode(rows[0]), err
}

// End refuses all further writes. It tells whether the attempt has tried any, and whether it has tried to complete.
func (w *Writer) End() (wrote, completing bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
	return w.wrote, w.completing
}

// put waits for any transaction that has the row, so it must not share a call with the link's own writes.
func put(ctx context.Context, l *link.Link, tx store.Tx, swap store.Swap) (bool, error) {
	written, err := l.Store.Put(ctx, l.Namespace, tx, []store.Swap{swap})
	return err == nil && written[0], err
}
