package saved

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
)

// Fence sees that a claim's attempt writes nothing more, and gives the row as that has left it. It waits for
// a transaction of that attempt's that has the row, and gives [link.ErrLocked] if that outlasts its patience.
func Fence(ctx context.Context, l *link.Link, ref Ref, claim int64, patience time.Duration) (Row, error) {
	for ctx.Err() == nil {
		row, err := Load(l, ref)
		if err != nil || row.Fenced == claim || row.Completed != 0 {
			return row, err
		}
		row.Ref, row.Writer, row.Writes, row.Fenced = ref, 0, row.Writes+1, claim
		if written, err := putFence(ctx, l, row, patience); written || err != nil {
			return row, err
		}
	}
	return Row{}, context.Cause(ctx)
}

// putFence tells a lock from a stall of the store by whether a later write to another row overtakes it.
func putFence(ctx context.Context, l *link.Link, row Row, patience time.Duration) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var overtaken atomic.Bool
	defer time.AfterFunc(patience/2, func() { overtaken.Store(touchReport(ctx, l, row.Ref)) }).Stop()
	written, err := put(ctx, l, nil, row.swapKeepingData(l, row.ID()))
	if errors.Is(err, context.DeadlineExceeded) && overtaken.Load() {
		return false, link.ErrLocked
	}
	return written, err
}

// touchReport writes the row of a work's report as it is, and reports whether the store took that.
func touchReport(ctx context.Context, l *link.Link, ref Ref) bool {
	rows, err := l.LoadAll(ctx, []store.ID{ref.ReportID()})
	if err != nil {
		return false
	}
	row := decode(rows[0].Row)
	row.Ref = ref
	written, _ := put(ctx, l, nil, row.swapKeepingData(l, ref.ReportID()))
	return written
}
