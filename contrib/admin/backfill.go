package admin

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type shardsJSON struct {
	Scheduled stamp `json:"scheduled"`
	Total     int   `json:"total"`
	Succeeded int   `json:"succeeded"`
	Failed    int   `json:"failed"`
}

func shardsOf(p scheduling.ShardProgress) shardsJSON {
	return shardsJSON{stamp(p.Scheduled), p.Total, p.Succeeded, p.Failed}
}

type backfillJSON struct {
	First     stamp `json:"first"`
	Last      stamp `json:"last"`
	Total     int   `json:"total"`
	Done      int   `json:"done"`
	Failed    int   `json:"failed"`
	Active    bool  `json:"active"`
	Cancelled bool  `json:"cancelled"`
}

func backfillOf(p scheduling.BackfillProgress) backfillJSON {
	return backfillJSON{stamp(p.First), stamp(p.Last), p.Total, p.Done, p.Failed, p.Active, p.Cancelled}
}

// backfillable reports whether to offer a backfill. It is no verb of the task, since it needs a range.
func (h *handler) backfillable(task registrar.ScheduledTask) bool {
	return h.allow != nil && live(task) && schedule.HasFixedTimes(task.Status.Schedule)
}

// A backfillRequest is a range that the registrar takes.
type backfillRequest struct {
	from, to time.Time
	zone     *time.Location
	options  []registrar.BackfillOption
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

func (h *handler) backfill(ctx context.Context, c command) error {
	b, err := h.readBackfill(ctx, c)
	if err != nil {
		return err
	}
	return h.registrar.Backfill(ctx, c.Task, b.from, b.to, b.options...)
}

func (h *handler) serveBackfillPreview(w http.ResponseWriter, r *http.Request, query url.Values) error {
	p := parameters{Values: query}
	c := command{Task: query.Get("name"), From: query.Get("from"), To: query.Get("to"), OnlyMissing: p.choice("onlyMissing", "false", "true") == "true"}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	b, err := h.readBackfill(ctx, c)
	err = p.failure(err)
	if err != nil {
		return err
	}
	times, err := h.registrar.PreviewBackfill(ctx, c.Task, b.from, b.to, b.options...)
	if err != nil {
		return err
	}
	answer := struct {
		Zone  string  `json:"zone"`
		Times []stamp `json:"times"`
	}{b.zone.String(), make([]stamp, len(times))}
	for i, t := range times {
		answer.Times[i] = stamp(t)
	}
	return writeJSON(w, http.StatusOK, answer)
}
