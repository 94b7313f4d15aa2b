package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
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
	VerbReset      Verb = "reset"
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
	Reason   string            `json:"reason"`
}

// controls gives what each verb does.
func (h *handler) controls() map[Verb]func(context.Context, command) error {
	byName := func(do func(context.Context, string) error) func(context.Context, command) error {
		return func(ctx context.Context, c command) error { return do(ctx, c.Task) }
	}
	return map[Verb]func(context.Context, command) error{
		VerbPause:      h.pause,
		VerbResume:     byName(h.registrar.Resume),
		VerbRunNow:     byName(h.registrar.RunNow),
		VerbReschedule: h.reschedule,
		VerbReset:      byName(h.registrar.Reset),
		VerbInterrupt:  byName(h.registrar.Interrupt),
		VerbCancel:     func(_ context.Context, c command) error { return h.registrar.Cancel(c.Task) },
	}
}

func (h *handler) serveControl(w http.ResponseWriter, r *http.Request) error {
	if err := h.origins.Check(r); err != nil {
		return refuse(http.StatusForbidden, "%v; use the page on this origin", err)
	}
	if h.allow == nil {
		return refuse(http.StatusForbidden, "this handler is read-only; the application can give it admin.WithAuthorizer")
	}
	controls := h.controls()
	c, err := readCommand(http.MaxBytesReader(w, r.Body, maxBody), slices.Sorted(maps.Keys(controls)))
	if err != nil {
		return err
	}
	if !h.allow(r, Action{Verb: c.Verb, Task: c.Task}) {
		return refuse(http.StatusForbidden, "you are not allowed %s on task %.200q", c.Verb, c.Task)
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	if err := controls[c.Verb](ctx, c); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func readCommand(body io.Reader, verbs []Verb) (c command, err error) {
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

	i := slices.IndexFunc(verbs, func(v Verb) bool { return strings.EqualFold(string(v), fold(string(c.Verb))) })
	switch {
	case i < 0:
		return c, badRequest("verb %.40q is unknown; use one of %v", c.Verb, verbs)
	case c.Task == "":
		return c, badRequest(`no task is named; add "task"`)
	case c.Schedule != nil && verbs[i] != VerbReschedule:
		return c, badRequest(`"schedule" does not go with %s; remove it, or use reschedule`, verbs[i])
	case c.Reason != "" && verbs[i] != VerbPause:
		return c, badRequest(`"reason" does not go with %s; remove it, or use pause`, verbs[i])
	case len(c.Reason) > maxValue:
		return c, badRequest("the reason is %d bytes long; the limit is %d", len(c.Reason), maxValue)
	}
	c.Verb = verbs[i]
	return c, nil
}

func (h *handler) pause(ctx context.Context, c command) error {
	if reason := strings.TrimSpace(c.Reason); reason != "" {
		return h.registrar.PauseWithReason(ctx, c.Task, reason)
	}
	return h.registrar.Pause(ctx, c.Task)
}

func (h *handler) reschedule(ctx context.Context, c command) error {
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

// verbsFor lists the controls that make sense for a task as it is now. A shared task
// that was cancelled here goes on elsewhere, so its shared state decides.
func (h *handler) verbsFor(task registrar.ScheduledTask) []Verb {
	own := task.Status.State
	state := own
	if own == scheduling.StateCancelled {
		state = cmp.Or(task.SharedState, own)
	}
	paused := state == scheduling.StatePaused
	live := task.Controllable && (paused || scheduled(state))
	verbs := []Verb{}
	offer := func(verb Verb, applies bool) {
		if applies && h.allow != nil {
			verbs = append(verbs, verb)
		}
	}
	offer(VerbPause, live && !paused)
	offer(VerbResume, live && paused)
	offer(VerbRunNow, live)
	offer(VerbReschedule, live)
	offer(VerbReset, live && task.Status.Rescheduled)
	offer(VerbCancel, scheduled(own) || own == scheduling.StatePaused || own == scheduling.StateNew)
	offer(VerbInterrupt, task.Controllable && inFlight(task))
	return verbs
}

// scheduled reports whether a task in that state has runs to come.
func scheduled(state scheduling.State) bool {
	return state == scheduling.StateScheduled || state == scheduling.StateRunning || state == scheduling.StateRetrying
}

func inFlight(task registrar.ScheduledTask) bool {
	return task.Status.Active > 0 || task.SharedState == scheduling.StateRunning
}
