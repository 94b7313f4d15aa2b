package postprocessor

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/springtime/springtime/internal/declare/nearest"
	"github.com/springtime/springtime/internal/declare/placeholder"
	"github.com/springtime/springtime/internal/declare/tag"
)

// properties remembers which of the application's properties were read, to tell of those that never are.
type properties struct {
	lookup placeholder.Lookup
	// fixed are those of WithProperty, which go before the lookup.
	fixed map[string]string
	// listed gives the lookup's keys. It is nil if they cannot be listed.
	listed func() []string
	found  sync.Map // of struct{}, by the letters of each key
	// ofEnvironment is set if keys is known to leave out nothing that lookup has.
	ofEnvironment bool
}

func newProperties(o options) *properties {
	if o.lookup == nil {
		return &properties{lookup: placeholder.Env, fixed: o.fixed, listed: environmentKeys, ofEnvironment: true}
	}
	return &properties{lookup: o.lookup, fixed: o.fixed, listed: o.keys}
}

// keys lists those that are known to be set.
func (p *properties) keys() []string {
	keys := slices.Collect(maps.Keys(p.fixed))
	if p.listed != nil {
		keys = append(keys, p.listed()...)
	}
	return keys
}

func (p *properties) get(key string) (string, bool) {
	value, ok := p.fixed[key]
	if !ok {
		value, ok = p.lookup(key)
	}
	if ok {
		p.found.Store(letters(key), struct{}{})
	}
	return value, ok
}

// overrides gives, for each task, the lookup for its overrides. Seeking some thirty keys under all
// their spellings would be most of a start, so the environment is first asked which tasks it names.
func (p *properties) overrides() func(task string) placeholder.Lookup {
	if !p.ofEnvironment {
		return func(string) placeholder.Lookup { return p.get }
	}
	keys := p.keys()
	for i, key := range keys {
		keys[i] = letters(key)
	}
	slices.Sort(keys)
	return func(task string) placeholder.Lookup {
		prefix := letters(tag.TaskProperty(task, ""))
		if i, _ := slices.BinarySearch(keys, prefix); i < len(keys) && strings.HasPrefix(keys[i], prefix) {
			return p.get
		}
		return func(string) (string, bool) { return "", false }
	}
}

func environmentKeys() (keys []string) {
	for _, entry := range os.Environ() {
		key, _, _ := strings.Cut(entry, "=")
		keys = append(keys, key)
	}
	return keys
}

// letters is what all the spellings of a key have in common.
func letters(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(unicode.ToUpper(r)) // The capital of a dotless i is a plain I.
		}
		return -1
	}, key)
}

// warnOfUnread warns of each property that looks like one of ours, and that nothing has read.
// It is no mistake, since services may share an environment and a component may come later.
func (p *PostProcessor) warnOfUnread(ctx context.Context) {
	for _, key := range slices.Sorted(slices.Values(p.properties.keys())) {
		if _, read := p.properties.found.Load(letters(key)); read {
			continue
		}
		meant := nearestByLetters(letters(key), enabledKey, poolSizeKey, graceKey, tag.DialectProperty)
		rest, ofTask := strings.CutPrefix(letters(key), letters("scheduling.task"))
		if ofTask {
			meant = p.nearestOverride(strings.TrimPrefix(rest, "s"))
		}
		if meant != "" && key == strings.ToUpper(key) {
			meant = placeholder.EnvName(meant)
		}
		switch {
		case meant != "":
			slog.WarnContext(ctx, "a property is ignored; is it mistyped?", "property", key, "nearest", meant)
		case ofTask:
			slog.WarnContext(ctx, "a property is ignored, because it names no key of a task that has a tag", "property", key)
		}
	}
}

// nearestOverride gives the property that text, the letters of a task's name and of a key, was
// probably meant for. One of the two has to be right.
func (p *PostProcessor) nearestOverride(text string) string {
	tasks := map[string]*taggedTask{}
	for _, c := range p.all() {
		p.mu.Lock()
		for _, t := range c.tagged {
			tasks[t.name] = t
		}
		p.mu.Unlock()
	}
	names := slices.Sorted(maps.Keys(tasks))
	for _, name := range names {
		if rest, ok := strings.CutPrefix(text, letters(name)); ok {
			if key := nearestByLetters(rest, tasks[name].marker.values.Overridable()...); key != "" {
				return tag.TaskProperty(name, key)
			}
		}
	}
	for _, key := range append(tag.Values{}.Overridable(), tag.Concurrency, tag.GroupBy) {
		if rest, ok := strings.CutSuffix(text, letters(key)); ok {
			if name := nearestByLetters(rest, names...); name != "" {
				return tag.TaskProperty(name, key)
			}
		}
	}
	return ""
}

func nearestByLetters(text string, candidates ...string) string {
	plain := make([]string, len(candidates))
	for i, candidate := range candidates {
		plain[i] = letters(candidate)
	}
	if match := nearest.Match(text, plain); match != "" {
		return candidates[slices.Index(plain, match)]
	}
	return ""
}
