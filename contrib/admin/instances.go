package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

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

type instances = scheduling.Instances[json.RawMessage]

type instanceJSON struct {
	Key      string           `json:"key"`
	Schedule scheduleJSON     `json:"schedule"`
	State    scheduling.State `json:"state"`
	Next     stamp            `json:"next,omitzero"`
	Last     recordJSON       `json:"last,omitzero"`
	Runs     int64            `json:"runs"`
	Failures int64            `json:"failures"`
	Verbs    []Verb           `json:"verbs"`
	// Failed is the occurrence that a retry would make again.
	Failed   stamp        `json:"failed,omitzero"`
	Backfill backfillJSON `json:"backfill,omitzero"`
	// Error is why it cannot be decoded.
	Error string `json:"error,omitempty"`

	// Data is JSON as text, since a browser would round a large number in it.
	Data    string       `json:"data,omitempty"`
	History []recordJSON `json:"history,omitempty"`
}

type instancesJSON struct {
	Now       stamp          `json:"now"`
	Instances []instanceJSON `json:"instances"`
	// More is set if there are some after the last. They are not counted, which would take reading all.
	More bool `json:"more"`
}

// instancesOf finds a method's instances, and checks the texts that are to be used as keys.
func (h *handler) instancesOf(ctx context.Context, name string, keys ...string) (*instances, error) {
	_, all, err := h.findStored(ctx, name)
	if err != nil {
		return nil, err
	}
	if all == nil {
		return nil, badRequest("task %.200q has no instances; name a method that has", name)
	}
	for _, key := range keys {
		if len(key) > maxKey || !utf8.ValidString(key) || strings.ContainsRune(key, 0) {
			return nil, badRequest("%.40q cannot be a key; use up to %d bytes of UTF-8 without NUL", key, maxKey)
		}
	}
	return all, nil
}

// readableInstances is instancesOf for a read.
func (h *handler) readableInstances(ctx context.Context, name string, keys ...string) (*instances, error) {
	if err := h.checkKeys(); err != nil {
		return nil, err
	}
	return h.instancesOf(ctx, name, keys...)
}

// instancesFor is instancesOf for a control. Those of an orphan can only be removed, since nothing here knows their rules.
func (h *handler) instancesFor(ctx context.Context, c command, key string) (*instances, error) {
	all, err := h.instancesOf(ctx, c.Task, key)
	removes := c.Verb == VerbDelete || c.Verb == VerbDeleteAll || c.Verb == VerbForgetInstances
	if err == nil && !removes && h.isOrphan(c.Task) {
		return nil, refuse(http.StatusConflict, "task %.200q: %s; delete its instances, or take them over with the tag key formerly", c.Task, orphanWords)
	}
	return all, err
}

// isOrphan is for a name that findStored has found.
func (h *handler) isOrphan(name string) bool {
	_, own := h.registrar.Find(name)
	return !own
}

func (h *handler) instanceOf(one scheduling.Instance[json.RawMessage], orphan bool) instanceJSON {
	s := one.Status
	j := instanceJSON{
		Key: one.Key, Schedule: scheduleOf(s.Schedule), State: s.State, Next: stamp(s.Next), Last: h.recordOf(s.Last, false),
		Runs: s.Runs, Failures: s.Failures, Verbs: []Verb{}, Error: h.errorText(one.Err),
		Failed: stamp(s.Failed), Backfill: backfillOf(s.Backfill),
	}
	j.Schedule.Words = strings.Replace(j.Schedule.Words, "after the start", "after it was put", 1)
	switch {
	case h.allow == nil:
	case one.Err != nil || orphan:
		j.Verbs = []Verb{VerbDelete}
	default:
		j.Verbs = append(instanceVerbs(&s), VerbDelete)
	}
	return j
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

func (h *handler) serveInstances(w http.ResponseWriter, r *http.Request, query url.Values) error {
	p := parameters{Values: query}
	size := p.number("size", defaultPageSize, maxPageSize)
	failed := p.choice("state", stateAll, string(scheduling.StateFailed)) != stateAll
	all, err := h.readableInstances(r.Context(), query.Get("name"), query.Get("prefix"), query.Get("after"))
	err = p.failure(err)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	page, err := all.List(ctx, scheduling.InstanceQuery{Prefix: query.Get("prefix"), After: query.Get("after"), Failed: failed, Limit: size + 1})
	if err != nil {
		return err
	}
	orphan := h.isOrphan(query.Get("name"))
	answer := instancesJSON{Now: stamp(time.Now()), Instances: []instanceJSON{}, More: len(page) > size}
	for _, one := range page[:min(len(page), size)] {
		answer.Instances = append(answer.Instances, h.instanceOf(one, orphan))
	}
	return writeJSON(w, http.StatusOK, answer)
}

func (h *handler) serveInstance(w http.ResponseWriter, r *http.Request, query url.Values) error {
	name, key := query.Get("name"), query.Get("key")
	all, err := h.readableInstances(r.Context(), name, key)
	if err != nil {
		return err
	}
	if key == "" {
		return badRequest("no instance is named; add key=…")
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	records, err := all.History(ctx, key)
	if err != nil {
		return err
	}
	one, found, err := all.Get(ctx, key)
	if !found {
		return orNoInstance(err, name, key)
	}
	answer := h.instanceOf(one, h.isOrphan(name))
	for _, record := range records {
		answer.History = append(answer.History, h.recordOf(record, true))
	}
	if h.allowData != nil && h.allowData(r, name) {
		answer.Data = string(one.Data)
	}
	return writeJSON(w, http.StatusOK, answer)
}

func orNoInstance(err error, name, key string) error {
	if err != nil {
		return err
	}
	return fmt.Errorf("task %q: instance %q: %w", name, key, scheduling.ErrNoInstance)
}

// controlInstance does a command that has a key.
func (h *handler) controlInstance(ctx context.Context, c command) error {
	all, err := h.instancesFor(ctx, c, *c.Key)
	if err != nil {
		return err
	}
	switch c.Verb {
	case VerbPause:
		return all.Pause(ctx, *c.Key)
	case VerbResume:
		return all.Resume(ctx, *c.Key)
	case VerbRunNow:
		return all.RunNow(ctx, *c.Key)
	case VerbResumeAndCatchUp:
		return all.ResumeAndCatchUp(ctx, *c.Key)
	case VerbRetry:
		return all.Retry(ctx, *c.Key)
	case VerbBackfill:
		b, err := h.readInstanceBackfill(ctx, all, c)
		if err != nil {
			return err
		}
		return all.Backfill(ctx, *c.Key, b.from, b.to)
	case VerbCancelBackfill:
		return all.CancelBackfill(ctx, *c.Key)
	}
	if found, err := all.Delete(ctx, *c.Key); !found || err != nil {
		return orNoInstance(err, c.Task, *c.Key)
	}
	return nil
}

// ofTask refuses a method of instances for a control that would reach each of them.
func (h *handler) ofTask(do func(context.Context, string) error) func(context.Context, command) error {
	return func(ctx context.Context, c command) error {
		if task, _ := h.registrar.Find(c.Task); task.Instances != nil {
			return badRequest(`task %.200q has instances; add the "key" of one, or use retryAll for those that have failed`, c.Task)
		}
		return do(ctx, c.Task)
	}
}
