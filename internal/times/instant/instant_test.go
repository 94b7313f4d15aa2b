package instant_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/instant"
)

func TestParse(t *testing.T) {
	for _, c := range [][4]string{
		{"Europe/Berlin", "2027-3-28", "2027-03-28T00:00:00+01:00", "2027-03-28T23:59:59.999999999+02:00"},
		{"Europe/Berlin", "2027-03-28 02:30", "2027-03-28T03:00:00+02:00"},
		{"Europe/Berlin", "2027-10-31t02:30:00", "2027-10-31T02:30:00+02:00"},
		{"Europe/Berlin", "2027-01-05 09:30 -05:00", "2027-01-05T09:30:00-05:00"},
		// Midnight is skipped on the first day, and the last hour is repeated on the second.
		{"America/Sao_Paulo", "2018-11-04", "2018-11-04T01:00:00-02:00", "2018-11-04T23:59:59.999999999-02:00"},
		{"America/Sao_Paulo", "2018-02-17", "2018-02-17T00:00:00-02:00", "2018-02-17T23:59:59.999999999-03:00"},
		{"America/Havana", "2027-11-07", "2027-11-07T00:00:00-04:00", "2027-11-07T23:59:59.999999999-05:00"},
	} {
		zone, err := time.LoadLocation(c[0])
		require.NoError(t, err)
		first, last, err := instant.Parse(c[1], zone)
		require.NoError(t, err, c)
		if c[3] == "" {
			c[3] = c[2]
		}
		assert.Equal(t, c[2:], []string{first.Format(time.RFC3339Nano), last.Format(time.RFC3339Nano)})
	}
	for _, text := range []string{"", "2027-02-30", "03/04/2027", "tomorrow"} {
		_, _, err := instant.Parse(text, time.UTC)
		assert.ErrorContains(t, err, "write 2027-03-27", text)
	}
}

func FuzzInstant(f *testing.F) {
	f.Add("2018-11-04")
	f.Add("2018-2-17 23:30:10.5 +0100")
	zone, err := time.LoadLocation("America/Sao_Paulo")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		first, last, err := instant.Parse(text, zone)
		// RFC 3339 has no room for the odd seconds of old offsets, or for a fifth digit of the year.
		if err != nil || first.Year() < 1920 || last.Year() > 9998 {
			return
		}
		require.False(t, last.Before(first))
		start, _, err := instant.Parse(instant.Format(first, zone, false), zone)
		require.NoError(t, err)
		_, end, err := instant.Parse(instant.Format(last, zone, true), zone)
		require.NoError(t, err)
		require.True(t, start.Equal(first) && end.Equal(last), "%v to %v came back as %v to %v", first, last, start, end)
	})
}
