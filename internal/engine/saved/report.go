package saved

import (
	"context"
	"slices"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// An Attempt is one that has a claim on a work.
type Attempt struct {
	Ref
	Claim int64
}

// Publish stores the attempt's report for other replicas to read. No transaction of a user's locks that row.
func (a Attempt) Publish(l *link.Link, report *plan.Report) error {
	row := Row{Ref: a.Ref, Writer: a.Claim, Data: stored.EncodeReport(report)}
	return l.Edit(a.ReportID(), func(string) store.Row { return row.swap(l, a.ReportID()).Row })
}

// Withdraw removes the attempt's report, unless a later one has replaced it. What it fails to remove is left to [Tidy].
func (a Attempt) Withdraw(l *link.Link) {
	if row, err := l.Load(a.ReportID()); err == nil && decode(row.Row).Writer == a.Claim {
		_, _ = l.Swap(l.Removal(row), 0)
	}
}

// Reports gives what each of the attempts has published, and its checkpoint. It is nil for one that has neither.
func Reports(ctx context.Context, l *link.Link, attempts []Attempt) (reports []*plan.Report, _ error) {
	for chunk := range slices.Chunk(attempts, rowsAtOnce) {
		var ids []store.ID
		for _, a := range chunk {
			ids = append(ids, a.ReportID(), a.ID())
		}
		rows, err := l.LoadAll(ctx, ids)
		if err != nil {
			return nil, err
		}
		for i, a := range chunk {
			var report *plan.Report
			if published := decode(rows[2*i].Row); published.Writer == a.Claim {
				report = stored.DecodeReport(published.Data)
			}
			reports = append(reports, inside.WithCheckpoint(report, rows[2*i+1].Data))
		}
	}
	return reports, nil
}
