package admin

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/internal/times/instant"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const (
	monthLayout = "2006-01"
	// A month is read whole if it has up to monthPages pages of monthPageSize records.
	monthPages, monthPageSize = 5, 1000
)

// A monthReader works out how each day of a task's month went.
type monthReader struct {
	answer    api.Month
	registrar *registrar.ScheduledTaskRegistrar
	task      registrar.ScheduledTask
	zone      *time.Location
	from, to  time.Time
	// open is the occurrence whose shards are being run, if any.
	open time.Time
}

func (h *handler) serveMonth(w http.ResponseWriter, r *http.Request, query url.Values) error {
	task, err := h.find(query.Get("name"))
	if err != nil {
		return err
	}
	m := monthReader{registrar: h.registrar, task: task, zone: h.zoneOf(task), open: task.Status.Shards.Scheduled}
	now := time.Now().In(m.zone)
	first, err := time.Parse("2006-1", cmp.Or(fold(query.Get("month")), now.Format(monthLayout)))
	if err != nil || first.Year() < 1970 || first.Year() > 2200 {
		return badRequest("month %.40q is not one from 1970 to 2200; write it like 2027-03", query.Get("month"))
	}
	m.answer = api.Month{Month: first.Format(monthLayout), Zone: m.zone.String(), Today: now.Format(time.DateOnly), Days: map[string]scheduling.Outcome{}}
	m.from, m.to = m.startOfDay(first), m.startOfDay(first.AddDate(0, 1, 0))
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	if err := m.read(ctx); err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, m.answer)
}

// startOfDay gives the first instant of t's date in the task's zone, which may have no midnight.
func (m *monthReader) startOfDay(t time.Time) time.Time {
	first, _, _ := instant.Parse(t.Format(time.DateOnly), m.zone)
	return first
}

// read passes over a failure that a retry or a backfill has made good.
func (m *monthReader) read(ctx context.Context) error {
	var records []scheduling.Record
	q := scheduling.HistoryQuery{From: m.from, To: m.to, Limit: monthPageSize}
	for pages := 0; pages == 0 || q.Page != ""; pages++ {
		m.answer.Busy = pages == monthPages
		if m.answer.Busy {
			return m.sample(ctx)
		}
		page, err := m.registrar.SearchHistory(ctx, m.task.Name, q)
		if err != nil {
			return err
		}
		records, q.Page = append(records, page.Records...), page.Next
	}
	state, err := batchState(ctx, m.task)
	if err != nil {
		return err
	}
	succeeded := native.SuccessesOf(state)
	succeeded.Add(records)
	for _, r := range records {
		switch {
		case r.Manual: // It is no occurrence, so no backfill could make good its failure.
			continue
		case succeeded.Has(r.Scheduled):
			r.Outcome = scheduling.OutcomeSucceeded
		case r.Outcome == scheduling.OutcomeSucceeded && r.Scheduled.Equal(m.open):
			continue
		case r.Outcome == scheduling.OutcomeSucceeded && succeeded.Knows(r.Scheduled):
			r.Outcome = scheduling.OutcomeFailed // Its other shards failed, or were given up.
		}
		m.mark(r)
	}
	return nil
}

// sample reads one record for each day and outcome, however often the task runs.
func (m *monthReader) sample(ctx context.Context) error {
	for _, outcome := range outcomes() {
		for to := m.to; to.After(m.from); {
			page, err := m.registrar.SearchHistory(ctx, m.task.Name, scheduling.HistoryQuery{From: m.from, To: to, Outcome: outcome, Limit: 1})
			if err != nil {
				return err
			}
			if len(page.Records) == 0 {
				break
			}
			m.mark(page.Records[0])
			to = m.startOfDay(page.Records[0].Scheduled.In(m.zone))
		}
	}
	return nil
}

func (m *monthReader) mark(r scheduling.Record) {
	switch date := r.Scheduled.In(m.zone).Format(time.DateOnly); {
	case r.Outcome == scheduling.OutcomeSnoozed: // A later attempt decides the day.
	case r.Outcome == scheduling.OutcomeSucceeded:
		m.answer.Days[date] = cmp.Or(m.answer.Days[date], r.Outcome)
	case r.Outcome != scheduling.OutcomeDropped:
		m.answer.Days[date] = scheduling.OutcomeFailed
	case m.answer.Days[date] != scheduling.OutcomeFailed:
		m.answer.Days[date] = r.Outcome
	}
}
