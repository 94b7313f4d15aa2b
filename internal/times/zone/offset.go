package zone

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxOffset is the bound of Java's ZoneOffset, in seconds.
const maxOffset = 18 * 3600

// cutOffset returns the signed part of a name such as gmt+8 or -03:30.
func cutOffset(lower string) (offset string, ok bool) {
	i := strings.IndexAny(lower, "+-")
	if i < 0 {
		return "", false
	}
	switch strings.TrimSpace(lower[:i]) {
	case "", "utc", "ut", "gmt":
		return lower[i:], true
	}
	return "", false
}

// fixed returns the zone at a signed offset, under one name for all its spellings.
func fixed(name, offset string) (*time.Location, error) {
	sign := offset[0]
	seconds, ok := offsetSeconds(strings.TrimSpace(offset[1:]))
	switch {
	case !ok:
		return nil, fmt.Errorf("zone %q is a malformed offset; write it like +08:00, -0330 or GMT+8", name)
	case seconds > maxOffset:
		return nil, fmt.Errorf("zone %q is outside -18:00 to +18:00", name)
	case seconds == 0:
		return time.UTC, nil
	}
	name = fmt.Sprintf("UTC%c%02d:%02d", sign, seconds/3600, seconds/60%60)
	if seconds%60 != 0 {
		name += fmt.Sprintf(":%02d", seconds%60)
	}
	if sign == '-' {
		seconds = -seconds
	}
	return time.FixedZone(name, seconds), nil
}

// offsetSeconds reads h or hh, then optionally mm and ss, with or without colons.
func offsetSeconds(text string) (int, bool) {
	parts := strings.Split(text, ":")
	if len(parts) == 1 && len(text) > 2 {
		hours := 2 - len(text)%2
		parts[0] = text[:hours]
		for rest := text[hours:]; rest != ""; rest = rest[2:] {
			parts = append(parts, rest[:2])
		}
	}
	if len(parts) > 3 || len(parts[0]) > 2 {
		return 0, false
	}
	seconds, unit := 0, 3600
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || i > 0 && (len(part) != 2 || n > 59) {
			return 0, false
		}
		seconds += int(n) * unit
		unit /= 60
	}
	return seconds, true
}
