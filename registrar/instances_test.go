package registrar_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestAnInstanceHasItsOwnHistoryAndBackfill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, r := t.Context(), registrar.New()
		var reports scheduling.Instances[string]
		require.NoError(t, r.Add(registrar.InstancesTask[string]{Name: "report", Instances: &reports, Run: func(context.Context, string) error { return nil }}))
		require.NoError(t, r.AddCronTask("plain", func(context.Context) error { return nil }, "@daily"))
		require.NoError(t, r.Start(ctx))
		for key, period := range map[string]time.Duration{"quiet": time.Hour, "busy": time.Second} {
			rate, err := trigger.FixedRate(period)
			require.NoError(t, err)
			require.NoError(t, reports.Put(ctx, key, rate, ""))
		}
		time.Sleep(time.Minute)

		page, err := r.SearchHistory(ctx, "report", scheduling.HistoryQuery{Key: "quiet"})
		require.NoError(t, err)
		require.Len(t, page.Records, 1, "although the busy one has pushed it out of the method's history")
		assert.Equal(t, "quiet", page.Records[0].Key)
		_, err = r.SearchHistory(ctx, "plain", scheduling.HistoryQuery{Key: "quiet"})
		require.ErrorContains(t, err, "it has no instances")

		err = r.Backfill(ctx, "report", time.Now().Add(-time.Hour), time.Now())
		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.ErrorContains(t, err, "backfill it by its key")
		require.NoError(t, r.Destroy(ctx))
	})
}
