package api

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/words"
)

// A Time is written in RFC 3339, in UTC. Unlike a time.Time, one past the year 9999 does not
// fail the whole answer.
type Time struct{ time.Time }

// At converts t.
func At(t time.Time) Time { return Time{t} }

// Times converts several.
func Times(times []time.Time) []Time {
	converted := make([]Time, len(times))
	for i, t := range times {
		converted[i] = At(t)
	}
	return converted
}

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) { return json.Marshal(t.UTC().Format(time.RFC3339Nano)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Time) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil || text == "" {
		return err
	}
	// Package time reads only years of four digits, so a leap year stands in for the real one.
	digits, rest, _ := strings.Cut(text, "-")
	year, badYear := strconv.Atoi(digits)
	parsed, badRest := time.Parse(time.RFC3339Nano, "2000-"+rest)
	if badYear != nil || badRest != nil {
		return fmt.Errorf("%.40q is not a time like 2027-03-27T14:30:00Z", text)
	}
	t.Time = parsed.AddDate(year-2000, 0, 0)
	return nil
}

// Millis is a duration in milliseconds.
type Millis float64

// MillisOf converts d.
func MillisOf(d time.Duration) Millis { return Millis(d) / Millis(time.Millisecond) }

func (m Millis) String() string { return Rough(time.Duration(m * Millis(time.Millisecond))) }

// Rough rounds a duration to what a reader needs.
func Rough(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Hour:
		return words.Duration(d.Round(time.Second))
	case d < 2*day:
		return words.Duration(d.Round(time.Minute))
	}
	return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
}
