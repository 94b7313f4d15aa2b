package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// maxKey is the limit of [scheduling.Instances].
const maxKey = 255

// WithInstanceData shows an instance's data to the requests that allow reports true for. Without
// it and [WithReadAuthorizer], no answer has any. It is asked only when one instance is read, with
// the name of its method, and is called from many goroutines.
func WithInstanceData(allow func(r *http.Request, task string) bool) Option {
	return func(h *handler) { h.allowData = allow }
}

type (
	instances   = scheduling.Instances[json.RawMessage]
	anyInstance = scheduling.Instance[json.RawMessage]
)

// A method is a task of instances, or an orphan that has some.
type method struct {
	task registrar.ScheduledTask
	all  *instances
}

func (m method) isOrphan() bool { return m.task.Status.State == api.Orphaned }

// findMethod also checks the texts that are to be used as keys.
func (h *handler) findMethod(ctx context.Context, name string, keys ...string) (method, error) {
	task, all, err := h.findStored(ctx, name)
	if err != nil {
		return method{}, err
	}
	if all == nil {
		return method{}, badRequest("task %.200q has no instances; name a method that has", name)
	}
	for _, key := range keys {
		if len(key) > maxKey || !utf8.ValidString(key) || strings.ContainsRune(key, 0) {
			return method{}, badRequest("%.40q cannot be a key; use up to %d bytes of UTF-8 without NUL", key, maxKey)
		}
	}
	return method{task, all}, nil
}

// readableMethod is findMethod for a read that tells of keys.
func (h *handler) readableMethod(ctx context.Context, name string, keys ...string) (method, error) {
	if err := h.checkKeys(); err != nil {
		return method{}, err
	}
	return h.findMethod(ctx, name, keys...)
}

// get gives an instance that cannot be decoded too, with its Err.
func (m method) get(ctx context.Context, key string) (anyInstance, error) {
	one, found, err := m.all.Get(ctx, key)
	if !found {
		return one, cmp.Or(err, m.noInstance(key))
	}
	return one, nil
}

func (m method) noInstance(key string) error {
	return fmt.Errorf("task %q: instance %q: %w", m.task.Name, key, scheduling.ErrNoInstance)
}

// asTask lets what is worked out for a task be worked out for an instance.
func (m method) asTask(one anyInstance) registrar.ScheduledTask {
	task := m.task
	task.Instances, task.SharedState, task.Status = nil, "", one.Status
	return task
}

// findSubject gives the task with that name or, with a key, one of its instances as a task.
func (h *handler) findSubject(ctx context.Context, name, key string) (registrar.ScheduledTask, error) {
	if key == "" {
		return h.find(name)
	}
	m, err := h.readableMethod(ctx, name, key)
	if err != nil {
		return m.task, err
	}
	one, err := m.get(ctx, key)
	return m.asTask(one), err
}

func (h *handler) instanceOf(m method, one anyInstance) api.Instance {
	s := &one.Status
	in := api.Instance{Key: one.Key, Group: one.Group, Status: h.statusOf(s), Error: h.errorText(one.Err)}
	in.Schedule.Words = strings.NewReplacer(", 0s after the start", ", as soon as it was put", "after the start", "after it was put").Replace(in.Schedule.Words)
	if m.isOrphan() && s.State != scheduling.StateFailed {
		in.State = api.Orphaned
	}
	in.Held = controlledState(m.task) == scheduling.StatePaused && scheduled(s.State) && s.Active == 0 && !s.RunRequested
	switch {
	case h.allow == nil:
	case one.Err != nil || m.isOrphan():
		in.Verbs = []Verb{VerbDelete}
	default:
		in.Verbs, in.Backfillable = append(instanceVerbs(s), VerbDelete), schedule.HasFixedTimes(s.Schedule)
	}
	return in
}

func instanceVerbs(s *scheduling.Status) []Verb {
	verbs := []Verb{VerbPause, VerbRunNow}
	switch s.State {
	case scheduling.StateFailed:
		return []Verb{VerbRetry}
	case scheduling.StatePaused:
		verbs = []Verb{VerbResume, VerbRunNow}
	}
	if !s.Failed.IsZero() {
		verbs = append(verbs, VerbRetry)
	}
	return verbs
}

func (h *handler) serveInstance(w http.ResponseWriter, r *http.Request, query url.Values) error {
	store, cancel := h.newRunReader(r.Context())
	defer cancel()
	p, key := parameters{Values: query}, query.Get("key")
	orGone := p.flag("orGone")
	m, err := h.readableMethod(store.ctx, query.Get("name"), key)
	err = p.failure(err)
	if err != nil {
		return err
	}
	if key == "" {
		return badRequest("no instance is named; add key=…")
	}

	answer := api.InstanceDetail{Service: h.service(store.unhealthy)}
	one, err := m.get(store.ctx, key)
	switch {
	case err == nil:
		answer.Instance, err = h.instanceInFull(store, m, one)
	case orGone && statusOf(err) == http.StatusNotFound:
		answer.Instance, err = h.goneInstance(store.ctx, m, key)
	}
	if err != nil {
		return err
	}
	if h.allowData != nil && h.allowData(r, m.task.Name) {
		answer.Data = string(one.Data)
	}
	return writeJSON(w, http.StatusOK, answer)
}

func (h *handler) instanceInFull(store runReader, m method, one anyInstance) (api.Instance, error) {
	in, task := h.instanceOf(m, one), m.asTask(one)
	in.Last, in.Coming = h.recordOf(one.Status.Last, true), nextTimes(&task, time.Now())
	if zone := one.Status.Schedule.Zone; zone != nil {
		in.Zone = h.zoneName(zone)
	}
	if one.Status.Active > 0 && !m.isOrphan() {
		running, err := h.registrar.Running(store.ctx, m.task.Name)
		in.RunningError = h.errorText(err)
		for _, run := range running {
			if run.Key == one.Key {
				in.Running = append(in.Running, h.runOf(run, true))
			}
		}
	}
	records, err := m.all.History(store.ctx, one.Key)
	if statusOf(err) == http.StatusNotFound {
		err = nil // It has gone this moment, and the next read will say so.
	}
	in.History = h.recordsOf(records, true)
	return in, err
}

// goneInstance tells what the history has of a key that no instance has.
func (h *handler) goneInstance(ctx context.Context, m method, key string) (api.Instance, error) {
	in := api.Instance{Key: key, Status: api.Status{State: api.Gone, Verbs: []Verb{}}}
	in.End = "No instance has this key, and the history has no run of it. It was never put, was deleted before it ran, or ran longer ago than the history reaches."
	if m.isOrphan() {
		return in, nil
	}
	page, err := h.registrar.SearchHistory(ctx, m.task.Name, scheduling.HistoryQuery{Key: key, Limit: defaultPageSize})
	if len(page.Records) == 0 {
		return in, err
	}
	slices.SortStableFunc(page.Records, func(a, b scheduling.Record) int { return b.Start.Compare(a.Start) })
	slices.Reverse(page.Records)
	in.History = h.recordsOf(page.Records, true)
	in.Last = in.History[len(in.History)-1]

	ago := age(in.Last.Start.Time, time.Now())
	in.End = fmt.Sprintf("It is gone without a success. Its last record is from %s ago, and it has since been deleted, or has expired.", ago)
	if in.Last.Outcome == scheduling.OutcomeSucceeded {
		in.End = fmt.Sprintf("Its last run succeeded %s ago, and it is gone.", ago)
	}
	return in, nil
}
