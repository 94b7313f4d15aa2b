package words

import (
	"strings"
	"time"
)

// InZone adds a zone's name to the words for a schedule.
func InZone(schedule, zone string) string { return schedule + " (" + zone + ")" }

// WithoutZone undoes InZone, for a display that gives the zone a place of its own.
func WithoutZone(schedule string, zone *time.Location) string {
	return strings.TrimSuffix(schedule, InZone("", zone.String()))
}
