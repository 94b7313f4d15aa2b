package cronexpr

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

func isEventBridge(text string) bool {
	if !isName(text) {
		return false
	}
	name, _, bracket := strings.Cut(strings.ToLower(text), "(")
	name = strings.TrimSuffix(name, " ")
	return bracket && (name == "cron" || name == "rate" || name == "at")
}

// parseEventBridge reads cron(…), which is Quartz's dialect with a year and
// without seconds, or rate(…).
func (s *Schedule) parseEventBridge(text string) error {
	name, rest, _ := strings.Cut(text, "(")
	inner, closed := strings.CutSuffix(rest, ")")
	fields := strings.Fields(inner)
	switch name = strings.ToLower(strings.TrimSpace(name)); {
	case !closed:
		return fmt.Errorf(`EventBridge's %s(…) ends with ")"; add it, or remove what follows it`, name)
	case name == "at":
		return advise("EventBridge's at(…) is one run", "use cron(…) with a year", "use trigger.At, or cron(…) with a year")
	case name == "rate":
		return s.parseRate(inner)
	case len(fields) != 6:
		return fieldCountError(strings.Join(fields, " "), sixInBrackets)
	}
	s.syntax = eventBridge
	return s.parseQuartzFields(append([]string{"0"}, fields...))
}

func (s *Schedule) parseRate(text string) error {
	digits, unitName, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), " ")
	unit := map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}[strings.TrimSuffix(unitName, "s")]
	count, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case err != nil || count < 1 || unit == 0:
		return fmt.Errorf("EventBridge's rate(…) needs a whole number from 1 and minutes, hours or days, as in rate(5 minutes), not %q", text)
	case count > math.MaxInt64/int64(unit):
		return fmt.Errorf("rate %q is longer than the limit of 292 years; shorten it", text)
	}
	s.syntax, s.needRare().period = rate, time.Duration(count)*unit
	return nil
}
