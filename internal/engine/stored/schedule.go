package stored

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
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
	// Kind is the trigger's. If the schedule has keys that the first release lacks, they
	// follow it as in a URL: "cron?calendar=nyse&roll=preceding". That release then keeps
	// the text whole, and passes over a kind that it cannot make.
	Kind         string          `json:"kind"`
	Expression   string          `json:"expression,omitempty"`
	Zone         string          `json:"zone,omitempty"`
	FollowClock  bool            `json:"followClock,omitempty"`
	Period       time.Duration   `json:"period,omitempty"`
	InitialDelay time.Duration   `json:"initialDelay,omitempty"`
	At           Stamp           `json:"at,omitempty"`
	Misfire      trigger.Misfire `json:"misfire,omitempty"`
	FromStart    bool            `json:"fromStart,omitempty"`

	// ZoneOffset is set if the zone's name does not lead back to it. It is stored beside
	// the schedule, whose own text may not change.
	ZoneOffset string `json:"-"`
}

// ScheduleOf describes t for a store.
func ScheduleOf(t trigger.Trigger) Schedule {
	d := trigger.Describe(t)
	s := Schedule{
		Kind: string(d.Kind), Expression: strings.ToValidUTF8(d.Expression, "?"), FollowClock: d.FollowClock, Period: d.Period,
		InitialDelay: d.InitialDelay, At: StampOf(plan.TimeOf(d.At)), Misfire: d.Misfire, FromStart: d.FromStart,
	}
	if d.Zone != nil {
		s.Zone, s.ZoneOffset = d.Zone.String(), offsetOf(d.Zone, plan.UnixNano(0))
	}
	if schedule.Extended(d) {
		s.Kind += "?" + keysOf(&d).Encode()
	}
	return s
}

func keysOf(d *trigger.Description) url.Values {
	keys := url.Values{}
	add := func(set bool, key, value string) {
		if set {
			keys.Set(key, value)
		}
	}
	add(d.Dialect != "", "dialect", string(d.Dialect))
	add(d.Calendar != "", "calendar", d.Calendar)
	add(d.Roll != "", "roll", string(d.Roll))
	add(d.Offset != 0, "offset", strconv.Itoa(d.Offset))
	add(d.Every.Count != 0, "every", strconv.Itoa(d.Every.Count))
	add(d.Every.Count != 0, "unit", string(d.Every.Unit))
	add(!d.EndAt.IsZero(), "endAt", d.EndAt.UTC().Format(time.RFC3339Nano))
	add(d.RunAtStart, "runAtStart", "true")
	return keys
}

func setKey(d *trigger.Description, key, value string) (err error) {
	switch key {
	case "dialect":
		d.Dialect = trigger.Dialect(value)
	case "calendar":
		d.Calendar = value
	case "roll":
		d.Roll = trigger.Roll(value)
	case "offset":
		d.Offset, err = strconv.Atoi(value)
	case "every":
		d.Every.Count, err = strconv.Atoi(value)
	case "unit":
		d.Every.Unit = trigger.Unit(value)
	case "endAt":
		d.EndAt, err = time.Parse(time.RFC3339Nano, value)
	case "runAtStart":
		d.RunAtStart = true
	default:
		err = fmt.Errorf("its stored schedule has the key %q, which this release lacks; upgrade springtime", key)
	}
	return err
}

// Is reports that the stored s is own, a schedule from the code. A zone's offset that the
// first release erased is taken to have been the same.
func (s Schedule) Is(own Schedule) bool {
	s.ZoneOffset = cmp.Or(s.ZoneOffset, own.ZoneOffset)
	return s == own
}

// Describe gives as much of the description as this process can make out, and an error if
// that is not all of it.
func (s Schedule) Describe() (trigger.Description, error) {
	kind, query, _ := strings.Cut(s.Plain().Kind, "?")
	d := trigger.Description{
		Kind: trigger.Kind(kind), Expression: s.Expression, FollowClock: s.FollowClock, Period: s.Period,
		InitialDelay: s.InitialDelay, At: s.At.Time().In(nil), Misfire: s.Misfire, FromStart: s.FromStart,
	}
	keys, err := url.ParseQuery(query)
	for key := range keys {
		err = errors.Join(err, setKey(&d, key, keys.Get(key)))
	}
	if d.Kind == trigger.KindCron {
		var unknown error
		d.Zone, unknown = zoneOf(s.Zone, s.ZoneOffset)
		err = errors.Join(err, unknown)
	}
	return d, err
}

// Trigger makes the schedule's trigger. The lookup may be nil.
func (s Schedule) Trigger(calendars schedule.Calendars) (trigger.Trigger, error) {
	d, err := s.Describe()
	if err != nil {
		return nil, err
	}
	return schedule.Remake(d, calendars)
}

// offsetOf gives z's offset in seconds at that time, or nothing if its name is enough.
func offsetOf(z *time.Location, at plan.Time) string {
	if z == time.Local || z == time.UTC {
		return ""
	}
	if named, err := zone.Parse(z.String()); err == nil && (named == z || zone.Offsets(named) == zone.Offsets(z)) {
		return ""
	}
	_, offset := at.In(z).Zone()
	return strconv.Itoa(offset)
}

func zoneOf(name, offset string) (*time.Location, error) {
	if offset == "" {
		return zone.Parse(name)
	}
	seconds, err := strconv.Atoi(offset)
	return time.FixedZone(name, seconds), err
}
