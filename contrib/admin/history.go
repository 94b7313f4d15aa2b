package admin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/times/instant"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// outcomes lists them all, the worst first.
func outcomes() []scheduling.Outcome {
	return []scheduling.Outcome{
		scheduling.OutcomeFailed, scheduling.OutcomePanicked, scheduling.OutcomeTimedOut, scheduling.OutcomeCrashed,
		scheduling.OutcomeInterrupted, scheduling.OutcomeDropped, scheduling.OutcomeSnoozed, scheduling.OutcomeSucceeded,
	}
}

// zoneOf gives the zone of a task's days: that of its schedule, or of the task that it follows.
func (h *handler) zoneOf(task registrar.ScheduledTask) *time.Location {
	return cmp.Or(h.headOf(task).Status.Schedule.Zone, time.Local)
}

// readRange gives the times from from up to but not including to. A date stands for that whole
// day, at either end, though not for the part of today that is to come. Empty text gives zero.
func readRange(fromText, toText string, zone *time.Location) (from, to time.Time, _ error) {
	read := func(key, text string) (first, last time.Time, err error) {
		switch fold(text) {
		case "":
		case "now":
			first = time.Now()
			last = first
		default:
			first, last, err = instant.Parse(text, zone)
			if err != nil {
				err = badRequest("%s %.40q is %v", key, text, err)
			}
		}
		return first, last, err
	}
	from, _, fromErr := read("from", fromText)
	day, to, toErr := read("to", toText)
	if now := time.Now(); day.Before(to) {
		to = to.Add(1)
		if day.Before(now) && now.Before(to) {
			to = now
		}
	}
	if err := errors.Join(fromErr, toErr); err != nil || to.IsZero() || !to.Before(from) {
		return from, to, err
	}
	return from, to, badRequest("the range from %.40q to %.40q is backwards; swap them", fromText, toText)
}

func (h *handler) serveHistory(w http.ResponseWriter, r *http.Request, query url.Values) error {
	task, err := h.find(query.Get("name"))
	if err != nil {
		return err
	}
	p, allowed := parameters{Values: query}, []string{stateAll}
	for _, outcome := range outcomes() {
		allowed = append(allowed, string(outcome))
	}
	q := scheduling.HistoryQuery{
		Outcome: scheduling.Outcome(strings.TrimPrefix(p.choice("outcome", allowed...), stateAll)),
		Limit:   p.number("size", defaultPageSize, api.MaxPage), Page: query.Get("page"), Key: query.Get("key"),
	}
	if q.Key != "" {
		if _, err := h.readableMethod(r.Context(), task.Name, q.Key); err != nil {
			return err
		}
	}
	q.From, q.To, err = readRange(query.Get("from"), query.Get("to"), h.zoneOf(task))
	err = p.failure(err)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	page, err := h.registrar.SearchHistory(ctx, task.Name, q)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, api.History{Records: h.recordsOf(page.Records, true), Next: page.Next})
}
