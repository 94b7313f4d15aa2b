package stored

import (
	"cmp"
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/zone"
	"github.com/springtime/springtime/trigger"
)

// This file has all replicas read a schedule without a zone alike. It is stored as being in the zone
// "Local", and its row notes what that meant to the first replica that wrote it.

const localName = "Local"

// IsLocal reports a schedule that was given no zone.
func (s Schedule) IsLocal() bool { return s.ZoneName == localName }

// zoneOfSchedule leaves out the name that this host has for the local zone.
func zoneOfSchedule(d *trigger.Description) Zone {
	if d.Zone == time.Local {
		return Zone{ZoneName: localName}
	}
	return ZoneOf(d.Zone, plan.UnixNano(0))
}

// HostZone gives the local zone as other hosts can name it. It reads files, so keep the result.
func HostZone() Zone { return ZoneOf(zone.Host(), plan.TimeOf(time.Now())) }

// Zoned gives the schedule in the zone that it has on every replica. Local is the row's note, which
// is set to the host's zone if there is none yet.
func (s Schedule) Zoned(local *Zone, host Zone) Schedule {
	if s.IsLocal() {
		*local = cmp.Or(*local, host)
		s.Zone = *local
	}
	return s
}

// OnHost is Zoned, but leaves the local zone unnamed if it is the right one.
func (s Schedule) OnHost(local *Zone, host Zone) Schedule {
	if zoned := s.Zoned(local, host); zoned.Zone != host {
		return zoned
	}
	return s
}
