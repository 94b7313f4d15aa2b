package cronexpr

import (
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
	"github.com/springtime/springtime/internal/times/zone"
)

// Bare removes what a properties file leaves around a trimmed value: a trailing
// comment, and quotes.
func Bare(text string) string {
	if strings.Contains(text, "#") {
		text = cutComment(text)
	}
	if text == "" || isDigit(text[0]) {
		return text
	}
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}} {
		if rest, ok := strings.CutPrefix(text, quotes[0]); ok {
			if inner, ok := strings.CutSuffix(rest, quotes[1]); ok {
				return strings.TrimSpace(inner)
			}
		}
	}
	return text
}

// cutComment leaves "FRI #2" whole, to be refused: it may well mean FRI#2.
func cutComment(text string) string {
	value, comment, found := strings.Cut(strings.ReplaceAll(text, "\t", " "), " #")
	value, comment = strings.TrimSpace(value), strings.TrimSpace(comment)
	if !found || value == "" {
		return text
	}
	counts := comment != "" && isDigit(comment[0]) && strings.Trim(comment, "0123456789 *,-/") == ""
	if counts && !hasAny(value[len(value)-1:], `*?"')`) {
		return text
	}
	return value
}

// cutZone removes the CRON_TZ= and TZ= prefixes. The zone is nil if none is given.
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
		case !wall.SameZone(loc, named):
			return "", nil, fmt.Errorf("the zone is given twice, as %q and as %q; remove one", loc, name)
		}
	}
	return text, loc, nil
}
