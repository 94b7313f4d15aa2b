package admin

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/duration"
)

// A command is the body of a control request.
type command struct {
	Verb     Verb              `json:"verb"`
	Task     string            `json:"task"`
	Schedule map[string]string `json:"schedule"`
	Reason   string            `json:"reason"`
	// Key is a pointer, so that an empty one is not taken for the whole method.
	Key *string `json:"key"`

	Prefix     string `json:"prefix"`
	OnlyFailed bool   `json:"onlyFailed"`
	All        bool   `json:"all"`
	Timeout    string `json:"timeout"`
	// limit is Timeout, once it is read.
	limit time.Duration

	From        string `json:"from"`
	To          string `json:"to"`
	OnlyMissing bool   `json:"onlyMissing"`
}

func (c command) action() Action {
	a := Action{Verb: c.Verb, Task: c.Task, Prefix: c.Prefix}
	if c.Key != nil {
		a.Key = *c.Key
	}
	return a
}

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
		{"prefix", c.Prefix != "", []Verb{VerbRetryAll, VerbDeleteAll, VerbForgetInstances}},
		{"onlyFailed", c.OnlyFailed, []Verb{VerbDeleteAll}},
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
	case (c.Key != nil || c.Verb == VerbDelete) && c.action().Key == "":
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
	err = decoder.Decode(&c)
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
		return c, badRequest(`the body: %v; send JSON whose values are strings, but for all, onlyFailed and onlyMissing, like {"verb": "pause", "task": "Reports.Nightly"}`, err)
	}

	i := slices.IndexFunc(verbs, func(v Verb) bool { return strings.EqualFold(string(v), fold(string(c.Verb))) })
	if i < 0 {
		return c, badRequest("verb %.40q is unknown; use one of %v", c.Verb, verbs)
	}
	c.Verb = verbs[i]
	if c.Timeout != "" {
		c.limit, err = duration.Parse(c.Timeout, time.Millisecond)
		if err != nil || c.limit <= 0 {
			return c, badRequest("timeout %.40q is not allowed; use a duration above zero, like 1m", c.Timeout)
		}
	}
	return c, c.check()
}
