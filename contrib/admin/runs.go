package admin

import (
	"context"
	"errors"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const (
	// maxRecent keeps an answer small under scheduling.WithHistory(10000).
	maxRecent = 100
	// healthTimeout is short, because a store that hangs must not hang the page that says so.
	healthTimeout = 3 * time.Second
)

func (h *handler) health(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	return h.registrar.Health(ctx)
}

// A runReader adds runs to the rows of one answer. On a shared scheduler each list of runs
// is a query, whose failure must not hide the task.
type runReader struct {
	privacy
	ctx       context.Context
	registrar *registrar.ScheduledTaskRegistrar
	unhealthy error
}

func (h *handler) newRunReader(ctx context.Context) (runReader, context.CancelFunc) {
	unhealthy, limit := h.health(ctx), storeTimeout
	if unhealthy != nil {
		limit = healthTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	return runReader{h.privacy, ctx, h.registrar, unhealthy}, cancel
}

func (r runReader) addHistory(row *taskJSON, task registrar.ScheduledTask, stacks bool) {
	var records []scheduling.Record
	records, row.HistoryError = r.read(r.registrar.History, task)
	for _, record := range records {
		row.History = append(row.History, r.recordOf(record, stacks))
	}
}

func (r runReader) addRunning(row *taskJSON, task registrar.ScheduledTask) {
	if !inFlight(task) {
		return
	}
	var records []scheduling.Record
	records, row.RunningError = r.read(r.registrar.Running, task)
	for _, record := range records {
		row.Running = append(row.Running, r.runOf(record))
	}
}

func (r runReader) read(list func(context.Context, string) ([]scheduling.Record, error), task registrar.ScheduledTask) (records []scheduling.Record, failure string) {
	if task.Status.State == stateOrphaned {
		return nil, ""
	}
	if r.unhealthy != nil && !task.Status.StaleSince.IsZero() {
		return nil, "its store is out of reach"
	}
	records, err := list(r.ctx, task.Name)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, ""
	}
	return records[max(0, len(records)-maxRecent):], r.errorText(err)
}
