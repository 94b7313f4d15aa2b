package stored

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/internal/times/zone"
	"github.com/springtime/springtime/trigger"
)

// A Schedule is a [trigger.Description] that can be stored and compared.
type Schedule struct {
	Kind       trigger.Kind    `json:"kind"`
	Expression string          `json:"expression,omitempty"`
	Dialect    trigger.Dialect `json:"dialect,omitempty"`
	Zone
	FollowClock  bool            `json:"followClock,omitempty"`
	Period       time.Duration   `json:"period,omitempty"`
	InitialDelay time.Duration   `json:"initialDelay,omitempty"`
	At           Stamp           `json:"at,omitempty"`
	EndAt        string          `json:"endAt,omitempty"`
	Misfire      trigger.Misfire `json:"misfire,omitempty"`
	FromStart    bool            `json:"fromStart,omitempty"`
	RunAtStart   bool            `json:"runAtStart,omitempty"`
	Calendar     string          `json:"calendar,omitempty"`
	Roll         trigger.Roll    `json:"roll,omitempty"`
	Offset       int             `json:"offset,omitempty"`
	Every        int             `json:"every,omitempty"`
	Unit         trigger.Unit    `json:"unit,omitempty"`
}

// ScheduleOf describes t for a store.
func ScheduleOf(t trigger.Trigger) Schedule {
	d := trigger.Describe(t)
	endAt := ""
	if !d.EndAt.IsZero() { // It is often in the year 9999, where a Stamp has only whole seconds.
		endAt = d.EndAt.UTC().Format(time.RFC3339Nano)
	}
	return Schedule{
		Kind: d.Kind, Expression: strings.ToValidUTF8(d.Expression, "?"), Dialect: d.Dialect, Zone: zoneOfSchedule(&d),
		FollowClock: d.FollowClock, Period: d.Period, InitialDelay: d.InitialDelay,
		At: StampOf(plan.TimeOf(d.At)), EndAt: endAt, Misfire: d.Misfire, FromStart: d.FromStart, RunAtStart: d.RunAtStart,
		Calendar: d.Calendar, Roll: d.Roll, Offset: d.Offset, Every: d.Every.Count, Unit: d.Every.Unit,
	}
}

// Describe gives the description, and an error if this process does not know its zone.
func (s Schedule) Describe() (trigger.Description, error) {
	location, err := s.Location()
	var endAt time.Time
	if s.EndAt != "" {
		err = errors.Join(err, endAt.UnmarshalText([]byte(s.EndAt)))
	}
	return trigger.Description{
		Kind: s.Kind, Expression: s.Expression, Dialect: s.Dialect, Zone: location,
		FollowClock: s.FollowClock, Period: s.Period, InitialDelay: s.InitialDelay,
		At: s.At.Time().In(nil), EndAt: endAt, Misfire: s.Misfire, FromStart: s.FromStart, RunAtStart: s.RunAtStart,
		Calendar: s.Calendar, Roll: s.Roll, Offset: s.Offset, Every: trigger.Interval{Count: s.Every, Unit: s.Unit},
	}, err
}

// Trigger makes the schedule's trigger. The lookup may be nil.
func (s Schedule) Trigger(calendars schedule.Calendars) (trigger.Trigger, error) {
	d, err := s.Describe()
	if err != nil {
		return nil, err
	}
	return schedule.Remake(d, calendars)
}

// A Zone is a stored [time.Location], or none.
type Zone struct {
	ZoneName string `json:"zone,omitempty"`
	// ZoneOffset, in seconds, is set if the name does not lead back to the zone.
	ZoneOffset string `json:"zoneOffset,omitempty"`
}

// ZoneOf describes z, with its offset at that time if its name is not enough.
func ZoneOf(z *time.Location, at plan.Time) Zone {
	if z == nil {
		return Zone{}
	}
	stored := Zone{ZoneName: z.String()}
	if z == time.Local || z == time.UTC {
		return stored
	}
	if named, err := zone.Parse(stored.ZoneName); err != nil || named != z && zone.Offsets(named) != zone.Offsets(z) {
		_, offset := at.In(z).Zone()
		stored.ZoneOffset = strconv.Itoa(offset)
	}
	return stored
}

// Location converts z back.
func (z Zone) Location() (*time.Location, error) {
	switch {
	case z == Zone{}:
		return nil, nil
	case z.ZoneOffset == "":
		return zone.Parse(z.ZoneName)
	}
	seconds, err := strconv.Atoi(z.ZoneOffset)
	return time.FixedZone(z.ZoneName, seconds), err
}
