// Package zone reads the name of a time zone as people write it.
package zone

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// maxLength is about four times the longest IANA name.
const maxLength = 128

// known memoises Parse by lower-case name. time.LoadLocation reads a file and
// allocates kilobytes on each call, which every task in a zone would then hold.
// Only valid names are kept, and a Location never changes.
var known sync.Map

// Parse returns the zone with the given IANA name or offset from UTC, or Local.
// Letter case and surrounding blanks do not matter. Offsets are written as in
// Java, so GMT+8 is east of Greenwich. The result's String parses to the same zone.
func Parse(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	if len(name) > maxLength {
		return nil, fmt.Errorf("zone %.32q… is %d bytes long; the limit is %d", name, len(name), maxLength)
	}
	lower := strings.ToLower(name)
	if loc, ok := known.Load(lower); ok {
		return loc.(*time.Location), nil
	}
	loc, err := load(name, lower)
	if err != nil {
		return nil, err
	}
	known.Store(strings.Clone(lower), loc)
	return loc, nil
}

const examples = "an IANA name such as Europe/Berlin or an offset such as +08:00"

func load(name, lower string) (*time.Location, error) {
	switch lower {
	case "":
		return nil, errors.New(`zone "" is empty; write ` + examples)
	case "utc", "ut", "gmt", "z":
		return time.UTC, nil
	case "local":
		return time.Local, nil
	}
	if offset, ok := cutOffset(lower); ok {
		return fixed(name, offset)
	}
	if meant := abbreviated(lower); meant != "" {
		return nil, fmt.Errorf("zone %q is an abbreviation, and those are ambiguous; write an IANA name such as %s", name, meant)
	}
	if wellFormed(lower) {
		for _, spelling := range []string{capitalise(lower), name} {
			if loc, err := time.LoadLocation(spelling); err == nil {
				return loc, nil
			}
		}
		// The time package reports an unknown name and a missing database alike.
		if _, err := time.LoadLocation("America/New_York"); err != nil {
			return nil, fmt.Errorf(`zone %q needs a zone database and this system has none; add import _ "time/tzdata" to the program, or install tzdata`, name)
		}
	}
	return nil, fmt.Errorf("zone %q is unknown; write %s", name, examples)
}
