package springriver

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/format1"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A definition is a task as this process's code has it.
type definition struct {
	*stored.Definition
	version  version
	hostZone stored.Zone
}

// A version is what the processes that share a task must agree on.
type version struct {
	scheduleKey
	Queue string `json:"queue"`
}

// A scheduleKey is how a row stores a schedule.
type scheduleKey struct {
	Text       string `json:"schedule"`
	ZoneOffset string `json:"zone_offset,omitempty"`
}

func (c *config) define(task scheduling.Task) (*definition, error) {
	d, err := stored.Define(task)
	if err != nil {
		return nil, err
	}
	return &definition{d, version{keyOf(d.Trigger), cmp.Or(c.taskQueues[task.Name], c.queue)}, c.hostZone}, nil
}

func keyOf(t trigger.Trigger) scheduleKey {
	s := stored.ScheduleOf(t)
	text := fmt.Sprintf("%s %q zone=%q followClock=%t period=%v initialDelay=%v at=%s misfire=%s fromStart=%t",
		format1.Kind(s), s.Expression, s.ZoneName, s.FollowClock, s.Period, s.InitialDelay, utc(s.At.Time()).Format(time.RFC3339Nano), s.Misfire, s.FromStart)
	return scheduleKey{Text: text, ZoneOffset: s.ZoneOffset}
}

// parse is the inverse of keyOf. A text that it cannot read gives a schedule of no kind,
// which no process can follow.
func (k scheduleKey) parse() stored.Schedule {
	s := stored.Schedule{Zone: stored.Zone{ZoneOffset: k.ZoneOffset}}
	var kind, period, delay, at, misfire string
	_, err := fmt.Sscanf(k.Text, "%s %q zone=%q followClock=%t period=%s initialDelay=%s at=%s %s fromStart=%t",
		&kind, &s.Expression, &s.ZoneName, &s.FollowClock, &period, &delay, &at, &misfire, &s.FromStart)
	if err != nil || format1.SetKind(&s, kind) != nil {
		return stored.Schedule{}
	}
	s.Period, _ = time.ParseDuration(period)
	s.InitialDelay, _ = time.ParseDuration(delay)
	start, _ := time.Parse(time.RFC3339Nano, at)
	s.At, s.Misfire = stored.StampOf(plan.TimeOf(start)), trigger.Misfire(strings.TrimPrefix(misfire, "misfire="))
	return s
}

// is reports that the stored k is own, a key from the code. Stored keys may end their kind with a
// question mark that no parts follow, and those of the first release have no offset.
func (k scheduleKey) is(own scheduleKey) bool {
	sameText := k.Text == own.Text || k.parse() == scheduleKey{own.Text, k.ZoneOffset}.parse()
	return sameText && cmp.Or(k.ZoneOffset, own.ZoneOffset) == own.ZoneOffset
}

func (v version) is(own version) bool {
	return v.Queue == own.Queue && v.scheduleKey.is(own.scheduleKey)
}

// schedule gives what a stored key stands for.
func (d *definition) schedule(k scheduleKey) stored.Schedule {
	if k.is(d.version.scheduleKey) {
		return d.Declaration.Schedule
	}
	return k.parse()
}

// triggerFor gives the trigger of a stored key, or nil if only other processes have it.
func (d *definition) triggerFor(r *row, k scheduleKey) trigger.Trigger {
	t, _ := d.TriggerFor(d.schedule(k).OnHost(&r.LocalZone, d.hostZone))
	return t
}

// zone gives the zone that the times of a stored key are in, unless its trigger said another.
func (d *definition) zone(k scheduleKey) *time.Location {
	return cmp.Or(d.Describe(d.schedule(k)).Zone, time.Local)
}
