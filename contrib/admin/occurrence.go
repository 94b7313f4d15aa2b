package admin

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// maxChain bounds the tasks in one answer, each of which takes a few calls to a store.
const maxChain = 25

// firstOf names the task that this one follows, if any.
func firstOf(task registrar.ScheduledTask) string {
	if d := task.Status.Schedule; d.Kind == trigger.KindAfterTask {
		return d.Expression
	}
	return ""
}

// headOf gives the task at the start of this one's chain.
func (h *handler) headOf(task registrar.ScheduledTask) registrar.ScheduledTask {
	// Before Start, nothing has ruled out a cycle.
	for seen := map[string]bool{}; firstOf(task) != "" && !seen[task.Name]; {
		seen[task.Name] = true
		task, _ = h.registrar.Find(firstOf(task))
	}
	return task
}

// A chainReader follows one logical time down a chain of tasks.
type chainReader struct {
	*handler
	at   time.Time
	room int
}

func (h *handler) serveOccurrence(w http.ResponseWriter, r *http.Request, query url.Values) error {
	task, err := h.find(query.Get("name"))
	if err != nil {
		return err
	}
	if task.Instances != nil {
		return badRequest("task %.200q has instances, which have no shards or followers; read one by its key", task.Name)
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	chain, head := chainReader{handler: h, room: maxChain}, h.headOf(task)
	chain.at, _, err = readRange(query.Get("at"), "", h.zoneOf(task))
	if err != nil {
		return err
	}
	if chain.at.IsZero() {
		chain.at = h.latestTime(ctx, head)
	}
	answer, err := chain.read(ctx, head, nil)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, answer)
}

// latestTime gives that of the run in flight, or else of the last one. Before the first, it is that of the next.
func (h *handler) latestTime(ctx context.Context, task registrar.ScheduledTask) time.Time {
	s := &task.Status
	if s.Active > 0 && s.Shards.Total == 0 {
		if running, _ := h.registrar.Running(ctx, task.Name); len(running) > 0 { // A failure shows in the next read.
			return running[0].Scheduled
		}
	}
	return cmp.Or(s.Shards.Scheduled, s.Last.Scheduled, s.Pending)
}

// is allows for a store's history, which has whole microseconds.
func (c *chainReader) is(t time.Time) bool { return !t.IsZero() && t.UnixMicro() == c.at.UnixMicro() }

// read gives the task's occurrence and its followers'. First is that of the task before it, or nil.
func (c *chainReader) read(ctx context.Context, task registrar.ScheduledTask, first *api.Occurrence) (api.Occurrence, error) {
	c.room--
	o := api.Occurrence{Task: task.Name, Scheduled: api.At(c.at), Retry: c.is(task.Status.Failed) && slices.Contains(c.verbsFor(task), VerbRetry)}
	if first != nil && (first.Manual || first.Stage == api.StageSkipped) {
		o.Stage = api.StageSkipped
	} else if err := c.fill(ctx, &o, task); err != nil {
		return o, err
	}
	if o.Stage == api.StageUnknown && c.isToCome(task, first) {
		o.Stage = api.StageWaiting
	}
	o.Retry = o.Retry && o.Stage == api.StageFailed

	for _, name := range task.Followers {
		follower, found := c.registrar.Find(name)
		if !found || c.room == 0 {
			continue
		}
		next, err := c.read(ctx, follower, &o)
		if err != nil {
			return o, err
		}
		o.Followers = append(o.Followers, next)
	}
	return o, nil
}

// isToCome is for an occurrence of which there is no record.
func (c *chainReader) isToCome(task registrar.ScheduledTask, first *api.Occurrence) bool {
	if first == nil {
		return c.at.IsZero() || !task.Status.Pending.IsZero() && !c.at.Before(task.Status.Pending)
	}
	open := slices.Contains([]api.Stage{api.StageWaiting, api.StageRunning, api.StageRetrying, api.StageSnoozed}, first.Stage)
	return open || first.Stage == api.StageSucceeded && task.Status.Last.Scheduled.Before(c.at)
}

// fill goes by the task's state for what is open or failed, and by its records for the rest.
func (c *chainReader) fill(ctx context.Context, o *api.Occurrence, task registrar.ScheduledTask) error {
	from := c.at.Truncate(time.Microsecond)
	page, historyErr := c.registrar.SearchHistory(ctx, task.Name, scheduling.HistoryQuery{From: from, To: from.Add(time.Microsecond), Limit: api.MaxPage})
	state, stateErr := batchState(ctx, task)
	var running []scheduling.Record
	var runningErr error
	if inFlight(task) {
		running, runningErr = c.registrar.Running(ctx, task.Name)
	}
	if err := cmp.Or(historyErr, stateErr, runningErr); err != nil {
		return err
	}
	records := page.Records
	running = slices.DeleteFunc(running, func(r scheduling.Record) bool { return !c.is(r.Scheduled) })
	succeeded := native.SuccessesOf(state)
	succeeded.Add(records)

	o.Manual = slices.ContainsFunc(slices.Concat(records, running), func(r scheduling.Record) bool { return r.Manual })
	o.Shards = shardsIn(records)
	if scheduled, shards := cmp.Or(state, &plan.State{}).ShardStates(); c.is(scheduled.In(nil)) {
		o.Shards = nil
		for _, shard := range shards {
			o.Shards = append(o.Shards, api.Stage(shard))
		}
	}
	switch s := &task.Status; {
	case len(running) > 0:
		o.Stage = api.StageRunning
	case s.State == scheduling.StateSnoozed && c.is(s.Last.Scheduled):
		o.Stage = api.StageSnoozed
	case slices.Contains(o.Shards, api.StageRetrying), s.State == scheduling.StateRetrying && c.is(s.Last.Scheduled):
		o.Stage = api.StageRetrying
	case c.is(s.Shards.Scheduled):
		o.Stage = api.StageWaiting
	case succeeded.Has(c.at):
		o.Stage, o.Shards = api.StageSucceeded, slices.Repeat([]api.Stage{api.StageSucceeded}, len(o.Shards))
	case c.is(s.Failed), slices.Contains(o.Shards, api.StageFailed):
		o.Stage = api.StageFailed
	case len(records) > 0:
		o.Stage = stageOf(records[0].Outcome)
	default:
		o.Stage = api.StageUnknown
	}
	if i := slices.IndexFunc(records, func(r scheduling.Record) bool { return r.Err != nil }); i >= 0 && o.Stage != api.StageSucceeded {
		o.Error = c.errorText(records[i].Err)
	}
	return nil
}

// shardsIn goes by each shard's latest record. The records are latest first.
func shardsIn(records []scheduling.Record) (shards []api.Stage) {
	if len(records) > 0 {
		shards = slices.Repeat([]api.Stage{api.StageUnknown}, records[0].Shards)
	}
	for _, r := range slices.Backward(records) {
		if r.Shards > 0 && r.Shards == len(shards) {
			shards[r.Shard] = stageOf(r.Outcome)
		}
	}
	return shards
}

func stageOf(outcome scheduling.Outcome) api.Stage {
	switch outcome {
	case scheduling.OutcomeSucceeded:
		return api.StageSucceeded
	case scheduling.OutcomeSnoozed:
		return api.StageSnoozed
	case scheduling.OutcomeDropped:
		return api.StageDropped
	}
	return api.StageFailed
}
