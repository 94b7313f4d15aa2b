package ctl

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// A task is what the commands use of the API's task. It keeps the JSON that it came from,
// so that -json passes on every field.
type task struct {
	raw json.RawMessage

	Name, Scheduler, State, SharedState string
	Schedule, Declared                  schedule
	Problems                            []string
	OverdueMS                           millis
	Next, LastSuccess, Failed           stamp
	StaleSince, PausedAt                stamp
	PauseReason                         string
	Runs, Failures, Dropped             int64
	Last                                record
	Running, History                    []record
	RunningError, HistoryError          string
	Instances                           bool
	Shards                              shards
	Backfill                            backfill

	// A list gives these two once, and the client copies them here.
	Now       stamp
	Unhealthy string
}

func (t *task) UnmarshalJSON(data []byte) error {
	type fields task
	t.raw = slices.Clone(data)
	return json.Unmarshal(data, (*fields)(t))
}

func (t task) MarshalJSON() ([]byte, error) { return t.raw, nil }

type schedule struct{ Kind, Words, Value, Zone string }

type shards struct {
	Scheduled                stamp
	Total, Succeeded, Failed int
}

// A record is a run that has ended, a run in flight, or occurrences that were dropped.
type record struct {
	raw json.RawMessage

	Outcome, Replica, Error, Stack, Reason, Key string
	Scheduled, Start                            stamp
	DurationMS                                  millis
	Attempt, Count, Shard, Shards               int
	Manual, Backfill                            bool
}

func (r *record) UnmarshalJSON(data []byte) error {
	type fields record
	r.raw = slices.Clone(data)
	return json.Unmarshal(data, (*fields)(r))
}

func (r record) MarshalJSON() ([]byte, error) { return r.raw, nil }

// records falls back on the last run, for a scheduler that keeps no history.
func (t task) records() []record {
	if len(t.History) == 0 && t.Last.Outcome != "" {
		return []record{t.Last}
	}
	return t.History
}

// A stamp is a time as the API writes it. It stays text, because its year may be past 9999.
type stamp string

func (s stamp) time() (time.Time, bool) {
	t, err := time.Parse(time.RFC3339Nano, string(s))
	return t, err == nil
}

type millis float64

func (m millis) duration() time.Duration { return time.Duration(m * millis(time.Millisecond)) }

func (c *client) task(ctx context.Context, name string) (task, error) {
	return get[task](ctx, c, "task", url.Values{"name": {name}})
}

// A listing is every task of the service.
type listing struct {
	Now       stamp
	Unhealthy string
	Pages     int
	Tasks     []task
}

func (c *client) tasks(ctx context.Context) (all listing, err error) {
	for page := 1; page == 1 || page <= all.Pages; page++ {
		some, err := get[listing](ctx, c, "tasks", url.Values{"size": {"100"}, "page": {strconv.Itoa(page)}})
		if err == nil && some.Pages == 0 {
			err = c.notTheHandler("its answer is no list of tasks")
		}
		if err != nil {
			return listing{}, err
		}
		for i := range some.Tasks {
			some.Tasks[i].Now, some.Tasks[i].Unhealthy = some.Now, some.Unhealthy
		}
		some.Tasks = append(all.Tasks, some.Tasks...)
		all = some
	}
	return all, nil
}

// unhealthy makes the error for an answer that may not be true.
func unhealthy(why string) error {
	if why == "" {
		return nil
	}
	return exitf(exitUnreachable, "the scheduler is not healthy, so this may be stale: %s", why)
}
