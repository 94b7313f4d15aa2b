package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// An exchange is a request, and what the first release answered to it.
type exchange struct {
	Method, Target, Body, ContentType string
	Status                            int
	Answer                            any
}

// TestReleasedAnswersStillHold plays testdata/released.json, which was recorded from the
// first release over these tasks. An answer may gain fields, and must keep all that it had.
func TestReleasedAnswersStillHold(t *testing.T) {
	recorded, err := os.ReadFile("testdata/released.json")
	require.NoError(t, err)
	var exchanges []exchange
	require.NoError(t, json.Unmarshal(recorded, &exchanges))
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t,
			registrar.CronTask{Name: "cron", Run: take(time.Second), Expression: "CRON_TZ=Europe/Berlin 0 * * * * *",
				Policy: scheduling.Policy{MaxLateness: time.Hour, Timeout: time.Minute, OnCrash: scheduling.CrashSkip}},
			registrar.FixedDelayTask{Name: "delay", Run: fail(errors.New("no luck")), Delay: time.Hour,
				Policy: scheduling.Policy{Retries: 1, Backoff: time.Second}},
			registrar.FixedRateTask{Name: "rate", Run: take(time.Hour), Period: 2 * time.Hour, Policy: scheduling.Policy{AllowOverlap: true}},
			registrar.TriggerTask{Name: "custom", Run: func(context.Context) error { return nil },
				Trigger: trigger.Func(func(c trigger.Context) (time.Time, bool) { return c.Now.Add(24 * time.Hour), true })},
			registrar.CronTask{Name: "off", Run: succeed, Expression: "-"},
		)
		pass(10 * time.Second)
		for _, e := range exchanges {
			if e.Method == "POST" {
				pass(time.Minute)
			}
			answer := s.send(e.Method, e.Target, e.Body)
			synctest.Wait()
			place := e.Method + " " + e.Target + " " + e.Body
			assert.Equal(t, e.Status, answer.Code, place)
			assert.Equal(t, e.ContentType, answer.Header().Get("Content-Type"), place)
			var got any
			_ = json.Unmarshal(answer.Body.Bytes(), &got) // the page is no JSON
			if e.Status >= 400 {
				assert.Contains(t, got, "error", place)
			} else {
				assertKeeps(t, place, e.Answer, got)
			}
		}
	})
}

func assertKeeps(t *testing.T, place string, released, got any) {
	switch released := released.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range released {
			assertKeeps(t, place+"."+key, value, fields[key])
		}
	case []any:
		if items, _ := got.([]any); assert.Len(t, got, len(released), place) {
			for i, value := range released {
				assertKeeps(t, fmt.Sprintf("%s[%d]", place, i), value, items[i])
			}
		}
	default:
		assert.Equal(t, released, got, place)
	}
}
