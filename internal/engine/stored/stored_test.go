package stored_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type weekdays struct{}

func (weekdays) IsWorkday(t time.Time) bool { return t.Weekday()%6 != 0 }

func TestNewKeysAreKeptInTheKind(t *testing.T) {
	const name = "a&b=#c?"
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	made := must(trigger.Cron("0 0 9 * * MON", trigger.In(time.UTC), trigger.OnCalendar(name, weekdays{}), trigger.OnDayOff(trigger.RollFollowing),
		trigger.Offset(-2), trigger.Every(2, trigger.Week), trigger.StartAt(start), trigger.EndAt(start.AddDate(7000, 0, 0).Add(-1)), trigger.RunAtStart()))
	d := must(stored.Define(scheduling.Task{Trigger: made, Policy: scheduling.Policy{Shards: 3}, Followers: []string{name, "post"}}))

	var read stored.Schedule
	require.NoError(t, json.Unmarshal(must(json.Marshal(d.Schedule)), &read))
	assert.Equal(t, trigger.Describe(made).String(), must(read.Describe()).String())
	assert.Equal(t, []string{name, "post"}, read.Followers())
	assert.Equal(t, stored.ScheduleOf(made), read.Plain())

	read = read.Plain()
	read.Kind += "&moon=full"
	_, err := read.Describe()
	assert.ErrorContains(t, err, `the key "moon"`, "a later release's key is not ignored")
}

func TestCodeWithoutShardsCannotFollowAScheduleWithThem(t *testing.T) {
	task := scheduling.Task{Run: func(context.Context) error { return nil }, Trigger: must(trigger.Cron("@daily"))}
	whole := must(stored.Define(task))
	task.Shards = 2
	sharded := must(stored.Define(task))
	assert.Nil(t, whole.TriggerFor(sharded.Schedule))
	assert.NotNil(t, sharded.TriggerFor(whole.Schedule))
	assert.False(t, stored.RunsAgain(whole.Schedule, sharded.Schedule, &plan.Step{State: &plan.State{}}))
}

func TestUnknownFieldsOutlastAWrite(t *testing.T) {
	type inner struct {
		N int `json:"n"`
	}
	var value struct {
		N     int     `json:"n"`
		Inner *inner  `json:"inner,omitempty"`
		Gone  *inner  `json:"gone,omitempty"`
		List  []inner `json:"list"`
	}
	unknown := must(stored.Decode(`{"n":1,"big":9007199254740993,"inner":{"n":2,"x":[1]},"gone":{"n":3,"x":2},"list":[{"n":4,"x":"y"}]}`, &value))
	value.N, value.Gone, value.List[0].N = 5, nil, 6
	assert.Equal(t, `{"big":9007199254740993,"inner":{"n":2,"x":[1]},"list":[{"n":6,"x":"y"}],"n":5}`, stored.Encode(&value, unknown))

	_, err := stored.Decode(`{"n":"one"}`, &value)
	assert.Error(t, err)
}

func TestTheLatestAttemptOutlastsAnyNumberOfDrops(t *testing.T) {
	now := plan.TimeOf(time.Unix(1000, 0))
	var history stored.History
	history.Add(plan.Record{Scheduled: now, Start: now, Outcome: plan.Succeeded, Shard: 2, Shards: 3, Backfill: true})
	for range 20 {
		history.Add(plan.Record{Scheduled: now, Start: now, Outcome: plan.Dropped, Reason: plan.DropLate, Count: 1})
	}
	records := must(history.Records())
	assert.Len(t, records, 10)
	assert.Equal(t, plan.Record{Scheduled: now, Start: now, Attempt: 1, Outcome: plan.Succeeded, Shard: 2, Shards: 3, Backfill: true}, records[0])
}
