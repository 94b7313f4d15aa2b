package springtest_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
	"github.com/springtime/springtime/trigger"
)

type Archive struct {
	_      scheduling.Scheduled      `method:"Export" name:"export" cron:"@daily" zone:"UTC"`
	Settle scheduling.Instances[int] `method:"AwaitPayment" name:"settle"`

	pages    int64
	exported []int64
}

func (a *Archive) exportPage(_ context.Context, page int64) error {
	a.exported = append(a.exported, page)
	return nil
}

func (a *Archive) Export(ctx context.Context) error {
	page, _, err := scheduling.LastCheckpoint[int64](ctx)
	if err != nil {
		return err
	}
	for ; page < a.pages; page++ {
		if err := a.exportPage(ctx, page); err != nil {
			return err
		}
		if err := scheduling.Checkpoint(ctx, page+1); err != nil {
			return err
		}
		scheduling.Progress(ctx, page+1, a.pages)
		select {
		case <-scheduling.Stopping(ctx):
			return scheduling.Snooze(0) // Another replica goes on from here.
		default:
		}
	}
	return nil
}

func (*Archive) AwaitPayment(ctx context.Context, amount int) error {
	run, _ := scheduling.RunFrom(ctx)
	paid := amount == 0 || run.Snoozes == 2
	if !paid {
		scheduling.Logger(ctx).Info("not paid yet", "amount", amount)
		return scheduling.Snooze(10 * time.Minute)
	}
	return scheduling.Complete(ctx, sqlstore.InTx(nil))
}

func (a *Archive) app(t testing.TB) *postprocessor.PostProcessor {
	pp := appOf(t)
	require.NoError(t, pp.Register(a))
	return pp
}

func TestARunStartsFromACheckpointAndShowsWhatItSaved(t *testing.T) {
	archive := &Archive{pages: 6}
	tasks := springtest.Validate(t, archive.app(t))

	var result springtest.Result
	err := tasks.Run("export", springtest.FromCheckpoint(3), springtest.WhileStopping(), springtest.Into(&result))
	assert.True(t, result.Snoozed)
	assert.JSONEq(t, "4", string(result.Checkpoint))

	require.EqualError(t, err, "snoozed for 0s")
	assert.Equal(t, scheduling.Report{Done: 4, Total: 6, Checkpoint: "4"}, result.Report)
	require.NoError(t, tasks.Run("export", springtest.FromCheckpoint(result.Checkpoint), springtest.Into(&result)))
	assert.False(t, result.Snoozed)
	assert.Equal(t, []int64{3, 4, 5}, archive.exported)
	assert.ErrorContains(t, tasks.Run("export", springtest.FromCheckpoint("three")), `"three" cannot be decoded into a int64`)
}

func TestAnInstanceShowsWhetherItSnoozedOrCompleted(t *testing.T) {
	archive := &Archive{}
	tasks := springtest.Validate(t, archive.app(t))
	now, _ := trigger.After(0)
	require.NoError(t, archive.Settle.Put(t.Context(), "owes", now, 5))
	require.NoError(t, archive.Settle.Put(t.Context(), "paid", now, 0))

	var result springtest.Result
	require.Error(t, tasks.RunInstance("settle", "owes", springtest.Into(&result)))
	assert.Equal(t, 10*time.Minute, result.Wait)
	assert.Equal(t, "not paid yet amount=5", result.Report.Lines[0].Text)
	require.NoError(t, tasks.RunInstance("settle", "paid", springtest.FromCheckpoint(result.Checkpoint), springtest.Into(&result)))
	assert.Equal(t, springtest.Result{Completed: true}, result)
}

type patient struct {
	_ scheduling.Scheduled `method:"Wait" cron:"@daily" zone:"UTC"`
}

func (*patient) Wait(ctx context.Context) error { return new(Archive).AwaitPayment(ctx, 1) }

func TestAPlayShowsSnoozesAndTakesATransaction(t *testing.T) {
	from := time.Date(2030, 1, 1, 23, 0, 0, 0, time.UTC)
	records := springtest.Play(t, from, from.Add(2*time.Hour), func(t *testing.T) *postprocessor.PostProcessor {
		pp := appOf(t)
		require.NoError(t, pp.Register(&patient{}))
		return pp
	})
	require.Len(t, records, 3)
	assert.Equal(t, scheduling.OutcomeSnoozed, records[1].Outcome)
	require.NoError(t, records[1].Err)
	assert.Equal(t, scheduling.OutcomeSucceeded, records[2].Outcome)
	assert.WithinDuration(t, from.Add(80*time.Minute), records[2].Start, 0)
}
