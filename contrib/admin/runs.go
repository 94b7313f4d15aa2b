package admin

import (
	"context"
	"errors"
	"time"

	"github.com/springtime/springtime/internal/command/api"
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

// reaches reports that the task's store is worth asking.
func (r runReader) reaches(task registrar.ScheduledTask) bool {
	return r.unhealthy == nil || task.Status.StaleSince.IsZero()
}

func (r runReader) addHistory(row *api.Status, task registrar.ScheduledTask, inFull bool) {
	records, failure := r.read(r.registrar.History, task)
	row.History, row.HistoryError = r.recordsOf(records, inFull), failure
}

func (r runReader) addRunning(row *api.Status, task registrar.ScheduledTask, inFull bool) {
	if !inFlight(task) {
		return
	}
	records, failure := r.read(r.registrar.Running, task)
	row.RunningError = failure
	for _, record := range records {
		row.Running = append(row.Running, r.runOf(record, inFull))
	}
}

func (r runReader) read(list func(context.Context, string) ([]scheduling.Record, error), task registrar.ScheduledTask) (records []scheduling.Record, failure string) {
	if task.Status.State == api.Orphaned {
		return nil, ""
	}
	if !r.reaches(task) {
		return nil, "its store is out of reach"
	}
	records, err := list(r.ctx, task.Name)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, ""
	}
	return records[max(0, len(records)-maxRecent):], r.errorText(err)
}
