package admin

import (
	"context"
	"net/http"

	"github.com/springtime/springtime/scheduling"
)

// A bulkControl acts on many instances, and gives their number even if it fails part of the way.
type bulkControl func(context.Context, *instances, command) (int, error)

func bulkControls() map[Verb]bulkControl {
	return map[Verb]bulkControl{
		VerbRetryAll: func(ctx context.Context, all *instances, c command) (int, error) {
			return all.RetryAll(ctx, scheduling.InstanceQuery{Prefix: c.Prefix})
		},
		VerbDeleteAll: func(ctx context.Context, all *instances, c command) (int, error) {
			return all.DeleteAll(ctx, scheduling.InstanceQuery{Prefix: c.Prefix, Failed: c.OnlyFailed})
		},
		VerbForgetInstances: func(ctx context.Context, all *instances, c command) (int, error) {
			return all.Forget(ctx, c.Prefix)
		},
	}
}

type bulkJSON struct {
	Count int    `json:"count"`
	Error string `json:"error,omitempty"`
}

func (h *handler) serveBulk(w http.ResponseWriter, r *http.Request, c command, do bulkControl) error {
	ctx, cancel := controlContext(w, r, c)
	defer cancel()
	all, err := h.instancesFor(ctx, c, c.Prefix)
	if err != nil {
		return err
	}
	count, err := do(ctx, all, c)
	if err != nil {
		return writeJSON(w, statusOf(err), bulkJSON{count, err.Error()})
	}
	return writeJSON(w, http.StatusOK, bulkJSON{Count: count})
}
