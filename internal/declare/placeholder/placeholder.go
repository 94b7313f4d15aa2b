// Package placeholder expands ${key} and ${key:default} as Spring does.
package placeholder

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The limits, far above real use, keep hostile nesting from taking time or memory.
const (
	maxDepth   = 32
	maxLength  = 4096
	maxLookups = 1000
)

// random matches the properties that Spring Boot makes up.
var random = regexp.MustCompile(`^random\.(int|long)($|[(\[])`)

// Lookup gives a property's value.
type Lookup func(key string) (string, bool)

// A MissingError is a key with no value and no default.
type MissingError struct{ Key string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("property %q is not set; set it (in the environment: %s) or give a default, as in ${key:value}", e.Key, EnvName(unindexed(e.Key)))
}

// Expand replaces the placeholders in text. Keys, defaults and the values of
// properties may hold placeholders too.
func Expand(text string, lookup Lookup) (string, error) {
	return (&expander{lookup: lookup}).expand(text, 0)
}

type expander struct {
	lookup  Lookup
	open    []string // the keys whose values are being expanded
	lookups int
}

func (e *expander) expand(text string, depth int) (string, error) {
	if depth > maxDepth {
		return "", fmt.Errorf("placeholders nest deeper than the limit of %d; flatten them", maxDepth)
	}
	var out strings.Builder
	for {
		if out.Len()+len(text) > maxLength {
			return "", fmt.Errorf("longer than the limit of %d bytes; shorten it", maxLength)
		}
		before, rest, found := strings.Cut(text, "${")
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		colon, end := split(rest)
		if end < 0 {
			return "", errors.New(`a placeholder is not closed; add "}"`)
		}
		value, err := e.resolve(rest[:end], colon, depth+1)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = rest[end+1:]
	}
}

// split finds a placeholder's first colon and its closing brace; -1 if there is none.
func split(body string) (colon, end int) {
	colon, depth := -1, 0
	for i := range len(body) {
		switch c := body[i]; {
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return colon, i
		case c == '}':
			depth--
		case c == ':' && depth == 0 && colon < 0:
			colon = i
		}
	}
	return colon, -1
}

func (e *expander) resolve(body string, colon, depth int) (string, error) {
	key := body
	if colon >= 0 {
		key = body[:colon]
	}
	key, err := e.expand(key, depth)
	key = strings.TrimSpace(key)
	e.lookups++
	switch {
	case err != nil:
		return "", err
	case key == "":
		return "", errors.New("a placeholder has no key; write ${key} or ${key:default}")
	case slices.Contains(e.open, key):
		return "", fmt.Errorf("the properties %q form a cycle; give one of them a plain value", append(e.open, key))
	case e.lookups > maxLookups:
		return "", fmt.Errorf("more than the limit of %d placeholders; use fewer", maxLookups)
	}
	value, ok := e.lookup(key)
	switch {
	case ok:
		e.open = append(e.open, key)
		defer func() { e.open = e.open[:len(e.open)-1] }()
		return e.expand(value, depth)
	case colon >= 0:
		return e.expand(body[colon+1:], depth)
	case random.MatchString(key):
		return "", fmt.Errorf("there are no random properties such as %.60q; to spread the runs, write a fixed value and set jitter", key)
	default:
		return "", &MissingError{Key: key}
	}
}
