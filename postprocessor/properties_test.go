package postprocessor_test

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type poller struct {
	_ scheduling.Scheduled `method:"Poll" name:"Reports.Poll" cron:"${scheduling.tasks.shared.cron:@yearly}"`
}

func (*poller) Poll() {}

// startLogged starts a post-processor, and gives what it logs.
func startLogged(t *testing.T, opts ...postprocessor.Option) (*postprocessor.PostProcessor, *bytes.Buffer) {
	log, before := &bytes.Buffer{}, slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	pp := postprocessor.New(nil, opts...)
	t.Cleanup(func() {
		assert.NoError(t, pp.Destroy(context.Background()))
		slog.SetDefault(before)
	})
	require.NoError(t, pp.Register(&poller{}))
	require.NoError(t, pp.Start(t.Context()))
	return pp, log
}

func TestAMistypedVariableIsWarnedOf(t *testing.T) {
	for variable, want := range map[string]string{
		"SCHEDULING_TASKS_REPORT_POLL_CRON":   "nearest=SCHEDULING_TASKS_REPORTS_POLL_CRON\n",
		"SCHEDULING_TASKS_REPORTS_POLL_CORN":  "nearest=SCHEDULING_TASKS_REPORTS_POLL_CRON\n",
		"SCHEDULING_TASK_REPORTS_POLL_CRON":   "nearest=SCHEDULING_TASKS_REPORTS_POLL_CRON\n",
		"SCHEDULING_TASKS_REPORTSPOLL_CRON":   "nearest=SCHEDULING_TASKS_REPORTS_POLL_CRON\n",
		"scheduling_tasks_reports_poll_cron":  "nearest=scheduling.tasks.Reports.Poll.cron\n",
		"SCHEDULING_ENABLE":                   "nearest=SCHEDULING_ENABLED\n",
		"SCHEDULING_TASKS_BILLING_CHARGE_DST": "names no key of a task",
	} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "secret")
			_, log := startLogged(t)
			assert.Contains(t, log.String(), "property="+variable)
			assert.Contains(t, log.String(), want)
			assert.NotContains(t, log.String(), "secret")
		})
	}
}

func TestVariablesThatAreReadOrAreNotOursAreNotWarnedOf(t *testing.T) {
	t.Setenv("SCHEDULING_TASKS_REPORTS_POLL_MAX_LATENESS", "1m")
	t.Setenv("SCHEDULING_TASKS_SHARED_CRON", "@monthly")
	t.Setenv("SCHEDULING_POOL_SIZE", "2")
	t.Setenv("SCHEDULING_SERVICE_HOST", "10.0.0.1")
	_, log := startLogged(t)
	assert.Empty(t, log.String())
}

func TestReloadWarnsOfAMistypedProperty(t *testing.T) {
	config := map[string]string{}
	pp, log := startLogged(t,
		postprocessor.WithProperties(func(key string) (string, bool) {
			value, ok := config[key]
			return value, ok
		}),
		postprocessor.WithPropertyKeys(func() []string { return slices.Collect(maps.Keys(config)) }))
	config["scheduling.tasks.Reports.Pol.cron"] = "-"
	require.NoError(t, pp.Reload(t.Context()))
	assert.Contains(t, log.String(), "property=scheduling.tasks.Reports.Pol.cron nearest=scheduling.tasks.Reports.Poll.cron")
}

func TestReloadFindsAVariableThatWasSetAfterTheStart(t *testing.T) {
	for _, variable := range []string{"SCHEDULING_TASKS_REPORTS_POLL_CRON", "scheduling.tasks.Reports.Poll.cron", "scheduling_tasks_Reports_Poll_cron"} {
		t.Run(variable, func(t *testing.T) {
			pp, _ := startLogged(t)
			t.Setenv(variable, "-")
			require.NoError(t, pp.Reload(t.Context()))
			task, _ := pp.Registrar().Find("Reports.Poll")
			assert.Equal(t, scheduling.StateDisabled, task.Status.State)
		})
	}
}
