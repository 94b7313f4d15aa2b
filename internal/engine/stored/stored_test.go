package stored_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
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

func TestEveryKeyOfAScheduleIsKept(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	made := must(trigger.Cron("0 0 9 * * MON", trigger.In(time.UTC), trigger.OnCalendar("a&b=#c?", weekdays{}), trigger.OnDayOff(trigger.RollFollowing),
		trigger.Offset(-2), trigger.Every(2, trigger.Week), trigger.StartAt(start), trigger.EndAt(start.AddDate(7000, 0, 0)), trigger.RunAtStart()))

	var read stored.Schedule
	require.NoError(t, json.Unmarshal(must(json.Marshal(stored.ScheduleOf(made))), &read))
	assert.Equal(t, trigger.Describe(made).String(), must(read.Describe()).String())
	assert.Equal(t, stored.ScheduleOf(made), read)
}

// fill gives every field a value of its own, so that one which the codec forgets or mixes up shows.
func fill(v reflect.Value, count *int64) {
	*count++
	switch v.Interface().(type) {
	case plan.Time:
		v.Set(reflect.ValueOf(plan.UnixNano(*count * 1000)))
		return
	case time.Time:
		v.Set(reflect.ValueOf(time.Unix(*count, 0)))
		return
	case *time.Location:
		v.Set(reflect.ValueOf(time.UTC))
		return
	case *big.Int:
		v.Set(reflect.ValueOf(new(big.Int).Lsh(big.NewInt(*count), 5000)))
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), count)
	case reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), count)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), count)
		fill(v.Index(1), count)
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), count)
		}
	case reflect.String:
		v.SetString(fmt.Sprint("text ", *count))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Uint64:
		v.SetUint(uint64(*count))
	case reflect.Uint8:
		v.SetUint(uint64(*count % 5))
	case reflect.Interface: // A trigger is stored as Replaced, and an error as its text.
	default:
		v.SetInt(*count + 1)
	}
}

func TestEveryFieldOfAStateIsKept(t *testing.T) {
	var state stored.State
	fill(reflect.ValueOf(&state).Elem(), new(int64))
	assert.Equal(t, &state, must(stored.Decode(state.Encode())))

	_, err := stored.Decode(`{"next":"soon"}`)
	require.Error(t, err)
	_, err = stored.Decode(`{"batch":{"outbox":"AQID"}}`)
	assert.ErrorContains(t, err, "cut short")
}

func TestAStateStaysSmallHoweverMuchWaits(t *testing.T) {
	const many = 10_000
	now := plan.TimeOf(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	state := &stored.State{}
	step := plan.Step{State: &state.Plan, Totals: &state.Totals, Trigger: must(trigger.After(0)), Rules: &plan.Rules{Shards: many, Retries: 1}, Now: now}
	step.Start()
	attempts := map[int32]int{}
	for claim := int64(1); !step.Ended(); claim++ {
		step.Now = max(step.Now.Add(time.Millisecond), step.Due(false))
		turn := step.Claim(plan.Claim{ID: claim})
		require.NotNil(t, turn)
		attempts[turn.Shard]++
		require.Equal(t, attempts[turn.Shard], turn.Attempt())
		result := plan.Result{Start: step.Now, Outcome: plan.Succeeded}
		if turn.Attempt() == 1 && turn.Shard%2 == 0 {
			result = plan.Result{Start: step.Now, Outcome: "failed", Err: assert.AnError, Retryable: true}
		}
		step.Finish(claim, result)
		if claim%500 == 0 {
			text := state.Encode()
			require.Less(t, len(text), 12_000)
			*state = *must(stored.Decode(text))
		}
	}
	assert.Equal(t, int64(many+many/2), state.Totals.Runs)
	assert.Zero(t, state.Totals.OwedSince, "every shard has succeeded")

	for i := range time.Duration(many) {
		at := now.Add(i * time.Minute)
		step.Receive([]plan.Notice{{Serial: plan.Serial{Source: 1, Number: int64(i + 1)}, Scheduled: at, Previous: at.Add(-time.Minute), At: at.Add(time.Second)}}, nil)
	}
	require.Less(t, len(state.Encode()), 5_000)
	*state = *must(stored.Decode(state.Encode()))
	step.Rules, step.Now = &plan.Rules{}, now.Add(many*time.Minute)
	for i := range time.Duration(many) {
		turn := step.Claim(plan.Claim{ID: 1})
		require.NotNil(t, turn)
		at := now.Add(i * time.Minute)
		require.Equal(t, []plan.Time{at.Add(-time.Minute), at, at.Add(time.Second)}, []plan.Time{turn.Previous, turn.Scheduled, turn.Due})
		step.Finish(1, plan.Result{Start: step.Now, Outcome: plan.Succeeded})
	}
	assert.Nil(t, step.Claim(plan.Claim{ID: 1}))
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
