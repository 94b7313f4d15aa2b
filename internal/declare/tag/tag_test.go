package tag

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func read(raw string) (Spec, []Problem) {
	values, parsing := Parse(raw)
	values, resolving := values.Resolve(func(string) (string, bool) { return "", false }, Keys()...)
	spec, building := values.Build()
	return spec, slices.Concat(parsing, resolving, building)
}

func TestSchedules(t *testing.T) {
	for raw, want := range map[string]string{
		`cron:" 0  30 2 * * * " zone:"europe/berlin" dst:"Clock" misfire:"ALL"`: "cron 0 30 2 * * * in Europe/Berlin, dst clock, misfire all",
		`fixedRate:"5" initialDelay:"1" timeUnit:"TimeUnit.MINUTES"`:            "fixedRate 5m0s, first after 1m0s",
		`fixedDelay:"${poll:250}" zone:""`:                                      "fixedDelay 250ms",
		`initialDelay:"0"`:                                                      "once after 0s",
		`cron:"@every 1500ms"`:                                                  "fixedRate 1.5s, first after 1.5s",
	} {
		spec, problems := read(`method:"Run" ` + raw)
		require.Empty(t, problems, raw)
		assert.Equal(t, want, trigger.Describe(spec.Trigger).String())
	}
}

func TestPolicies(t *testing.T) {
	spec, problems := read(`method:"Run" fixedRate:"1m" maxLateness:"1s" overlap:"allow" timeout:"2s" retries:"3" backoff:"4s" jitter:"5s" onCrash:"skip"`)
	require.Empty(t, problems)
	assert.Equal(t, scheduling.Policy{
		MaxLateness: time.Second, AllowOverlap: true, Timeout: 2 * time.Second, Retries: 3,
		Backoff: 4 * time.Second, Jitter: 5 * time.Second, OnCrash: scheduling.CrashSkip,
	}, spec.Policy)
}

func TestEachMistakeIsOneProblem(t *testing.T) {
	for raw, want := range map[string]string{
		``:                                  "no schedule is given",
		`cron:""`:                           "the schedule is empty",
		`cron:"@daily" fixedRate:"1s"`:      "cron is set too",
		`cron:"@daily" cron:"@hourly"`:      "is repeated",
		`cron:"@daily" initialDelay:"1s"`:   "does not go with cron",
		`fixedRate:"1s" dst:"clock"`:        "does not go with fixedRate",
		`fixedDelay:"1s" misfire:"all"`:     "does not go with fixedDelay",
		`fixedRate:"0"`:                     "above zero",
		`fixedDelay:"-1s"`:                  "negative",
		`fixedRateString:"1s"`:              `did you mean "fixedRate"`,
		`corn:"@daily"`:                     `did you mean "cron"`,
		`cron:"@daily" json:"x"`:            "the keys are",
		`cron: "@daily"`:                    "malformed",
		`cron:"@daily",zone:"UTC"`:          "malformed",
		`cron:"${c:-0 * * * *}"`:            "not the shell's",
		`cron:"@daily" timeZone:"UTC"`:      `did you mean "zone"`,
		`cron:"#{bean.cron}"`:               "SpEL",
		`cron:"${c:TZ=0}"`:                  `(from "${c:TZ=0}")`,
		`fixedRate:"1" timeUnit:"weeks"`:    "unknown unit",
		`cron:"@daily" misfire:"skipp"`:     "use skip or once or all",
		`cron:"@daily" retries:"-1"`:        "not a count",
		`cron:"@daily" backoff:"1s"`:        "without retries",
		`fixedDelay:"1s" overlap:"allow"`:   "contradicts",
		`cron:"-" zone:"Nowhere/Something"`: "zone",
	} {
		_, problems := read(`method:"Run" ` + raw)
		if assert.Len(t, problems, 1, raw) {
			assert.ErrorContains(t, problems[0], want, raw)
		}
	}
}

func FuzzTag(f *testing.F) {
	f.Add(`method:"Run" cron:"${c:0 30 2 * * *}" zone:"GMT+8" dst:"clock" misfire:"all" retries:"2" backoff:"1s"`)
	f.Add(`method:"Run" fixedRate:"5" timeUnit:"s" initialDelay:"PT1S" jitter:"1" overlap:"allow" name:"a\"b"`)
	f.Add(`method:"Run" cron:"0 0 9 ? * 6" dialect:"quartz" calendar:"c" roll:"following" offset:"-2" every:"2 weeks" startAt:"2027-01-01" endAt:"2028-1-1 9:30" runAtStart:"true"`)
	f.Fuzz(func(t *testing.T, raw string) {
		spec, problems := read(raw)
		for _, p := range problems {
			require.NotContains(t, p.Error(), "\n", "each mistake is one line")
		}
		if len(problems) > 0 {
			return
		}
		require.NoError(t, registrar.New().Add(spec.Task("task", func(context.Context) error { return nil })))
		values, _ := Parse(raw)
		for key, value := range values {
			if text, ok := reflect.StructTag(raw).Lookup(key); ok {
				require.Equal(t, strings.TrimSpace(text), value.Text)
			}
		}
	})
}
