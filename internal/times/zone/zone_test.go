package zone_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/zone"
	"github.com/springtime/springtime/internal/times/zone/zonetest"
)

func winterOffset(loc *time.Location) time.Duration {
	_, seconds := time.Date(2026, 1, 15, 12, 0, 0, 0, loc).Zone()
	return time.Duration(seconds) * time.Second
}

func TestParse(t *testing.T) {
	for _, tc := range []struct {
		name, offset string
		spellings    []string
	}{
		{"UTC", "0", []string{"utc", "Z", "GMT", "UT", "GMT+0", "-00:00"}},
		{"UTC+08:00", "8h", []string{"GMT+8", "gmt+08", "UT+8", "+08:00", "+0800", "+8", "GMT+8:00", "GMT+800", "UTC +8", "+080000"}},
		{"UTC-03:30", "-3h30m", []string{"-0330", "GMT-3:30"}},
		{"UTC+05:45:30", "5h45m30s", []string{"+054530"}},
		{"UTC-18:00", "-18h", []string{"-18"}},
		{"Etc/GMT+8", "-8h", []string{"etc/gmt+8"}},
		{"Europe/Berlin", "1h", []string{" europe/BERLIN\t"}},
	} {
		want, err := time.ParseDuration(tc.offset)
		require.NoError(t, err)
		for _, spelling := range append(tc.spellings, tc.name) {
			loc, err := zone.Parse(spelling)
			require.NoError(t, err)
			assert.Equal(t, tc.name, loc.String(), spelling)
			assert.Equal(t, want, winterOffset(loc), spelling)
		}
	}
	loc, err := zone.Parse("LOCAL")
	require.NoError(t, err)
	assert.Same(t, time.Local, loc)
}

func TestParseEveryNameInAnyCase(t *testing.T) {
	for _, want := range zonetest.All(t) {
		lower, err := zone.Parse(strings.ToLower(want.String()))
		if !assert.NoError(t, err) {
			continue
		}
		upper, err := zone.Parse(strings.ToUpper(want.String()))
		require.NoError(t, err)
		assert.Same(t, lower, upper, "tasks in one zone share its data")
		if lower != time.UTC {
			assert.Equal(t, want.String(), lower.String())
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for want, names := range map[string][]string{
		"is empty":         {""},
		"is unknown":       {"0", "8", "08:00", "Mars/Olympus", "Europe", "Europe//Berlin", "../UTC", "/etc/localtime", "zone.tab", "New York", "CST-8"},
		"America/Chicago":  {"CST"},
		"Los_Angeles":      {"pst", "PDT"},
		"malformed offset": {"+", "GMT+", "+8:0", "+08:60", "+-8", "UTC+5.5", "+008:00", "+1:00:00:00"},
		"outside -18:00":   {"+19", "GMT-18:01"},
	} {
		for _, name := range names {
			_, err := zone.Parse(name)
			assert.ErrorContains(t, err, want, name)
			assert.ErrorContains(t, err, `"`+name+`"`)
		}
	}
	_, err := zone.Parse(strings.Repeat("a", 1<<20))
	require.ErrorContains(t, err, "the limit is 128")
	assert.Less(t, len(err.Error()), 200)
}

func FuzzZone(f *testing.F) {
	for _, seed := range []string{"Europe/Berlin", "america/port-au-prince", "GMT+8", "-03:30", "+054530", "Z", "CST", "0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		loc, err := zone.Parse(name)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), `zone "`), err)
			return
		}
		again, err := zone.Parse(loc.String())
		require.NoError(t, err)
		require.Equal(t, loc.String(), again.String())
		require.Equal(t, winterOffset(loc), winterOffset(again))
	})
}
