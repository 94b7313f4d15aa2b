package duration

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	for want, texts := range map[time.Duration][]string{
		90 * time.Minute:        {"1h30m", " 1H 30M ", "1.5h", "90 minutes", "PT1H30M", "pt1,5h", "5400000", "5_400_000L", "5.4e+06"},
		1500 * time.Millisecond: {"1.5s", "+1500", "PT1.5S", "1500000µs"},
		48 * time.Hour:          {"2d", "P2D", "P1DT24H", "1d24h"},
		7 * day:                 {"P1W"},
		-5 * time.Second:        {"-5s", "-PT5S", "-5000"},
		0:                       {"0", "0s", "PT0S"},
	} {
		for _, text := range texts {
			got, err := Parse(text, time.Millisecond)
			require.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, texts := range map[string][]string{
		"not a duration":  {"", "fast", "P", "PT", "1h30", "1,000", "--1s", "s"},
		"unknown unit":    {"5y", "3 weeks"},
		"no fixed length": {"P1M", "P1Y"},
		"292 years":       {"9999999d", "99999999999999999999", "1e99"},
		"100 bytes":       {strings.Repeat("1s", 51)},
	} {
		for _, text := range texts {
			_, err := Parse(text, time.Millisecond)
			assert.ErrorContains(t, err, want, text)
		}
	}
}

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"1h30m", "-1.5s", "2d", "P1DT2H3M4.5S", "5_000L", ".5 ms"} {
		f.Add(seed)
	}
	f.Add("(1000 * 60) * 5L")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Parse(text, time.Millisecond)
		if want, goErr := time.ParseDuration(text); goErr == nil && len(text) <= maxLength && want.Abs() < 200*365*day {
			require.NoError(t, err)
			// Go rounds each fraction on its own.
			require.LessOrEqual(t, (want - got).Abs(), time.Duration(len(text)))
		}
		if err == nil {
			again, err := Parse(got.String(), time.Hour)
			require.NoError(t, err)
			require.Equal(t, got, again)
		}
	})
}
