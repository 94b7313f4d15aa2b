package admin

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A Verb is a control. It is a string, as the API spells it.
type Verb = api.Verb

// The controls. Each calls the registrar's method of the same name.
const (
	VerbPause            = api.Pause
	VerbResume           = api.Resume
	VerbResumeAndCatchUp = api.ResumeAndCatchUp
	VerbRunNow           = api.RunNow
	VerbRetry            = api.Retry
	VerbReschedule       = api.Reschedule
	VerbReset            = api.Reset
	VerbInterrupt        = api.Interrupt
	VerbCancel           = api.Cancel
	VerbForget           = api.Forget
	VerbBackfill         = api.StartBackfill
	VerbCancelBackfill   = api.CancelBackfill
)

// The controls of instances alone. Each calls the method of [scheduling.Instances] of the same name, which
// for the last is Forget. A pause, a resume, a run, a retry or a backfill may be of one instance too.
const (
	VerbDelete          = api.Delete
	VerbRetryAll        = api.RetryAll
	VerbDeleteAll       = api.DeleteAll
	VerbForgetInstances = api.ForgetInstances
)

// An Action is a control that a request asks for.
type Action struct {
	Verb Verb
	// Task is the name as the request gave it; there may be no such task.
	Task string
	// Key is that of an instance, or empty if the control is of the whole task.
	Key string
	// Prefix narrows a control of many instances to the keys that begin with it.
	Prefix string
}

const (
	maxBody = 64 << 10
	// storeTimeout bounds a request's calls to a shared scheduler's store.
	storeTimeout = 10 * time.Second
)

// controls gives what each verb does.
func (h *handler) controls() map[Verb]func(context.Context, command) error {
	byName := func(do func(context.Context, string) error) func(context.Context, command) error {
		return func(ctx context.Context, c command) error { return do(ctx, c.Task) }
	}
	return map[Verb]func(context.Context, command) error{
		VerbPause:      h.pause,
		VerbResume:     byName(h.registrar.Resume),
		VerbRunNow:     h.ofTask(h.registrar.RunNow),
		VerbReschedule: h.reschedule,
		VerbReset:      byName(h.registrar.Reset),
		VerbInterrupt:  byName(h.registrar.Interrupt),
		VerbCancel:     func(_ context.Context, c command) error { return h.registrar.Cancel(c.Task) },

		VerbRetry:            h.ofTask(h.registrar.Retry),
		VerbResumeAndCatchUp: byName(h.registrar.ResumeAndCatchUp),
		VerbForget:           byName(h.registrar.Forget),

		VerbBackfill:       h.backfill,
		VerbCancelBackfill: byName(h.registrar.CancelBackfill),
		VerbDelete:         h.controlInstance,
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
	verbs := slices.AppendSeq(bulkVerbs(), maps.Keys(controls))
	slices.Sort(verbs)
	c, err := readCommand(http.MaxBytesReader(w, r.Body, maxBody), verbs)
	if err != nil {
		return err
	}
	for _, action := range c.actions() {
		if !h.allow(r, action) {
			return refuse(http.StatusForbidden, "you are not allowed %s on task %.200q", c.Verb, c.Task)
		}
	}
	ctx, cancel := controlContext(w, r, c)
	defer cancel()
	if err := h.checkSeen(ctx, c); err != nil {
		return err
	}
	if c.reachesMany() {
		return h.serveMany(ctx, w, c)
	}
	do := controls[c.Verb]
	if c.Key != nil {
		do = h.controlInstance
	}
	if err := do(ctx, c); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// controlContext bounds a control. One whose work follows what is stored has as long as the
// request lasts, unless it states a timeout.
func controlContext(w http.ResponseWriter, r *http.Request, c command) (context.Context, context.CancelFunc) {
	if !slices.Contains(longVerbs(), c.Verb) {
		return context.WithTimeout(r.Context(), storeTimeout)
	}
	// The server's limit would lose the answer, but not stop the work. A writer without one has nothing to lift.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
	if c.timeout > 0 {
		return context.WithTimeout(r.Context(), c.timeout)
	}
	return context.WithCancel(r.Context())
}

func bulkVerbs() []Verb { return []Verb{VerbRetryAll, VerbDeleteAll, VerbForgetInstances} }

func longVerbs() []Verb { return append(bulkVerbs(), VerbForget) }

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

// controlledState is the state that the controls go by. A shared task that was cancelled
// here goes on elsewhere, so its shared state decides.
func controlledState(task registrar.ScheduledTask) scheduling.State {
	if task.Status.State == scheduling.StateCancelled {
		return cmp.Or(task.SharedState, task.Status.State)
	}
	return task.Status.State
}

// live reports whether a task takes controls, and has not ended.
func live(task registrar.ScheduledTask) bool {
	state := controlledState(task)
	return task.Controllable && (state == scheduling.StatePaused || scheduled(state))
}

// verbsFor lists the controls that make sense for a task as it is now.
func (h *handler) verbsFor(task registrar.ScheduledTask) []Verb {
	own, live, paused := task.Status.State, live(task), controlledState(task) == scheduling.StatePaused
	verbs := []Verb{}
	offer := func(verb Verb, applies bool) {
		if applies && h.allow != nil {
			verbs = append(verbs, verb)
		}
	}
	offer(VerbPause, live && !paused)
	offer(VerbResume, live && paused)
	offer(VerbRunNow, live && task.Instances == nil)
	offer(VerbRetry, task.Controllable && task.Instances == nil && !task.Status.Failed.IsZero())
	offer(VerbReschedule, live && task.Instances == nil && task.Status.Schedule.Kind != trigger.KindAfterTask)
	offer(VerbReset, (live || own == scheduling.StateFinished) && task.Status.Rescheduled)
	offer(VerbCancel, scheduled(own) || own == scheduling.StatePaused || own == scheduling.StateNew)
	offer(VerbInterrupt, task.Controllable && inFlight(task))
	offer(VerbForget, own == api.Orphaned)
	return verbs
}

// scheduled reports whether a task in that state has runs to come.
func scheduled(state scheduling.State) bool {
	return state == scheduling.StateScheduled || state == scheduling.StateRunning || state == scheduling.StateRetrying || state == scheduling.StateSnoozed
}

func inFlight(task registrar.ScheduledTask) bool {
	return task.Status.Active > 0 || task.SharedState == scheduling.StateRunning
}
