package placeholder

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func from(properties map[string]string) Lookup {
	return func(key string) (string, bool) {
		value, ok := properties[key]
		return value, ok
	}
}

func TestExpand(t *testing.T) {
	lookup := from(map[string]string{"hour": "2", "env": "prod", "prod.cron": "0 0 ${hour} * * *", "empty": ""})
	for text, want := range map[string]string{
		"plain $ { }":          "plain $ { }",
		"${ hour }:${hour}":    "2:2",
		"${none:+08:00}":       "+08:00",
		"${none:}":             "",
		"${empty:default}":     "",
		"${none:${other:5s}}":  "5s",
		"${${env}.cron}":       "0 0 2 * * *",
		"${hour:${never.set}}": "2",
	} {
		got, err := Expand(text, lookup)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestRefusals(t *testing.T) {
	properties := map[string]string{"a": "${b}", "b": "${a}", "big": strings.Repeat("x", 3000), "n0": ""}
	for i := range 20 {
		properties[fmt.Sprint("n", i+1)] = strings.Repeat(fmt.Sprintf("${n%d}", i), 10)
	}
	for text, want := range map[string]string{
		"${reports.cron}": "REPORTS_CRON",
		"${a}":            `["a" "b" "a"] form a cycle`,
		"${a":             "not closed",
		"${:x}":           "no key",
		"${big}${big}":    "4096 bytes",
		"${n20}":          "1000 placeholders",
		strings.Repeat("${x:", 40) + strings.Repeat("}", 40): "limit of 32",
	} {
		_, err := Expand(text, from(properties))
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzPlaceholder(f *testing.F) {
	f.Add("${a:${b}} ${${a}:x}", "b", "${a}")
	f.Add("${a}", "${b}${b}", "{}")
	f.Fuzz(func(t *testing.T, text, a, b string) {
		lookups, lookup := 0, from(map[string]string{"a": a, "b": b})
		got, err := Expand(text, func(key string) (string, bool) { lookups++; return lookup(key) })
		require.LessOrEqual(t, lookups, maxLookups)
		require.LessOrEqual(t, len(got), maxLength)
		if !strings.Contains(text, "${") && len(text) <= maxLength {
			require.NoError(t, err)
			require.Equal(t, text, got)
		}
	})
}

func TestEnvTakesBootsOtherSpellings(t *testing.T) {
	for name, key := range map[string]string{
		"JOBS_0_RATE": "jobs[0].rate", "JOBS_1_POLLRATE": "jobs[1].poll-rate", "JOBS_2": "jobs[2]", "JOBS_3__RATE": "jobs[3].rate",
		"low_rate": "low.rate", "low_poll_rate": "low.poll-rate", "low.push_rate": "low.push-rate",
	} {
		t.Setenv(name, name)
		value, _ := Env(key)
		assert.Equal(t, name, value)
	}
}
