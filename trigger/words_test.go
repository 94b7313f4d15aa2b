package trigger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/trigger"
)

func TestWords(t *testing.T) {
	for want, d := range map[string]trigger.Description{
		"every 1h":                         {Kind: trigger.KindFixedRate, Period: time.Hour},
		"every 1h30m":                      {Kind: trigger.KindFixedRate, Period: 90 * time.Minute},
		"10s after each run ends":          {Kind: trigger.KindFixedDelay, Period: 10 * time.Second},
		"10m after each run starts":        {Kind: trigger.KindFixedDelay, Period: 10 * time.Minute, FromStart: true},
		"once, 1.5s after the start":       {Kind: trigger.KindOneTime, InitialDelay: 1500 * time.Millisecond},
		"once, at 2030-01-02 03:04:05 UTC": {Kind: trigger.KindOneTime, At: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)},
		"never: it is disabled":            {Kind: trigger.KindCustom, Expression: "-"},
		"when its own trigger says":        {Kind: trigger.KindCustom},
	} {
		assert.Equal(t, want, d.Words())
	}
	assert.Contains(t, trigger.Description{Kind: trigger.KindCron, Expression: "0 30 2 * * *"}.Words(), "02:30")
}

func TestAParsedZoneIsInTheWords(t *testing.T) {
	for typed, want := range map[string]string{"asia/TOKYO": "Asia/Tokyo", "utc": "UTC"} {
		zone, err := trigger.ParseZone(" " + typed + "\n")
		require.NoError(t, err)
		daily, err := trigger.Parse("0 9 * * *", trigger.In(zone))
		require.NoError(t, err)
		assert.Regexp(t, `^at 09:00[^(]* \(`+want+`\)$`, trigger.Describe(daily).Words())
	}
	for typed, want := range map[string]string{"local": "depends on the machine", "": "is empty", "Atlantis": "is unknown"} {
		_, err := trigger.ParseZone(typed)
		assert.ErrorContains(t, err, want)
	}
}
