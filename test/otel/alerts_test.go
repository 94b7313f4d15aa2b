package otel_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/test/servers"
)

// A recording scrapes real tasks in virtual time, and says which alerts it expects on the
// way. Promtool then plays the documented rule over it. Time begins on Saturday, 1 January 2000.
type recording struct {
	*app
	interval time.Duration
	scrapes  int
	series   map[string][]string
	checks   []alertCheck
}

// These are the parts of promtool's test file, which may be JSON.
type (
	ruleTests struct {
		Rules    []string   `json:"rule_files"`
		Interval string     `json:"evaluation_interval"`
		Tests    []ruleTest `json:"tests"`
	}
	ruleTest struct {
		Interval string              `json:"interval"`
		Series   []map[string]string `json:"input_series"`
		Checks   []alertCheck        `json:"alert_rule_test"`
	}
	alertCheck struct {
		At     string  `json:"eval_time"`
		Name   string  `json:"alertname"`
		Alerts []alert `json:"exp_alerts"`
	}
	alert struct {
		Labels      map[string]string `json:"exp_labels"`
		Annotations map[string]string `json:"exp_annotations"`
	}
)

// deadService stands for the alert that names no task.
const deadService = ""

// expect lets time pass, and wants alerts for exactly those tasks at every scrape meanwhile.
func (r *recording) expect(d time.Duration, tasks ...string) {
	alerts := []alert{}
	for _, task := range tasks {
		a := alert{map[string]string{"job": "app", "task": task}, map[string]string{"summary": "app: " + task + " is overdue"}}
		if task == deadService {
			a = alert{map[string]string{"job": "app"}, map[string]string{"summary": "app: no replica is running its tasks"}}
		}
		alerts = append(alerts, a)
	}
	for range d / r.interval {
		r.checks = append(r.checks, alertCheck{seconds(time.Duration(r.scrapes) * r.interval), "ScheduledTaskIsOverdue", alerts})
		r.scrape()
		pass(r.interval)
	}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.0fs", d.Seconds()) }

func (r *recording) scrape() {
	if r.scrapes++; r.app == nil {
		return
	}
	for name, exported := range map[string]string{
		"tasks.scheduled.overdue":       "tasks_scheduled_overdue_seconds",
		"tasks.scheduled.overdue_after": "tasks_scheduled_overdue_after_seconds",
		"tasks.scheduled.alerting":      "tasks_scheduled_alerting",
	} {
		for attribute, value := range r.metric(name) {
			labels := `job="app"`
			if key, text, ok := strings.Cut(attribute, "="); ok {
				labels += fmt.Sprintf(",%s=%q", strings.ReplaceAll(key, ".", "_"), text)
			}
			id := exported + "{" + labels + "}"
			missed := slices.Repeat([]string{"_"}, r.scrapes-1-len(r.series[id]))
			r.series[id] = append(append(r.series[id], missed...), fmt.Sprint(value))
		}
	}
}

func checkAlerts(t *testing.T, interval time.Duration, tasks []registrar.Task, play func(*recording)) {
	t.Parallel()
	promtool, err := servers.Find("promtool", "prometheus")
	servers.Need(t, err)
	r := &recording{interval: interval, series: map[string][]string{}}
	synctest.Test(t, func(t *testing.T) {
		r.app = start(t, tasks...)
		require.NoError(t, r.Registrar().SetPoolSize(4))
		pass(time.Second) // so that no scrape coincides with a run
		play(r)
	})

	test := ruleTest{Interval: seconds(interval), Checks: r.checks}
	for _, id := range slices.Sorted(maps.Keys(r.series)) {
		test.Series = append(test.Series, map[string]string{"series": id, "values": strings.Join(r.series[id], " ")})
	}
	rules, err := filepath.Abs("../../examples/prometheus/alerts.yml")
	require.NoError(t, err)
	content, err := json.Marshal(ruleTests{[]string{rules}, seconds(interval), []ruleTest{test}})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "alerts_test.json")
	require.NoError(t, os.WriteFile(file, content, 0o600))
	output, err := exec.CommandContext(t.Context(), promtool, "test", "rules", file).CombinedOutput()
	require.NoError(t, err, "%.3000s", output)
}

func inUTC(name, expression string, run func(context.Context) error) registrar.CronTask {
	return registrar.CronTask{Name: name, Expression: "CRON_TZ=UTC " + expression, Run: run}
}

func hangs(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAlertOnADeadService(t *testing.T) {
	// The interval keeps every sample off the edge of the rule's ten minutes.
	checkAlerts(t, 3*time.Minute, []registrar.Task{inUTC("monthly", "0 0 18 L * *", takes(0))}, func(r *recording) {
		r.expect(time.Hour)
		alive := r.app
		r.app = nil
		r.expect(9 * time.Minute)
		r.expect(3*time.Hour, deadService)
		r.app = alive
		r.expect(time.Hour)
	})
}
