package simulate

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
)

// readRecords adds the drops and crashes that the tasks' stored histories told of. An
// event dies with its process, and a row keeps only ten records, so it shows a
// scheduler each version of each row, and asks it for the history.
func (w *world) readRecords() {
	shown := &shownRow{}
	reader := must(cluster.NewScheduler(shown))
	futures := map[string]scheduling.Controller{}
	for _, d := range w.current() {
		if d.schedule.Kind == check.Follower || d.schedule.Kind == check.Method {
			continue // Their rules need none of these.
		}
		future := must(reader.Schedule(scheduling.Task{
			Name: d.name, Run: func(context.Context) error { return nil }, Trigger: w.trigger(d.schedule),
			Hooks: &scheduling.Hooks{Logger: slog.New(slog.DiscardHandler)},
		}))
		future.Cancel()
		futures[d.name] = future.(scheduling.Controller)
	}
	for _, written := range w.store.written {
		if future, ok := futures[written.Name]; ok {
			shown.row.Store(&written.Row)
			for _, record := range must(future.History(context.Background())) {
				w.addRecord(written, record)
			}
		}
	}
	mustSucceed(reader.Shutdown(context.Background()))
	time.Sleep(2 * lease)
}

// addRecord keeps the earliest report of each drop and crash.
func (w *world) addRecord(written writtenRow, r scheduling.Record) {
	h, scheduled := w.history, r.Scheduled.Sub(w.epoch)
	switch r.Outcome {
	case scheduling.OutcomeDropped:
		drop := check.Drop{Task: written.Name, First: scheduled, Count: r.Count, Reason: r.Reason, At: written.at}
		if i := slices.IndexFunc(h.Drops, func(d check.Drop) bool { d.At = drop.At; return d == drop }); i >= 0 {
			h.Drops[i].At = min(h.Drops[i].At, drop.At)
		} else {
			h.Drops = append(h.Drops, drop)
		}
	case scheduling.OutcomeCrashed:
		takeover := check.Takeover{Task: written.Name, Process: r.Replica, Scheduled: scheduled, Manual: r.Manual, Claimed: r.Start.Sub(w.epoch), At: written.at}
		if !slices.ContainsFunc(h.Takeovers, func(o check.Takeover) bool { o.At = takeover.At; return o == takeover }) {
			h.Takeovers = append(h.Takeovers, takeover)
		}
	default:
	}
}

// shownRow is a store that holds one row, and can only be read.
type shownRow struct {
	cluster.BatchStore // for the methods that only a long history calls
	row                atomic.Pointer[cluster.Row]
}

// LoadAnnexed gives no annex, since the history is in the row.
func (s *shownRow) LoadAnnexed(ctx context.Context, namespace string, names []string) (annexed []cluster.AnnexedRow, _ error) {
	rows, err := s.Load(ctx, namespace, names)
	for _, row := range rows {
		annexed = append(annexed, cluster.AnnexedRow{Row: row})
	}
	return annexed, err
}

func (*shownRow) PrepareBatches(context.Context) error { return nil }

func (*shownRow) SwapAnnexed(context.Context, string, []cluster.AnnexedSwap) ([]bool, error) {
	return nil, errReadOnly
}

func (s *shownRow) Load(_ context.Context, _ string, names []string) ([]cluster.Row, error) {
	if row := s.row.Load(); row != nil && slices.Contains(names, row.Name) {
		return []cluster.Row{*row}, nil
	}
	return nil, nil
}

func (*shownRow) Poll(context.Context, string, int, []string) (cluster.Poll, error) {
	return cluster.Poll{Now: time.Now()}, nil
}

func (*shownRow) Swap(context.Context, string, []cluster.Swap) ([]bool, error) {
	return nil, errReadOnly
}

func (*shownRow) Delete(context.Context, string, string) error { return errReadOnly }
