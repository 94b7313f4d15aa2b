package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/plan"
)

func TestShardsCountOnFromTheAttemptsOfTheWhole(t *testing.T) {
	r := start(t, after(0), plan.Rules{Retries: 1})
	r.mustBegin().finish(failure())
	r.Rules.Shards = 2
	for shard := range int32(2) {
		r.at(1).mustBegin()
		assert.Equal(t, shard, r.Turns[0].Shard)
		assert.Equal(t, 2, r.Turns[0].Attempt())
		r.finish(failure())
	}
	assert.False(t, r.at(10).begin(), "the retry is used up")
}

func TestAFollowerLearnsThePreviousFromAReplicaWithoutTheTrigger(t *testing.T) {
	r := start(t, cron(10), plan.Rules{Followers: []string{"post"}})
	r.at(10).mustBegin().at(35).finish(success())
	r.at(40).mustBegin().Trigger = nil
	r.finish(success())
	assert.Equal(t, minute(30), r.Outbox()[1].Previous)
}

func TestABackfillThatJoinsACancelledOneDoesNotCountWhatWasGivenUp(t *testing.T) {
	r := start(t, cron(10), plan.Rules{})
	ago := func(n time.Duration) time.Time { return noon().Add(-n * time.Minute) }
	require.NoError(t, r.Backfill([]time.Time{ago(40), ago(30), ago(20)}))
	r.mustBegin().CancelBackfill()
	require.NoError(t, r.Backfill([]time.Time{ago(10)}))
	r.finish(success())

	progress := r.until(1).Batch().Backfill
	assert.Equal(t, 2, progress.Done)
	assert.Equal(t, 2, progress.Total)
}
