package springtest_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
	"github.com/springtime/springtime/trigger"
)

func TestFireTimesAreWhenPlayRuns(t *testing.T) {
	overdue, err := trigger.At(monday.Add(-time.Hour))
	require.NoError(t, err)
	build := func(t *testing.T) *postprocessor.PostProcessor {
		return appOf(t,
			registrar.CronTask{Name: "daily", Expression: "TZ=UTC @daily", Run: nothing},
			registrar.CronTask{Name: "gap", Expression: "TZ=America/New_York 0 30 2 * * SUN", Run: nothing},
			registrar.FixedRateTask{Name: "rate", Period: 24 * time.Hour, Run: nothing},
			registrar.FixedDelayTask{Name: "delay", Delay: 24 * time.Hour, Options: []trigger.Option{trigger.InitialDelay(time.Hour)}, Run: nothing},
			registrar.OneTimeTask{Name: "once", Delay: time.Minute, Run: nothing},
			registrar.TriggerTask{Name: "overdue", Trigger: overdue, Run: nothing},
			registrar.CronTask{Name: "off", Expression: "-", Run: nothing},
		)
	}
	end := monday.AddDate(0, 1, 0)
	played := map[string][]int64{}
	for _, record := range springtest.Play(t, monday, end, build) {
		played[record.Name] = append(played[record.Name], record.Start.UnixNano())
	}
	tasks := springtest.Validate(t, build(t))
	for name, count := range map[string]int{"daily": 31, "gap": 4, "rate": 32, "delay": 31, "once": 1, "overdue": 1, "off": 0} {
		var listed []int64
		for _, at := range tasks.FireTimes(name, monday, end) {
			listed = append(listed, at.UnixNano())
		}
		assert.Len(t, listed, count, name)
		assert.Equal(t, listed, played[name], name)
	}
}

func TestPlayRecords(t *testing.T) {
	block := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	at := func(minute time.Duration, name string, policy scheduling.Policy, run func(context.Context) error) registrar.Task {
		return registrar.OneTimeTask{Name: name, Delay: minute * time.Minute, Policy: policy, Run: run}
	}
	var none scheduling.Policy
	records := springtest.Play(t, monday, monday.Add(time.Hour), func(t *testing.T) *postprocessor.PostProcessor {
		assert.True(t, time.Now().Equal(monday))
		pp := appOf(t,
			at(1, "fails", scheduling.Policy{Retries: 1}, func(context.Context) error { return errors.New("no") }),
			at(2, "panics", none, func(context.Context) error { panic("oops") }),
			at(3, "exits", none, func(context.Context) error { runtime.Goexit(); return nil }),
			at(4, "hangs", scheduling.Policy{Timeout: 3 * time.Minute}, block),
			at(5, "hasty", scheduling.Policy{MaxLateness: time.Second}, nothing),
			at(6, "patient", none, block),
			at(10, "nil pointer", none, func(context.Context) error { return (*fs.PathError)(nil) }),
			at(60, "last", none, func(context.Context) error { time.Sleep(2 * time.Hour); return nil }),
			at(61, "too late", none, nothing),
		)
		time.AfterFunc(9*time.Minute, func() { assert.NoError(t, pp.Registrar().Interrupt(t.Context(), "patient")) })
		return pp
	})
	var lines []string
	for _, r := range records {
		lines = append(lines, fmt.Sprintf("%v %s#%d late %v took %v: %s %s%v", r.Start.Sub(monday), r.Name, r.Attempt, r.Lateness, r.Duration, r.Outcome, r.Reason, r.Err))
	}
	assert.Equal(t, []string{
		"1m0s fails#1 late 0s took 0s: failed no",
		"1m1s fails#2 late 0s took 0s: failed no",
		"2m0s panics#1 late 0s took 0s: panicked panic: oops",
		"3m0s exits#1 late 0s took 0s: panicked the run called runtime.Goexit",
		"4m0s hangs#1 late 0s took 3m0s: timedOut context deadline exceeded",
		"7m0s hasty#0 late 0s took 0s: dropped maxLateness<nil>",
		"7m0s patient#1 late 1m0s took 2m0s: interrupted context canceled",
		"10m0s nil pointer#1 late 0s took 0s: failed <nil>",
		"1h0m0s last#1 late 0s took 2h0m0s: succeeded <nil>",
	}, lines)
}
