package format1

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/trigger"
)

// Kind gives the schedule's kind, followed as in a URL by the parts for which format 1 has no
// field: "cron?calendar=nyse&roll=preceding".
func Kind(s stored.Schedule) string {
	keys := url.Values{}
	add := func(set bool, key, value string) {
		if set {
			keys.Set(key, value)
		}
	}
	add(s.Dialect != "", "dialect", string(s.Dialect))
	add(s.Calendar != "", "calendar", s.Calendar)
	add(s.Roll != "", "roll", string(s.Roll))
	add(s.Offset != 0, "offset", strconv.Itoa(s.Offset))
	add(s.Every != 0, "every", strconv.Itoa(s.Every))
	add(s.Every != 0, "unit", string(s.Unit))
	add(s.EndAt != "", "endAt", s.EndAt)
	add(s.RunAtStart, "runAtStart", "true")
	if len(keys) == 0 {
		return string(s.Kind)
	}
	return string(s.Kind) + "?" + keys.Encode()
}

// SetKind sets the parts of a schedule that [Kind] put in the text.
func SetKind(s *stored.Schedule, text string) error {
	kind, query, _ := strings.Cut(text, "?")
	s.Kind = trigger.Kind(kind)
	keys, err := url.ParseQuery(query)
	for key := range keys {
		err = errors.Join(err, setKey(s, key, keys.Get(key)))
	}
	return err
}

func setKey(s *stored.Schedule, key, value string) (err error) {
	switch key {
	case "dialect":
		s.Dialect = trigger.Dialect(value)
	case "calendar":
		s.Calendar = value
	case "roll":
		s.Roll = trigger.Roll(value)
	case "offset":
		s.Offset, err = strconv.Atoi(value)
	case "every":
		s.Every, err = strconv.Atoi(value)
	case "unit":
		s.Unit = trigger.Unit(value)
	case "endAt":
		s.EndAt = value
	case "runAtStart":
		s.RunAtStart = true
	default:
		err = fmt.Errorf("its schedule has the unknown key %q", key)
	}
	return err
}
