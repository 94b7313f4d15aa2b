package admin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/scheduling"
)

// methodFor is findMethod for a control. The instances of an orphan can only be removed, since nothing here knows their rules.
func (h *handler) methodFor(ctx context.Context, c command) (method, error) {
	m, err := h.findMethod(ctx, c.Task, append([]string{c.key(), c.Prefix}, c.Keys...)...)
	removes := slices.Contains([]Verb{VerbDelete, VerbDeleteAll, VerbForgetInstances, VerbForget}, c.Verb)
	if err == nil && !removes && m.isOrphan() {
		return m, refuse(http.StatusConflict, "task %.200q: %s; delete its instances, or take them over with the tag key formerly", c.Task, orphanWords)
	}
	return m, err
}

// controlInstance does a command that has a key.
func (h *handler) controlInstance(ctx context.Context, c command) error {
	m, err := h.methodFor(ctx, c)
	if err != nil {
		return err
	}
	key := c.key()
	switch c.Verb {
	case VerbPause:
		return m.all.Pause(ctx, key)
	case VerbResume:
		return m.all.Resume(ctx, key)
	case VerbRunNow:
		return m.all.RunNow(ctx, key)
	case VerbResumeAndCatchUp:
		return m.all.ResumeAndCatchUp(ctx, key)
	case VerbRetry:
		return m.all.Retry(ctx, key)
	case VerbBackfill:
		b, err := h.readInstanceBackfill(ctx, m, c)
		if err := cmp.Or(err, checkSeenCount(c, len(b.times))); err != nil {
			return err
		}
		return m.all.Backfill(ctx, key, b.from, b.to)
	case VerbCancelBackfill:
		return m.all.CancelBackfill(ctx, key)
	}
	return m.delete(ctx, key)
}

func (m method) delete(ctx context.Context, key string) error {
	found, err := m.all.Delete(ctx, key)
	if err == nil && !found {
		return m.noInstance(key)
	}
	return err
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

// serveMany answers with the number of instances that the command reached, even if it failed part of the way.
func (h *handler) serveMany(ctx context.Context, w http.ResponseWriter, c command) error {
	m, err := h.methodFor(ctx, c)
	if err != nil {
		return err
	}
	q := c.selection()
	var count int
	switch c.Verb {
	case VerbRetryAll:
		count, err = m.all.RetryAll(ctx, q)
	case VerbDeleteAll:
		count, err = m.all.DeleteAll(ctx, q)
	case VerbForgetInstances:
		count, err = m.all.Forget(ctx, c.Prefix)
	default:
		count, err = m.controlKeys(ctx, c)
	}
	if err != nil {
		return writeJSON(w, statusOf(err), api.Result{Count: &count, Error: err.Error()})
	}
	return writeJSON(w, http.StatusOK, api.Result{Count: &count})
}

// controlKeys passes over an instance that has gone, or is no longer failed, since the sender saw it.
func (m method) controlKeys(ctx context.Context, c command) (count int, _ error) {
	for _, key := range c.Keys {
		switch err := m.controlKey(ctx, c, key); {
		case err == nil:
			count++
		case !errors.Is(err, scheduling.ErrNoInstance) && !errors.Is(err, scheduling.ErrNotFailed):
			return count, err
		}
	}
	return count, nil
}

func (m method) controlKey(ctx context.Context, c command, key string) error {
	if c.Verb == VerbRetry {
		return m.all.Retry(ctx, key)
	}
	if c.OnlyFailed {
		one, err := m.get(ctx, key)
		if err != nil {
			return err
		}
		if one.Status.Failed.IsZero() && one.Status.State != scheduling.StateFailed {
			return scheduling.ErrNotFailed
		}
	}
	return m.delete(ctx, key)
}
