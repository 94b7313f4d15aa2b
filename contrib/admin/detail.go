package admin

import (
	"net/http"
	"net/url"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/scheduling"
)

func (h *handler) service(unhealthy error) api.Service {
	return api.Service{Now: api.At(time.Now()), ReadOnly: h.allow == nil, Withheld: h.withheld, Unhealthy: h.errorText(unhealthy)}
}

func (h *handler) serveTask(w http.ResponseWriter, r *http.Request, query url.Values) error {
	store, cancel := h.newRunReader(r.Context())
	defer cancel()
	task, all, err := h.findStored(store.ctx, query.Get("name"))
	if err != nil {
		return err
	}

	answer := api.TaskDetail{Service: h.service(store.unhealthy)}
	zone := h.zoneOf(task)
	answer.Task = h.rowOf(task, answer.Now.Time)
	answer.Last, answer.Zone = h.recordOf(task.Status.Last, true), h.zoneName(zone)
	answer.Coming = nextTimes(&task, answer.Now.Time)
	store.addRunning(&answer.Status, task, true)
	store.addHistory(&answer.Status, task, true)

	// What follows is left out if the store fails. The history has told of that already.
	if all != nil && store.reaches(task) {
		if c, err := all.Counts(store.ctx); err == nil {
			answer.Counts = &api.Counts{Due: c.Due, Running: c.Running, Waiting: c.Waiting, Failed: c.Failed, Most: scheduling.MaxCount}
		}
	}
	if task.Status.Backfill.Total > 0 && store.reaches(task) {
		if state, _ := batchState(store.ctx, task); state != nil {
			answer.BackfillTimes = backfillTimesOf(state, zone)
		}
	}
	return writeJSON(w, http.StatusOK, answer)
}

// zoneName gives a name that a browser knows: that of the IANA database, or else the present offset.
func (h *handler) zoneName(zone *time.Location) string {
	if zone == time.Local {
		zone = h.hostZone()
	}
	if _, err := time.LoadLocation(zone.String()); err != nil || zone == time.Local || zone.String() == "" {
		return time.Now().In(zone).Format("-07:00")
	}
	return zone.String()
}
