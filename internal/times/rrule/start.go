package rrule

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

const (
	// earliestStart is 1900-01-01, from whose midnight a rule that has no start is counted.
	earliestStart = -2208988800

	plainLayout = "2006-01-02 15:04:05"
)

// An origin is the zone and the start of a recurrence, from its text or from beside it.
type origin struct {
	zone  *time.Location
	start time.Time // zero if there is none
	// wall is the start as written, which differs from what start shows if the clock skips it.
	wall int64
}

// origin settles the zone and the start, either of which may be given in the text, beside it, or both.
func (r *Recurrence) origin(zone *time.Location, start time.Time) (origin, error) {
	if own := r.Zone(); own != nil && zone != nil && !wall.SameZone(own, zone) {
		return origin{}, fmt.Errorf("the zone is given twice, as %q and by DTSTART as %q; write DTSTART without TZID or Z to read it in %[1]s", zone, own)
	}
	o := origin{zone: cmp.Or(zone, r.Zone()), wall: earliestStart}
	if !start.IsZero() {
		o.zone = cmp.Or(o.zone, start.Location())
		o.start = time.Unix(start.Unix(), 0).In(o.zone)
		o.wall = wall.Of(o.start)
	}
	o.zone = cmp.Or(o.zone, time.Local)
	if r.start != nil {
		own := r.start.in(o.zone)
		if !start.IsZero() && !own.Equal(o.start) {
			return origin{}, fmt.Errorf("the start is given twice, as %s and by DTSTART as %s; remove one", o.start.Format(plainLayout), own.Format(plainLayout))
		}
		o.start, o.wall = own, r.start.wall
	}
	switch {
	case o.wall < earliestStart || o.wall >= endOfTime:
		return origin{}, fmt.Errorf("the start %s is outside the years 1900 to %d; correct it", o.start.Format(plainLayout), lastYear)
	case o.start.IsZero() && r.rule != nil:
		return o, r.rule.checkWithoutStart()
	}
	return o, nil
}

// ErrNoStart ends the error for a rule that has no start and depends on one.
var ErrNoStart = errors.New("give it a start, such as the line DTSTART:20270112T090000")

func (r *rule) checkWithoutStart() error {
	switch {
	case r.count > 0:
		return fmt.Errorf("COUNT has nothing to count from; %w", ErrNoStart)
	case r.interval > 1 && wall.Day%r.step() != 0:
		return fmt.Errorf("INTERVAL has nothing to count from; %w", ErrNoStart)
	case r.freq >= weekly && !r.namesDays():
		return fmt.Errorf("the rule does not say on which day; add BYDAY or BYMONTHDAY, or %w", ErrNoStart)
	}
	return nil
}
