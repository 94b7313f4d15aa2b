package conformance

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
)

func (j *job) running() []scheduling.Record {
	return must(as[native.Controller](j.fleet, j.Future).Running(j.fleet.Context()))
}

func texts(report *scheduling.Report) []string {
	return each(report.Lines, func(l scheduling.Line) string { return fmt.Sprint(l.Level, " ", l.Text) })
}

func TestARunsReportShowsEverywhereWhileItRuns(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		reporting := task{Trigger: f.hourlyFrom(0), Run: func(ctx context.Context) error {
			scheduling.Progress(ctx, 3, 10)
			scheduling.Logger(ctx).Warn("slow\x00", "rows", 3)
			assert.NoError(f, scheduling.Checkpoint(ctx, map[string]int{"after": 3}))
			return g.wait(ctx)
		}}
		a := f.start()
		j := a.schedule(reporting)
		f.awaitRuns(1)
		if f.Shared {
			j = f.start().schedule(reporting)
		}
		f.eventually(func(a *assert.Assertions) {
			if running := j.running(); a.Len(running, 1) && a.NotNil(running[0].Report) {
				report := running[0].Report
				a.Equal([2]int64{3, 10}, [2]int64{report.Done, report.Total})
				a.Equal([]string{"WARN slow\x00 rows=3"}, texts(report))
				a.Equal(`{"after":3}`, report.Checkpoint)
			}
		})
		g.open()
		assert.Nil(f, j.awaitNext(f.at(hour)).Last.Report)
		a.awaitNothingSaved()
	}, keepsCheckpoints)
}

func TestAFailedAttemptKeepsItsLatestLines(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: after(0), Run: func(ctx context.Context) error {
			logger := scheduling.Logger(ctx)
			for i := range 60 {
				logger.Info("row", "n", i)
			}
			logger.Debug("hidden")
			return errBroken
		}})
		j.awaitFinished()
		report := j.history()[0].Report
		require.Len(f, report.Lines, 50)
		assert.EqualValues(f, 10, report.EarlierLines)
		assert.Equal(f, "INFO row n=59", texts(report)[49])
		assert.WithinDuration(f, f.runs()[0].Start, report.Lines[0].Time, minute)
	})
}

func TestACrashedInstanceKeepsTheLinesThatWereStored(t *testing.T) {
	conform(t, func(f *fleet) {
		a := f.start(withBriefLease)
		onA := a.orders(ordersTask{Run: doing(func(ctx context.Context) error {
			scheduling.Logger(ctx).Info("last words")
			return f.untilCancelled(ctx)
		})})
		onA.put("k", f.hourlyFrom(0))
		f.eventually(func(as *assert.Assertions) { as.Len(a.saved(), 1) })
		a.Cut()
		o := f.start().orders(ordersTask{})
		f.eventually(func(a *assert.Assertions) { a.EqualValues(2, o.get("k").Status.Runs) })
		crashed := must(o.History(f.Context(), "k"))[0]
		assert.Equal(f, scheduling.OutcomeCrashed, crashed.Outcome)
		assert.Equal(f, []string{"INFO last words"}, texts(crashed.Report))
		o.replica.awaitNothingSaved()
	}, clustered)
}

func TestManyLinesCostFewWrites(t *testing.T) {
	conform(t, func(f *fleet) {
		const seconds, linesEach = 20, 250
		a, long := f.start(), slog.String("text", strings.Repeat("x", 1000))
		j := a.schedule(task{Trigger: after(second), Run: func(ctx context.Context) error {
			logger := scheduling.Logger(ctx)
			for i := range int64(seconds * linesEach) {
				logger.Info("row", long)
				scheduling.Progress(ctx, i, 0)
				time.Sleep(second / linesEach)
			}
			return errBroken
		}})
		a.TakeCalls()
		f.until(seconds * second)
		assert.Less(f, a.TakeCalls()["Swap"], 2*seconds)
		assert.Less(f, len(fmt.Sprint(a.saved())), 6<<10)
		j.awaitFinished()
		assert.Less(f, len(a.row("job", "").State), 6<<10)
	}, only("memory"))
}

func TestARunThatUsesNothingStoresNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		a := f.start()
		j := a.schedule(task{Trigger: after(second), Policy: policy{Retries: 1}, Run: onlyFirst(fail)})
		a.TakeCalls()
		assert.Nil(f, j.awaitFinished().Last.Report)
		assert.Zero(f, a.TakeCalls()["Put"])
		assert.Empty(f, a.saved())
	}, clustered)
}
