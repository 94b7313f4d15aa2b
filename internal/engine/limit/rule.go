package limit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/duration"
	"github.com/springtime/springtime/internal/times/words"
)

const (
	mostRules     = 8
	longestText   = 1024
	longestPeriod = 366 * 24 * time.Hour
)

var (
	ruleSyntax = regexp.MustCompile(`^(?:([^:]*?) ?: ?)?([^ /]+)(?:(?: ?/ ?| per )(.+))?$`)
	nameSyntax = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,63}$`)
)

// A Rule allows Max runs at once or, if it has a Period, Max attempts to begin within any such time.
type Rule struct {
	// Name is empty for a rule that belongs to one task.
	Name     string
	Max      int
	Period   time.Duration
	PerGroup bool
}

// IsRate reports that the rule counts beginnings, and not runs in flight.
func (r Rule) IsRate() bool { return r.Period != 0 }

// IsPerGroup reports that each group has a ledger of its own.
func (r Rule) IsPerGroup() bool { return r.PerGroup }

// String gives the rule as Parse reads it.
func (r Rule) String() string {
	text := strconv.Itoa(r.Max)
	if r.Name != "" {
		text = r.Name + ": " + text
	}
	if r.IsRate() {
		period := words.Duration(r.Period)
		if len(period) == 2 {
			period = strings.TrimPrefix(period, "1")
		}
		text += "/" + period
	}
	if r.PerGroup {
		text += " per group"
	}
	return text
}

// Parse reads rules with commas between them, in any letter case. A blank text has none, and so has "-".
func Parse(text string) (rules []Rule, _ error) {
	if len(text) > longestText {
		return nil, fmt.Errorf("it is %d bytes long, and may be %d", len(text), longestText)
	}
	if text = strings.TrimSpace(text); text == "" || text == "-" {
		return nil, nil
	}
	for item := range strings.SplitSeq(strings.ToLower(text), ",") {
		item = strings.Join(strings.Fields(item), " ")
		if item == "" {
			continue
		}
		rule, err := parseRule(item)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(rules, rule.repeats); i >= 0 {
			return nil, fmt.Errorf("%q and %q are the same limit; keep one, or give them different names", rules[i], rule)
		}
		rules = append(rules, rule)
	}
	if len(rules) > mostRules {
		return nil, fmt.Errorf("it has %d limits, and may have %d", len(rules), mostRules)
	}
	return rules, nil
}

func (r Rule) repeats(other Rule) bool {
	return r.Name == other.Name && (r.Name != "" || r.Period == other.Period && r.PerGroup == other.PerGroup)
}

func parseRule(item string) (rule Rule, err error) {
	var rest string
	rest, rule.PerGroup = strings.CutSuffix(item, " per group")
	parts := ruleSyntax.FindStringSubmatch(rest)
	if parts == nil {
		return rule, fmt.Errorf("%.60q is no limit; write 2, 10/s or 1 per group, after any name and a colon, and with commas between limits", item)
	}
	name, count, period := parts[1], parts[2], parts[3]
	if strings.Contains(item, ":") && !nameSyntax.MatchString(name) {
		return rule, fmt.Errorf("%.70q cannot name a limit; use up to 64 letters, digits, dots, hyphens and underscores", name)
	}
	most, err := strconv.ParseUint(count, 10, 30)
	switch {
	case err == nil && most == 0 && strings.HasPrefix(count, "00"):
		return rule, errors.New("a comma begins the next limit; write the number without one")
	case err == nil && most == 0:
		return rule, errors.New("a limit of 0 would run nothing; use 1 or more, or pause the task")
	case err != nil:
		return rule, fmt.Errorf("%.60q is no count; use a whole number from 1 to a billion, as in 2, 10/s, 1/2s or partner: 10/s", count)
	}
	rule.Name, rule.Max = name, int(most)
	if period != "" {
		rule.Period, err = parsePeriod(period)
	}
	return rule, err
}

// parsePeriod reads a duration, or a unit alone.
func parsePeriod(text string) (time.Duration, error) {
	period, err := duration.Unit(text)
	if err != nil {
		period, err = duration.Parse(text, 0)
	}
	switch {
	case err != nil || period == 0:
		return 0, fmt.Errorf(`%.60q is no period; write s, m, h, d or a time such as 15m, or "per group" with the field in groupBy`, text)
	case period < time.Millisecond || period > longestPeriod:
		return 0, fmt.Errorf("the period %.60q is outside 1ms to 366d", text)
	}
	return period, nil
}

// A Bound is a rule as it applies to one piece of work.
type Bound struct {
	Rule
	// Task is set unless the rule has a name, and Group only if it is one for each group.
	Task, Group string
}

// A Key tells which bounds share a ledger. It leaves Max out, so that what is taken stays taken when that changes.
type Key Bound

// Key gives that of its ledger.
func (b Bound) Key() Key {
	b.Max = 0
	return Key(b)
}

// Bounds gives those of a task's work in one group. Runs may still be in flight under a former name
// of the task, so its own rules count there too.
func Bounds(rules []Rule, task string, formerly []string, group string) []Bound {
	bounds := make([]Bound, 0, len(rules))
	for _, rule := range rules {
		bound := Bound{Rule: rule}
		if rule.PerGroup {
			bound.Group = group
		}
		if rule.Name != "" {
			bounds = append(bounds, bound)
			continue
		}
		for _, bound.Task = range append([]string{task}, formerly...) {
			bounds = append(bounds, bound)
		}
	}
	return bounds
}
