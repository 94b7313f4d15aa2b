package admin

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/times/duration"
	"github.com/springtime/springtime/scheduling"
)

// A command is a control request that has been read.
type command struct {
	api.Command
	timeout time.Duration
}

// key gives that of the one instance that the command is about, or nothing.
func (c command) key() string {
	if c.Key == nil {
		return ""
	}
	return *c.Key
}

// actions gives what the authoriser is asked: one action, or one for each of several keys.
func (c command) actions() (actions []Action) {
	for _, key := range c.Keys {
		actions = append(actions, Action{Verb: c.Verb, Task: c.Task, Key: key})
	}
	if actions == nil {
		return []Action{{Verb: c.Verb, Task: c.Task, Key: c.key(), Prefix: c.Prefix}}
	}
	return actions
}

// selection gives the instances that a control of many is about.
func (c command) selection() scheduling.InstanceQuery {
	return scheduling.InstanceQuery{Prefix: c.Prefix, Failed: c.OnlyFailed || c.Verb == VerbRetryAll}
}

func (c command) reachesMany() bool { return c.Keys != nil || slices.Contains(bulkVerbs(), c.Verb) }

// check reports a field that the verb lacks, or has no use for.
func (c command) check() error {
	for _, field := range []struct {
		name  string
		given bool
		verbs []Verb
	}{
		{"schedule", c.Schedule != nil, []Verb{VerbReschedule}},
		{"reason", c.Reason != "", []Verb{VerbPause}},
		{"key", c.Key != nil, []Verb{VerbPause, VerbResume, VerbResumeAndCatchUp, VerbRunNow, VerbRetry, VerbBackfill, VerbCancelBackfill, VerbDelete}},
		{"keys", c.Keys != nil, []Verb{VerbRetry, VerbDelete}},
		{"prefix", c.Prefix != "", bulkVerbs()},
		{"onlyFailed", c.OnlyFailed && c.Keys == nil, []Verb{VerbDeleteAll}},
		{"all", c.All, []Verb{VerbDeleteAll}},
		{"timeout", c.Timeout != "", longVerbs()},
		{"from", c.From != "", []Verb{VerbBackfill}},
		{"to", c.To != "", []Verb{VerbBackfill}},
		{"onlyMissing", c.OnlyMissing, []Verb{VerbBackfill}},
	} {
		if field.given && !slices.Contains(field.verbs, c.Verb) {
			return badRequest("%q does not go with %s; remove it, or use one of %v", field.name, c.Verb, field.verbs)
		}
	}
	switch narrowed := c.Prefix != "" || c.OnlyFailed; {
	case c.Task == "":
		return badRequest(`no task is named; add "task"`)
	case c.Keys != nil && (c.Key != nil || len(c.Keys) == 0 || len(c.Keys) > api.MaxPage || slices.Contains(c.Keys, "")):
		return badRequest(`"keys" takes 1 to %d keys that are not empty, in place of "key"`, api.MaxPage)
	case (c.Key != nil || c.Verb == VerbDelete && c.Keys == nil) && c.key() == "":
		return badRequest(`no instance is named; give its "key"`)
	case c.Key != nil && c.Reason != "":
		return badRequest(`a "reason" is for a whole method; remove it, or "key"`)
	case c.Verb == VerbDeleteAll && narrowed == c.All:
		return badRequest(`deleteAll takes a "prefix" or "onlyFailed": true, or else "all": true to delete every instance`)
	case c.Verb == VerbForgetInstances && !narrowed:
		return badRequest(`no instances are named; give the "prefix" of their keys`)
	case len(c.Reason) > maxValue:
		return badRequest("the reason is %d bytes long; the limit is %d", len(c.Reason), maxValue)
	}
	return nil
}

func readCommand(body io.Reader, verbs []Verb) (c command, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&c.Command)
	if err == nil {
		_, err = decoder.Token()
		if err == nil {
			err = errors.New("more follows the object")
		} else if errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return c, refuse(http.StatusRequestEntityTooLarge, "the body is over %d bytes; send one verb and one task", maxBody)
	}
	if err != nil {
		return c, badRequest(`the body: %v; send JSON like {"verb": "pause", "task": "Reports.Nightly"}`, err)
	}

	i := slices.IndexFunc(verbs, func(v Verb) bool { return strings.EqualFold(string(v), fold(string(c.Verb))) })
	if i < 0 {
		return c, badRequest("verb %.40q is unknown; use one of %v", c.Verb, verbs)
	}
	c.Verb = verbs[i]
	if c.Timeout != "" {
		c.timeout, err = duration.Parse(c.Timeout, time.Millisecond)
		if err != nil || c.timeout <= 0 {
			return c, badRequest("timeout %.40q is not allowed; use a duration above zero, like 1m", c.Timeout)
		}
	}
	return c, c.check()
}
