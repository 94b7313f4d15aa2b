package admin

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const previewRuns = 3

func (h *handler) servePreview(w http.ResponseWriter, r *http.Request, query url.Values) error {
	task, err := h.find(query.Get("name"))
	if err != nil {
		return err
	}
	fields := map[string]string{}
	for key := range query {
		if key != "api" && key != "name" {
			fields[key] = query.Get(key)
		}
	}
	t, err := newTrigger(task, fields)
	if err != nil {
		return err
	}
	d := trigger.Describe(t)
	answer := api.SchedulePreview{Schedule: scheduleOf(d)}
	from := trigger.Context{Now: time.Now()}
	if d.Kind != trigger.KindCron { // a rate or delay carries on from the last run
		from = h.afterLastRun(r.Context(), task, from.Now)
	}
	if first, ok, _ := schedule.Next(t, from); ok {
		answer.AtOnce = !first.After(from.Now)
		if answer.AtOnce {
			first = from.Now
		}
		answer.Next = []api.Time{api.At(first)}
		for at := range occurrences(t, first, first) {
			answer.Next = append(answer.Next, api.At(at))
			if len(answer.Next) == previewRuns {
				break
			}
		}
	}
	return writeJSON(w, http.StatusOK, answer)
}

// afterLastRun describes the task's latest scheduled run to a trigger. Manual runs do not
// move a schedule. Records that cannot be read leave the status's last run to go by.
func (h *handler) afterLastRun(ctx context.Context, task registrar.ScheduledTask, now time.Time) trigger.Context {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	history, _ := h.registrar.History(ctx, task.Name)
	running, _ := h.registrar.Running(ctx, task.Name)
	for i := range running {
		running[i].Duration = now.Sub(running[i].Start)
	}
	for _, run := range slices.Backward(slices.Concat([]scheduling.Record{task.Status.Last}, history, running)) {
		if !run.Manual && !run.Start.IsZero() && run.Outcome != scheduling.OutcomeDropped {
			return trigger.Context{Now: now, LastScheduled: run.Scheduled, LastStart: run.Start, LastCompletion: run.Start.Add(run.Duration)}
		}
	}
	return trigger.Context{Now: now}
}
