// Package tag reads the tag of a scheduling.Scheduled marker, for Start and for
// vet alike: Parse, then Resolve and Override, then Build.
package tag

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/springtime/springtime/internal/declare/nearest"
)

// The keys of a tag.
const (
	Method       = "method"
	Name         = "name"
	Cron         = "cron"
	RRule        = "rrule"
	FixedRate    = "fixedRate"
	FixedDelay   = "fixedDelay"
	InitialDelay = "initialDelay"
	Zone         = "zone"
	DST          = "dst"
	TimeUnit     = "timeUnit"
	Scheduler    = "scheduler"
	Misfire      = "misfire"
	MaxLateness  = "maxLateness"
	Overlap      = "overlap"
	Timeout      = "timeout"
	Retries      = "retries"
	Backoff      = "backoff"
	Jitter       = "jitter"
	OnCrash      = "onCrash"
	OverdueAfter = "overdueAfter"
	Dialect      = "dialect"
	Calendar     = "calendar"
	Roll         = "roll"
	Offset       = "offset"
	Every        = "every"
	StartAt      = "startAt"
	EndAt        = "endAt"
	RunAtStart   = "runAtStart"
	Shards       = "shards"
	After        = "after"
	Formerly     = "formerly"
	Limit        = "limit"
)

// Keys lists every key. The first two cannot be overridden.
func Keys() []string {
	return []string{
		Method, Name, Cron, RRule, FixedRate, FixedDelay, InitialDelay, Zone, DST, TimeUnit,
		Scheduler, Misfire, MaxLateness, Overlap, Timeout, Retries, Backoff, Jitter, OnCrash, OverdueAfter,
		Dialect, Calendar, Roll, Offset, Every, StartAt, EndAt, RunAtStart, Shards, After, Formerly, Limit,
	}
}

// Values are a tag's values by key.
type Values map[string]Value

// A Value is the text of one key. Empty text counts as no value.
type Value struct {
	Text string
	// Source is the placeholder or property that the text came from, if any.
	Source string
	// Unknown marks a value that could not be read, so that Build finds no second
	// fault with it.
	Unknown bool
}

// A Problem is one mistake in a tag. Its text names the key, the value and the fix.
type Problem struct {
	// Key is as written; empty if the tag as a whole is at fault.
	Key string
	// FixKey or FixValue is what a near miss was probably meant to be.
	FixKey, FixValue string
	Err              error
}

func (p Problem) Error() string { return p.Err.Error() }

func (p Problem) Unwrap() error { return p.Err }

func (v Value) problem(key string, err error) Problem {
	if v.Source != "" {
		return Problem{Key: key, Err: fmt.Errorf("%s %.200q (from %.200q): %w", key, v.Text, v.Source, err)}
	}
	return Problem{Key: key, Err: fmt.Errorf("%s %.200q: %w", key, v.Text, err)}
}

// ProblemOf is a mistake in the value of a key, which only the caller can see.
func (v Values) ProblemOf(key string, err error) Problem { return v[key].problem(key, err) }

// Parse splits a struct tag strictly: reflect.StructTag.Get would hide whatever
// follows a malformed key.
func Parse(raw string) (Values, []Problem) { return parse(raw, Keys()) }

func parse(raw string, keys []string) (Values, []Problem) {
	values := Values{}
	var problems []Problem
	for rest := strings.TrimSpace(raw); rest != ""; rest = strings.TrimSpace(rest) {
		key, text, after, ok := cutPair(rest)
		if !ok {
			problems = append(problems, malformed(rest))
			values.assume(Method, Cron, Dialect, Calendar, StartAt)
			break
		}
		rest = after
		switch _, repeated := values[key]; {
		case !slices.Contains(keys, key):
			p := unknownKey(key, keys)
			problems = append(problems, p)
			if _, taken := values[p.FixKey]; p.FixKey != "" && !taken {
				values[p.FixKey] = Value{Text: strings.TrimSpace(text), Unknown: p.FixKey != Method}
			}
		case repeated && !values[key].Unknown:
			problems = append(problems, Problem{Key: key, Err: fmt.Errorf("key %q is repeated; keep one, or add a marker for each schedule", key)})
		default:
			values[key] = Value{Text: strings.TrimSpace(text)}
		}
	}
	if m := values[Method]; m.Text == "" && !m.Unknown {
		problems = append(problems, Problem{Err: errors.New(`no method is named; add method:"Name"`)})
	}
	return values, problems
}

// Kotlin needs a backslash before a placeholder, where Go allows none.
const kotlinPlaceholder = `\${`

var errKotlin = errors.New("the backslash before ${ is Kotlin's; drop it")

func malformed(rest string) Problem {
	if _, value, _ := strings.Cut(rest, `:"`); strings.Contains(strings.Split(value, `"`)[0], kotlinPlaceholder) {
		return Problem{Err: fmt.Errorf("tag at %.60q: %w", rest, errKotlin)}
	}
	return Problem{Err: fmt.Errorf(`malformed tag at %.60q; write key:"value" pairs with blanks between them`, rest)}
}

// assume supposes that keys stand in the part of the tag that could not be read.
func (v Values) assume(keys ...string) {
	for _, key := range keys {
		if _, ok := v[key]; !ok {
			v[key] = Value{Unknown: true}
		}
	}
}

func cutPair(s string) (key, text, rest string, ok bool) {
	key, rest, ok = strings.Cut(s, ":")
	if !ok || key == "" || strings.ContainsAny(key, " \t\r\n\",=") || !strings.HasPrefix(rest, `"`) {
		return "", "", "", false
	}
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil {
		return "", "", "", false
	}
	text, err = strconv.Unquote(quoted)
	return key, text, rest[len(quoted):], err == nil
}

func unknownKey(key string, keys []string) Problem {
	if key == GroupBy {
		return Problem{Key: key, Err: errors.New("groupBy goes only on a scheduling.Instances field, whose data it names a field of; remove it")}
	}
	// Spring's fixedRateString and its kin are our plain keys.
	fix := nearest.Match(strings.TrimSuffix(key, "String"), keys)
	if strings.EqualFold(key, "timezone") || strings.EqualFold(key, "tz") {
		fix = Zone
	}
	if fix == "" {
		return Problem{Key: key, Err: fmt.Errorf("unknown key %.60q (the keys are %s)", key, strings.Join(keys, ", "))}
	}
	return Problem{Key: key, FixKey: fix, Err: fmt.Errorf("unknown key %q (did you mean %q?)", key, fix)}
}
