package cluster

import (
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/trigger"
)

// This file has all replicas read a schedule without a zone alike. It is stored as being in the zone
// "Local", and the row notes what that meant to the first replica that wrote it.

const localZone = "Local"

// unzoned gives t's schedule without the name that this host has for the local zone.
func unzoned(schedule stored.Schedule, t trigger.Trigger) stored.Schedule {
	if trigger.Describe(t).Zone == time.Local {
		schedule.Zone = stored.Zone{ZoneName: localZone}
	}
	return schedule
}

// zoned gives a stored schedule in the zone that it has on every replica.
func (e *edit) zoned(schedule stored.Schedule) stored.Schedule {
	if schedule.ZoneName != localZone {
		return schedule
	}
	if e.state.LocalZone == (stored.Zone{}) && !e.task.foreign {
		e.state.LocalZone = e.task.s.hostZone()
	}
	schedule.Zone = e.state.LocalZone
	return schedule
}

// onThisHost is zoned, but leaves the local zone unnamed if it is the right one.
func (e *edit) onThisHost(schedule stored.Schedule) stored.Schedule {
	if zoned := e.zoned(schedule); zoned != schedule && zoned.Zone != e.task.s.hostZone() {
		return zoned
	}
	return schedule
}

// describe tells what a stored schedule is, as far as this replica can.
func (e *edit) describe(schedule stored.Schedule) trigger.Description {
	return e.definition.Describe(e.onThisHost(schedule))
}

// warnOfZone tells of a task that runs by another zone than this host's.
func (t *task) warnOfZone() {
	e, err := t.open(t.lastSeen())
	if err != nil {
		return
	}
	if inForce := e.state.InForce(); e.onThisHost(inForce) != inForce {
		loggerOf(e.definition.Hooks).Warn("scheduled task has no zone, and keeps that of the replica which first stored it; state its zone to change that",
			"task", t.name, "zone", e.state.LocalZone.ZoneName, "hostZone", t.s.hostZone().ZoneName)
	}
}
