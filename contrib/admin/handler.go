package admin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/internal/times/zone"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// An Option adjusts the handler.
type Option func(*handler)

// WithAuthorizer turns the controls on. allow is asked once for each control
// request, or for each of its keys if it has several. It is asked before the task is looked up,
// and never for a read, so it is also the place for an audit log. It is called from many goroutines.
func WithAuthorizer(allow func(*http.Request, Action) bool) Option {
	return func(h *handler) { h.allow = allow }
}

// WithReadAuthorizer guards every request but a control, which [WithAuthorizer]
// decides: the page, the API and Actuator's endpoints answer 403 unless allow reports
// true. A nil allow refuses them all. It is called from many goroutines.
//
// Without it anyone may read, but error texts, stacks, the reasons of pauses, and the keys and data
// of instances are withheld. Behind authentication of your own, give one that reports true.
func WithReadAuthorizer(allow func(*http.Request) bool) Option {
	return func(h *handler) {
		h.allowRead = func(r *http.Request) bool { return allow != nil && allow(r) }
	}
}

type handler struct {
	privacy
	registrar *registrar.ScheduledTaskRegistrar
	allow     func(*http.Request, Action) bool
	allowRead func(*http.Request) bool
	allowData func(*http.Request, string) bool
	origins   http.CrossOriginProtection
	page      page
	hostZone  func() *time.Location
}

// NewHandler serves the page and the API for r, which need not have started.
// It is read-only without [WithAuthorizer]. It panics if r is nil.
func NewHandler(r *registrar.ScheduledTaskRegistrar, opts ...Option) http.Handler {
	if r == nil {
		panic("admin: NewHandler was given a nil registrar; pass the post-processor's Registrar()")
	}
	h := &handler{registrar: r, page: newPage(), hostZone: sync.OnceValue(zone.Host)}
	for _, opt := range opts {
		opt(h)
	}
	h.withheld = h.allowRead == nil
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Content-Security-Policy", h.page.policy)
	header.Set("X-Content-Type-Options", "nosniff")

	if err := h.route(w, r); err != nil {
		_ = writeJSON(w, statusOf(err), api.Result{Error: err.Error()})
	}
}

// A read answers a GET.
type read func(http.ResponseWriter, *http.Request, url.Values) error

// reads gives the reads by the value of the query's api.
func (h *handler) reads() map[string]read {
	return map[string]read{
		"tasks":           h.serveTasks,
		"task":            h.serveTask,
		"preview":         h.servePreview,
		"resume":          h.serveResumePreview,
		"occurrence":      h.serveOccurrence,
		"count":           h.serveCount,
		"history":         h.serveHistory,
		"month":           h.serveMonth,
		"backfill":        h.serveBackfillPreview,
		"instances":       h.serveInstances,
		"instance":        h.serveInstance,
		apiHealth:         h.serveHealth,
		apiScheduledTasks: h.serveActuator,
	}
}

// route goes by the query, because a handler cannot tell its prefix from the rest
// of a path, and one mounted at an exact path is sent nothing below it.
func (h *handler) route(w http.ResponseWriter, r *http.Request) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return badRequest("the query: %v; percent-encode its values", err)
	}
	call := cmp.Or(fold(query.Get("api")), actuatorEndpoint(r))
	switch {
	case call == "control" && r.Method == http.MethodPost:
		return h.serveControl(w, r)
	case call == "control":
		w.Header().Set("Allow", "POST")
		return refuse(http.StatusMethodNotAllowed, "%s does not control a task; use POST", r.Method)
	case h.allowRead != nil && !h.allowRead(r):
		return refuse(http.StatusForbidden, "you are not allowed to read the tasks")
	case r.Method == http.MethodOptions && (call == apiScheduledTasks || call == apiHealth):
		// Spring Boot Admin probes for dozens of endpoints, and takes each success for one.
		w.Header().Set("Allow", "GET, HEAD, OPTIONS")
		return nil
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		return refuse(http.StatusMethodNotAllowed, "%s is not served here; use GET, or POST to ?api=control", r.Method)
	case call == "" && wantsJSON(r):
		return serveIndex(w, r)
	case call == "":
		return h.page.serve(w)
	}
	reads := h.reads()
	if serve, ok := reads[call]; ok {
		return h.failure(serve(w, r, query))
	}
	return refuse(http.StatusNotFound, "api %.40q is unknown; use %s or control", call, strings.Join(slices.Sorted(maps.Keys(reads)), ", "))
}

func (h *handler) find(name string) (registrar.ScheduledTask, error) {
	if name == "" {
		return registrar.ScheduledTask{}, badRequest("no task is named; add name=…")
	}
	task, ok := h.registrar.Find(name)
	if !ok {
		return task, fmt.Errorf("task %.200q: %w", name, registrar.ErrNotFound)
	}
	return task, nil
}

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// writeJSON fails only before it has written: a client that left needs no answer.
func writeJSON[T any](w http.ResponseWriter, status int, answer T) error {
	body, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n'))
	return nil
}

// A refusal is an error that knows its HTTP status.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

func statusOf(err error) int {
	var r refusal
	switch {
	case errors.As(err, &r):
		return r.status
	case errors.As(err, new(native.PageError)):
		return http.StatusBadRequest
	case errors.Is(err, registrar.ErrNotFound), errors.Is(err, scheduling.ErrNoInstance):
		return http.StatusNotFound
	case errors.Is(err, registrar.ErrInactive), errors.Is(err, scheduling.ErrEnded),
		errors.Is(err, scheduling.ErrNotRunning), errors.Is(err, scheduling.ErrShutdown),
		errors.Is(err, scheduling.ErrNotFailed), errors.Is(err, scheduling.ErrInUse), errors.Is(err, registrar.ErrUnknownPast):
		return http.StatusConflict
	case errors.Is(err, errors.ErrUnsupported):
		return http.StatusNotImplemented
	}
	return http.StatusInternalServerError
}
