package springriver

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A definition is a task as this process's code has it.
type definition struct {
	*stored.Definition
	version version
}

// A version is what the processes that share a task must agree on.
type version struct {
	scheduleKey
	Queue string `json:"queue"`
}

// A scheduleKey tells schedules apart. Its text may never change: the first release
// compares it whole, and another text would run a one-time task again.
type scheduleKey struct {
	Text       string `json:"schedule"`
	ZoneOffset string `json:"zone_offset,omitempty"`
}

func (c *config) define(task scheduling.Task) (*definition, error) {
	d, err := stored.Define(task)
	if err != nil {
		return nil, err
	}
	return &definition{d, version{keyOf(d.Trigger), cmp.Or(c.taskQueues[task.Name], c.queue)}}, nil
}

func keyOf(t trigger.Trigger) scheduleKey {
	d, s := trigger.Describe(t), stored.ScheduleOf(t)
	return scheduleKey{ZoneOffset: s.ZoneOffset, Text: fmt.Sprintf("%s %q zone=%q followClock=%t period=%v initialDelay=%v at=%s misfire=%s fromStart=%t",
		s.Kind, d.Expression, s.Zone, d.FollowClock, d.Period, d.InitialDelay, d.At.UTC().Format(time.RFC3339Nano), d.Misfire, d.FromStart)}
}

// parse is the inverse of keyOf. A text that it cannot read gives a schedule of no kind,
// which no process can follow.
func (k scheduleKey) parse() stored.Schedule {
	s := stored.Schedule{ZoneOffset: k.ZoneOffset}
	var period, delay, at, misfire string
	_, err := fmt.Sscanf(k.Text, "%s %q zone=%q followClock=%t period=%s initialDelay=%s at=%s %s fromStart=%t",
		&s.Kind, &s.Expression, &s.Zone, &s.FollowClock, &period, &delay, &at, &misfire, &s.FromStart)
	if err != nil {
		return stored.Schedule{}
	}
	s.Period, _ = time.ParseDuration(period)
	s.InitialDelay, _ = time.ParseDuration(delay)
	start, _ := time.Parse(time.RFC3339Nano, at)
	s.At, s.Misfire = stored.StampOf(plan.TimeOf(start)), trigger.Misfire(strings.TrimPrefix(misfire, "misfire="))
	return s
}

// is reports that the stored k is own, a key from the code. An offset that the first
// release erased is taken to have been the same.
func (k scheduleKey) is(own scheduleKey) bool {
	return k.Text == own.Text && cmp.Or(k.ZoneOffset, own.ZoneOffset) == own.ZoneOffset
}

func (v version) is(own version) bool {
	return v.Queue == own.Queue && v.scheduleKey.is(own.scheduleKey)
}

// schedule gives what a stored key stands for.
func (d *definition) schedule(k scheduleKey) stored.Schedule {
	if k.is(d.version.scheduleKey) {
		return d.Schedule
	}
	return k.parse()
}
