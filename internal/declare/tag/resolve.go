package tag

import (
	"maps"
	"strings"
	"unicode"

	"github.com/springtime/springtime/internal/declare/placeholder"
	"github.com/springtime/springtime/internal/times/rrule"
	"github.com/springtime/springtime/trigger"
)

// Resolve gives a copy of v with the placeholders of the keys expanded. A key with
// no value comes back Unknown, with a problem that wraps a *placeholder.MissingError.
func (v Values) Resolve(lookup placeholder.Lookup, keys ...string) (Values, []Problem) {
	resolved := maps.Clone(v)
	var problems []Problem
	for _, key := range keys {
		value := v[key]
		if key == Method || value.Unknown || !strings.Contains(value.Text, "${") {
			continue
		}
		text, err := placeholder.Expand(value.Text, lookup)
		if err != nil && strings.Contains(value.Text, kotlinPlaceholder) {
			err = errKotlin
		}
		if err != nil {
			problems = append(problems, value.problem(key, err))
			resolved[key] = Value{Text: value.Text, Unknown: true}
			continue
		}
		if value.Source == "" {
			value.Source = value.Text
		}
		resolved[key] = Value{Text: strings.TrimSpace(text), Source: value.Source}
	}
	return resolved, problems
}

// TaskProperty names the property that sets a key of a task.
func TaskProperty(task, key string) string { return "scheduling.tasks." + task + "." + key }

// Overridable lists the keys that a property can set: all but the method and the name.
func (v Values) Overridable() []string { return v.Keys()[2:] }

// Override gives a copy of v with the properties scheduling.tasks.<task>.<key> laid
// over it. A new kind of schedule displaces the tag's, and what only applies to that.
func (v Values) Override(task string, lookup placeholder.Lookup) Values {
	overrides := Values{}
	for _, key := range v.Overridable() {
		property := TaskProperty(task, key)
		text, ok := lookup(property)
		if dashed := kebab(key); !ok && dashed != key {
			property = TaskProperty(task, dashed)
			text, ok = lookup(property)
		}
		if ok {
			overrides[key] = Value{Text: strings.TrimSpace(text), Source: property}
		}
	}
	merged := maps.Clone(v)
	for _, kind := range scheduleKeys() {
		if overrides[kind].Text == "" {
			continue
		}
		maps.DeleteFunc(merged, func(key string, _ Value) bool { return !applies(key, kind) })
	}
	// An exported event is whole, so the tag's start and zone must not contradict it.
	if r, err := rrule.Parse(overrides[RRule].Text); err == nil && r.HasStart() {
		delete(merged, StartAt)
		if r.Zone() != nil {
			delete(merged, Zone)
		}
	}
	maps.Copy(merged, overrides)
	return merged
}

// DialectProperty holds the dialect of the cron expressions whose tags name none.
const DialectProperty = "scheduling.cron.dialect"

// InDialect gives v with a default for the dialect of its cron expression.
func (v Values) InDialect(dialect trigger.Dialect) Values {
	if own := v[Dialect]; dialect == trigger.DialectSpring || v[Cron].Text == "" || own.Text != "" || own.Unknown {
		return v
	}
	with := maps.Clone(v)
	with[Dialect] = Value{Text: string(dialect), Source: DialectProperty}
	return with
}

func kebab(key string) string {
	var dashed strings.Builder
	for _, r := range key {
		if unicode.IsUpper(r) {
			dashed.WriteByte('-')
		}
		dashed.WriteRune(unicode.ToLower(r))
	}
	return dashed.String()
}

// SameAs reports whether two resolved tags say the same, wherever it came from.
func (v Values) SameAs(other Values) bool {
	for _, key := range v.Keys() {
		if v[key].Text != other[key].Text {
			return false
		}
	}
	return true
}

// scheduleKeys lists the keys of which a tag has one, unless its task runs only once.
func scheduleKeys() []string { return []string{Cron, RRule, FixedRate, FixedDelay, After} }

// onWallClock reports whether the schedule key kind names times of day on dates.
func onWallClock(kind string) bool { return kind == Cron || kind == RRule }

// applies reports whether key may stand beside the schedule key kind, which is
// InitialDelay for a one-time task.
func applies(key, kind string) bool {
	switch key {
	case Cron, RRule, FixedRate, FixedDelay, After:
		return key == kind
	case Zone, Jitter:
		return kind != After
	case Dialect, Every:
		return kind == Cron
	case DST, Calendar, Roll, Offset:
		return onWallClock(kind)
	case InitialDelay:
		return !onWallClock(kind) && kind != After
	case StartAt, EndAt, RunAtStart:
		return kind != InitialDelay && kind != After
	case Misfire:
		return onWallClock(kind) || kind == FixedRate
	default:
		return true
	}
}
