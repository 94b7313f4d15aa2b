package zone

import (
	"strings"
	"sync"
	"time"
)

// fromWindows is built on first use, since few programs need it.
var fromWindows = sync.OnceValue(windowsNames)

// ParseTZID is Parse for the names that calendars export as well: those of Windows, such as
// W. Europe Standard Time, and an IANA name after a vendor's path, such as /mozilla.org/1/Europe/Berlin.
func ParseTZID(name string) (*time.Location, error) {
	if iana, ok := fromWindows()[strings.ToLower(name)]; ok {
		return Parse(iana)
	}
	for rest := name; len(name) <= maxLength && strings.HasPrefix(name, "/") && rest != ""; {
		_, rest, _ = strings.Cut(rest, "/")
		if loc, err := Parse(rest); err == nil {
			return loc, nil
		}
	}
	return Parse(name)
}
