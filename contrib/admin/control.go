package admin

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// A Verb is a control, named as in the API.
type Verb string

// The controls. Each calls the registrar's method of the same name.
const (
	VerbPause      Verb = "pause"
	VerbResume     Verb = "resume"
	VerbRunNow     Verb = "runNow"
	VerbReschedule Verb = "reschedule"
	VerbInterrupt  Verb = "interrupt"
	VerbCancel     Verb = "cancel"
)

// An Action is a control that a request asks for.
type Action struct {
	Verb Verb
	// Task is the name as the request gave it; there may be no such task.
	Task string
}

const (
	maxBody = 64 << 10
	// storeTimeout bounds a request's calls to a shared scheduler's store.
	storeTimeout = 10 * time.Second
)

type command struct {
	Verb     Verb              `json:"verb"`
	Task     string            `json:"task"`
	Schedule map[string]string `json:"schedule"`
}

func (h *handler) serveControl(w http.ResponseWriter, r *http.Request) error {
	if err := h.origins.Check(r); err != nil {
		return refuse(http.StatusForbidden, "%v; use the page on this origin", err)
	}
	if h.allow == nil {
		return refuse(http.StatusForbidden, "this handler is read-only; the application can give it admin.WithAuthorizer")
	}
	c, err := readCommand(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return err
	}
	if !h.allow(r, Action{Verb: c.Verb, Task: c.Task}) {
		return refuse(http.StatusForbidden, "you are not allowed %s on task %.200q", c.Verb, c.Task)
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	if err := h.apply(ctx, c); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func readCommand(body io.Reader) (c command, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&c); err == nil {
		if _, err = decoder.Token(); err == nil {
			err = errors.New("more follows the object")
		} else if errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return c, refuse(http.StatusRequestEntityTooLarge, "the body is over %d bytes; send one verb and one task", maxBody)
	}
	if err != nil {
		return c, badRequest(`the body: %v; send JSON whose values are strings, like {"verb": "pause", "task": "Reports.Nightly"}`, err)
	}

	verbs := []Verb{VerbPause, VerbResume, VerbRunNow, VerbReschedule, VerbInterrupt, VerbCancel}
	i := slices.IndexFunc(verbs, func(v Verb) bool { return strings.EqualFold(string(v), fold(string(c.Verb))) })
	switch {
	case i < 0:
		return c, badRequest("verb %.40q is unknown; use pause, resume, runNow, reschedule, interrupt or cancel", c.Verb)
	case c.Task == "":
		return c, badRequest(`no task is named; add "task"`)
	case c.Schedule != nil && verbs[i] != VerbReschedule:
		return c, badRequest(`"schedule" does not go with %s; remove it, or use reschedule`, verbs[i])
	}
	c.Verb = verbs[i]
	return c, nil
}

func (h *handler) apply(ctx context.Context, c command) error {
	switch c.Verb {
	case VerbPause:
		return h.registrar.Pause(ctx, c.Task)
	case VerbResume:
		return h.registrar.Resume(ctx, c.Task)
	case VerbRunNow:
		return h.registrar.RunNow(ctx, c.Task)
	case VerbInterrupt:
		return h.registrar.Interrupt(ctx, c.Task)
	case VerbCancel:
		return h.registrar.Cancel(c.Task)
	}
	task, err := h.find(c.Task)
	if err != nil {
		return err
	}
	t, err := newTrigger(task, c.Schedule)
	if err != nil {
		return err
	}
	return h.registrar.Reschedule(ctx, c.Task, t)
}

// verbsFor lists the controls that make sense for a task as it is now.
func (h *handler) verbsFor(task registrar.ScheduledTask) []Verb {
	verbs := []Verb{}
	if h.allow == nil {
		return verbs
	}
	switch task.Status.State {
	case scheduling.StateScheduled, scheduling.StateRunning, scheduling.StateRetrying:
		verbs = append(verbs, VerbPause, VerbRunNow, VerbReschedule, VerbCancel)
	case scheduling.StatePaused:
		verbs = append(verbs, VerbResume, VerbRunNow, VerbReschedule, VerbCancel)
	case scheduling.StateNew:
		verbs = append(verbs, VerbCancel)
	}
	if task.Status.Active > 0 {
		verbs = append(verbs, VerbInterrupt)
	}
	return verbs
}
