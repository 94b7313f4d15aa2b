package compat

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

// A released replica takes any other text for a changed schedule, and would then move
// the task, or run a one-time task again. It refuses a higher format number.
func (f fixture) keepsTheTextOfSchedules(t *testing.T) {
	want := storedSchedules(t, f.restored(t))
	require.Greater(t, len(want), len(f.Tasks))

	d := f.empty(t)
	s := f.start(t, d)
	for name := range f.Tasks {
		s.awaitReport(t, name, func(r Report) bool { return r.State != scheduling.StateNew })
	}
	if f.engine != River {
		require.NoError(t, s.futures[Rescheduled].(scheduling.Controller).Reschedule(t.Context(), Override()))
	}
	assert.Equal(t, want, storedSchedules(t, d))
}

// storedSchedules reads the format number and the text of each task's schedule, from
// where the released code looks for them.
func storedSchedules(t *testing.T, d *Database) map[string]string {
	ctx, texts := t.Context(), map[string]string{}
	switch d.Engine {
	case River:
		for _, line := range d.Column(ctx, `SELECT concat_ws(E'\n', name, format, state->'current'->>'schedule', state->'current'->>'queue') FROM springtime_river_task`) {
			name, text, _ := strings.Cut(line, "\n")
			texts[name] = text
		}
		texts["jobs"] = strings.Join(d.Column(ctx, `SELECT DISTINCT concat_ws(' ', kind, args->'format', args ?& '{task,scheduled}') FROM river_job`), "\n")
		return texts
	case Redis:
		texts["format"] = Must(d.Redis.Get(ctx, "springtime:format").Result())
	default:
		texts["format"] = d.Column(ctx, `SELECT max(version) FROM springtime_format`)[0]
	}
	var names []string
	for _, task := range Tasks() {
		names = append(names, task.Name)
	}
	for _, row := range Must(d.Store(ctx).Load(ctx, "default", names)) {
		var state struct {
			Variants []struct{ Schedule json.RawMessage }
			Override json.RawMessage
		}
		head, _, _ := strings.Cut(row.Data, "\n")
		require.NoError(t, json.Unmarshal([]byte(head), &state), row.Name)
		require.NotEmpty(t, state.Variants, row.Name)
		texts[row.Name] = string(state.Variants[len(state.Variants)-1].Schedule) + string(state.Override)
	}
	return texts
}
