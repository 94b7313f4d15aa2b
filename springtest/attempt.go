package springtest

import (
	"context"
	"encoding/json"
	"time"

	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// A RunOption adjusts [Tasks.Run], [Tasks.RunAt] or [Tasks.RunInstance]. It applies to each shard.
type RunOption func(*runConfig)

type runConfig struct {
	checkpoint []byte
	// invalid is why the checkpoint cannot be encoded.
	invalid  error
	stopping bool
	result   *Result
}

// FromCheckpoint has the run begin as if an earlier attempt had saved state with [scheduling.Checkpoint].
func FromCheckpoint(state any) RunOption {
	return func(c *runConfig) { c.checkpoint, c.invalid = json.Marshal(state) }
}

// WhileStopping has the run begin with [scheduling.Stopping] closed, as during a shutdown.
func WhileStopping() RunOption { return func(c *runConfig) { c.stopping = true } }

// Into fills in result once the run has returned. Of a task with shards it has the last.
func Into(result *Result) RunOption { return func(c *runConfig) { c.result = result } }

// A Result is what a run has done besides its work. A call that names a transaction counts as made,
// whether or not that commits.
type Result struct {
	// Snoozed is set if it returned [scheduling.Snooze], and Wait is then for how long.
	Snoozed bool
	Wait    time.Duration
	// Completed is set if it called [scheduling.Complete].
	Completed bool
	// Checkpoint is the one that its next attempt would get, or nil. [FromCheckpoint] takes it as it is.
	Checkpoint json.RawMessage
	// Report has its progress and its latest lines.
	Report scheduling.Report
}

// execute makes one attempt, whose calls go to memory.
func (ts *Tasks) execute(ctx context.Context, task registrar.ScheduledTask, run scheduling.Run, opts []RunOption) error {
	ts.t.Helper()
	var c runConfig
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	if c.invalid != nil {
		ts.t.Fatalf("springtest: FromCheckpoint: the state cannot be encoded as JSON: %v", c.invalid)
	}
	if string(c.checkpoint) == "null" { // So the Checkpoint of a result that has none gives none.
		c.checkpoint = nil
	}
	host := inside.NewMemory(string(c.checkpoint), true)
	if c.stopping {
		host.Stop()
	}
	record := task.Execute(inside.WithHost(ctx, host), run)
	result := Result{Completed: host.End(), Report: scheduling.Report(*inside.WithCheckpoint(host.Reporter().Report(), host.Saved()))}
	if record.Outcome == scheduling.OutcomeSnoozed && !result.Completed {
		result.Wait, result.Snoozed = scheduling.Snoozed(record.Err)
	}
	if saved := host.Saved(); saved != "" {
		result.Checkpoint = json.RawMessage(saved)
	}
	if c.result != nil {
		*c.result = result
	}
	return record.Err
}
