package admin

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/registrar"
)

// backfillable reports whether to offer a backfill. It is no verb of the task, since it needs a range.
func (h *handler) backfillable(task registrar.ScheduledTask) bool {
	return h.allow != nil && live(task) && schedule.HasFixedTimes(task.Status.Schedule)
}

// A backfillRequest is a range that the registrar takes.
type backfillRequest struct {
	from, to time.Time
	zone     *time.Location
	options  []registrar.BackfillOption
	// times are what it would run, once it has been previewed.
	times []time.Time
}

func (h *handler) readBackfill(ctx context.Context, c command) (b backfillRequest, err error) {
	task, err := h.find(c.Task)
	if err != nil {
		return b, err
	}
	b.zone = h.zoneOf(task)
	b.from, b.to, err = readRange(c.From, c.To, b.zone)
	if err != nil {
		return b, err
	}
	if c.OnlyMissing {
		b.options = append(b.options, registrar.OnlyMissing())
	}
	// Without options this reads no store, so an error that has no status of its own is the range's.
	_, err = h.registrar.PreviewBackfill(ctx, c.Task, b.from, b.to)
	if err != nil && statusOf(err) == http.StatusInternalServerError {
		err = badRequest("%v", err)
	}
	return b, err
}

// readInstanceBackfill reads the range in the instance's own zone.
func (h *handler) readInstanceBackfill(ctx context.Context, m method, c command) (b backfillRequest, _ error) {
	if c.OnlyMissing {
		return b, badRequest(`"onlyMissing" does not go with a "key"; remove it, and give the range that is missing`)
	}
	one, err := m.get(ctx, *c.Key)
	if err := cmp.Or(err, one.Err); err != nil {
		return b, err
	}
	d := one.Status.Schedule
	b.zone = cmp.Or(d.Zone, time.Local)
	b.from, b.to, err = readRange(c.From, c.To, b.zone)
	if err != nil {
		return b, err
	}
	t, err := schedule.Remake(d, h.registrar.Calendar)
	if err == nil {
		b.times, err = plan.BackfillTimes(t, d, b.from, b.to, time.Now())
	}
	if err != nil {
		return b, badRequest("instance %q: backfill: %v", *c.Key, err)
	}
	return b, nil
}

// previewBackfill fills in the times of a task's backfill or, with a key, of an instance's.
func (h *handler) previewBackfill(ctx context.Context, c command) (backfillRequest, error) {
	if c.Key != nil {
		m, err := h.readableMethod(ctx, c.Task, *c.Key)
		if err != nil {
			return backfillRequest{}, err
		}
		return h.readInstanceBackfill(ctx, m, c)
	}
	b, err := h.readBackfill(ctx, c)
	if err == nil {
		b.times, err = h.registrar.PreviewBackfill(ctx, c.Task, b.from, b.to, b.options...)
	}
	return b, err
}

func (h *handler) backfill(ctx context.Context, c command) error {
	b, err := h.previewBackfill(ctx, c)
	if err := cmp.Or(err, checkSeenCount(c, len(b.times))); err != nil {
		return err
	}
	return h.registrar.Backfill(ctx, c.Task, b.from, b.to, b.options...)
}

func (h *handler) serveBackfillPreview(w http.ResponseWriter, r *http.Request, query url.Values) error {
	p := parameters{Values: query}
	c := command{Command: api.Command{Task: query.Get("name"), From: query.Get("from"), To: query.Get("to"), OnlyMissing: p.flag("onlyMissing")}}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	if key := query.Get("key"); key != "" {
		c.Key = &key
	}
	b, err := h.previewBackfill(ctx, c)
	err = p.failure(err)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, api.BackfillPreview{Zone: b.zone.String(), Times: api.Times(b.times), Days: daysOf(b.times, b.zone)})
}
