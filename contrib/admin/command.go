package admin

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

// A command is the body of a control request.
type command struct {
	Verb     Verb              `json:"verb"`
	Task     string            `json:"task"`
	Schedule map[string]string `json:"schedule"`
	Reason   string            `json:"reason"`
	// Key is a pointer, so that an empty one is not taken for the whole method.
	Key *string `json:"key"`
	All bool    `json:"all"`

	From        string `json:"from"`
	To          string `json:"to"`
	OnlyMissing bool   `json:"onlyMissing"`
}

func (c command) action() Action {
	a := Action{Verb: c.Verb, Task: c.Task}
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
		verbs []string
	}{
		{"schedule", c.Schedule != nil, []string{"reschedule"}},
		{"reason", c.Reason != "", []string{"pause"}},
		{"key", c.Key != nil, []string{"pause", "resume", "runNow", "delete"}},
		{"all", c.All, []string{"runNow"}},
		{"from", c.From != "", []string{"backfill"}},
		{"to", c.To != "", []string{"backfill"}},
		{"onlyMissing", c.OnlyMissing, []string{"backfill"}},
	} {
		if field.given && !slices.Contains(field.verbs, string(c.Verb)) {
			return badRequest("%q does not go with %s; remove it, or use %s", field.name, c.Verb, strings.Join(field.verbs, " or "))
		}
	}
	switch {
	case c.Task == "":
		return badRequest(`no task is named; add "task"`)
	case (c.Key != nil || c.Verb == VerbDelete) && c.action().Key == "":
		return badRequest(`no instance is named; give its "key"`)
	case c.Key != nil && (c.All || c.Reason != ""):
		return badRequest(`"all" and "reason" are for a whole method; remove them, or "key"`)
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
		return c, badRequest(`the body: %v; send JSON whose values are strings, but for all and onlyMissing, like {"verb": "pause", "task": "Reports.Nightly"}`, err)
	}

	i := slices.IndexFunc(verbs, func(v Verb) bool { return strings.EqualFold(string(v), fold(string(c.Verb))) })
	if i < 0 {
		return c, badRequest("verb %.40q is unknown; use one of %v", c.Verb, verbs)
	}
	c.Verb = verbs[i]
	return c, c.check()
}
