package cluster

import (
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/trigger"
)

// zoned gives a stored schedule in the zone that it has on every replica.
func (e *edit) zoned(schedule stored.Schedule) stored.Schedule {
	return schedule.Zoned(&e.state.LocalZone, e.task.s.hostZone)
}

// onThisHost is zoned, but leaves the local zone unnamed if it is the right one.
func (e *edit) onThisHost(schedule stored.Schedule) stored.Schedule {
	return schedule.OnHost(&e.state.LocalZone, e.task.s.hostZone)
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
			"task", t.name, "zone", e.state.LocalZone.ZoneName, "hostZone", t.s.hostZone.ZoneName)
	}
}
