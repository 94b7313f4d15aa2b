package rrule_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/rrule"
	"github.com/springtime/springtime/internal/times/zone"
)

const stampLayout = "20060102T150405"

func in(name string) *time.Location {
	loc, err := zone.Parse(name)
	if err != nil {
		panic(err)
	}
	return loc
}

// build makes a schedule. The zone may be nil.
func build(text string, zone *time.Location) (*rrule.Schedule, error) {
	r, err := rrule.Parse(text)
	if err != nil {
		return nil, err
	}
	return r.Schedule(zone, time.Time{}, false)
}

func mustBuild(t testing.TB, text string, zone *time.Location) *rrule.Schedule {
	t.Helper()
	s, err := build(text, zone)
	require.NoError(t, err, text)
	return s
}

// firstTimes writes up to most occurrences of a schedule in a layout.
func firstTimes(s *rrule.Schedule, most int, layout string) []string {
	times := []string{}
	for at, ok := s.Next(time.Time{}); ok && len(times) < most; at, ok = s.Next(at) {
		times = append(times, at.Format(layout))
	}
	return times
}
