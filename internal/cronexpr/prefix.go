package cronexpr

import (
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/zone"
)

// cutZone removes the CRON_TZ= and TZ= prefixes and settles the zone.
func cutZone(text string, loc *time.Location) (string, *time.Location, error) {
	for {
		key, rest, ok := strings.Cut(text, "=")
		key = strings.TrimSuffix(key, " ")
		if !ok || !strings.EqualFold(key, "CRON_TZ") && !strings.EqualFold(key, "TZ") {
			break
		}
		var name string
		name, text, _ = strings.Cut(strings.TrimPrefix(rest, " "), " ")
		named, err := zone.Parse(strings.Trim(name, `"'`))
		switch {
		case err != nil:
			return "", nil, err
		case loc == nil:
			loc = named
		case !sameZone(loc, named):
			return "", nil, fmt.Errorf("the zone is given twice, as %q and as %q; remove one", loc, name)
		}
	}
	if loc == nil {
		loc = time.Local
	}
	return text, loc, nil
}

// sameZone reports whether two zones keep the same time from 1970 to 2100, as
// UTC and Etc/UTC do, or Asia/Kolkata and Asia/Calcutta.
func sameZone(a, b *time.Location) bool {
	const year2100 = 4102444800
	for t := int64(0); a != b && t < year2100; t = min(offsetEnd(a, t), offsetEnd(b, t)) {
		if offsetAt(a, t) != offsetAt(b, t) {
			return false
		}
	}
	return true
}
