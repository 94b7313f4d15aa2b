package otel_test

import (
	"context"
	"encoding/json"
	"errors"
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

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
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
	// dotted keeps the dots in the names, as an exporter before v0.61 does for Prometheus 3.
	dotted bool
	// neighbours are the labels of other services of the same job, which stay up.
	neighbours []string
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

const service = "billing"

func TestMain(m *testing.M) {
	if err := os.Setenv("OTEL_SERVICE_NAME", service); err != nil {
		panic(err)
	}
	m.Run()
}

// deadService stands for the alert that names no task.
const deadService = ""

// expect lets time pass, and wants alerts for exactly those tasks at every scrape meanwhile.
func (r *recording) expect(d time.Duration, tasks ...string) {
	alerts := []alert{}
	for _, task := range tasks {
		a := alert{map[string]string{"job": "app", "task": task}, map[string]string{"summary": "app: " + task + " is overdue"}}
		if task == deadService {
			a = alert{map[string]string{"job": "app", "service": service}, map[string]string{"summary": "app: no replica of " + service + " is running its tasks"}}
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
	r.scrapes++
	for _, labels := range r.neighbours {
		r.record(`tasks_scheduled_alerting{job="app",`+labels+"}", 0)
	}
	if r.app == nil {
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
			if r.dotted {
				exported = strings.Replace(exported, "tasks_scheduled_", "tasks.scheduled.", 1)
			}
			r.record(fmt.Sprintf("{__name__=%q,%s}", exported, labels), value)
		}
	}
}

func (r *recording) record(id string, value float64) {
	missed := slices.Repeat([]string{"_"}, r.scrapes-1-len(r.series[id]))
	r.series[id] = append(append(r.series[id], missed...), fmt.Sprint(value))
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

const day = 24 * time.Hour

func inUTC(name, expression string, run func(context.Context) error) registrar.CronTask {
	return registrar.CronTask{Name: name, Expression: "CRON_TZ=UTC " + expression, Run: run}
}

func failsOn(date string) func(context.Context) error {
	return func(context.Context) error {
		if time.Now().UTC().Format(time.DateOnly) == date {
			return errors.New("no luck today")
		}
		return nil
	}
}

func hangs(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAlertOnAWeekdayJob(t *testing.T) {
	checkAlerts(t, time.Hour, []registrar.Task{inUTC("weekday", "0 30 6 * * MON-FRI", failsOn("2000-01-14"))}, func(r *recording) {
		r.expect(13*day + 8*time.Hour)       // two weekends, and up to an hour after Friday's failure
		r.expect(3*day-time.Hour, "weekday") // until Monday's success
		r.expect(day)
	})
}

func TestAlertOnAMonthlyJob(t *testing.T) {
	checkAlerts(t, 4*time.Hour, []registrar.Task{inUTC("monthly", "0 0 18 L * *", failsOn("2000-02-29"))}, func(r *recording) {
		r.expect(59*day + 20*time.Hour)
		r.expect(2*day, "monthly")
		require.NoError(r.t, r.Registrar().RunNow(r.t.Context(), "monthly"))
		synctest.Wait()
		r.expect(day)
	})
}

func TestAlertOnAStuckJob(t *testing.T) {
	impatient := inUTC("impatient", "0 * * * * *", hangs)
	impatient.Policy = scheduling.Policy{OverdueAfter: 5 * time.Minute}
	checkAlerts(t, time.Minute, []registrar.Task{inUTC("stuck", "0 * * * * *", hangs), impatient}, func(r *recording) {
		r.expect(6 * time.Minute)
		r.expect(55*time.Minute, "impatient")
		r.expect(10*time.Minute, "impatient", "stuck")
		require.NoError(r.t, r.Registrar().Pause(r.t.Context(), "stuck"))
		r.expect(10*time.Minute, "impatient")
	})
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

func TestAlertOnOneDeadServiceOfAJob(t *testing.T) {
	checkAlerts(t, 3*time.Minute, []registrar.Task{inUTC("monthly", "0 0 18 L * *", takes(0))}, func(r *recording) {
		r.neighbours = []string{`service="mail"`, `service="billing",namespace="staging"`, `service="billing",app="billing-eu"`}
		r.expect(time.Hour)
		r.app = nil
		r.expect(9 * time.Minute)
		r.expect(time.Hour, deadService)
	})
}

func TestAlertWhenNamesKeepTheirDots(t *testing.T) {
	checkAlerts(t, 3*time.Minute, []registrar.Task{inUTC("stuck", "0 1 * * * *", hangs)}, func(r *recording) {
		r.expect(30 * time.Minute) // Prometheus is then upgraded, so the week has both names.
		alive := r.app
		r.app = nil
		r.expect(6 * time.Minute)
		r.app = alive
		r.dotted = true
		r.expect(27 * time.Minute)
		r.expect(30*time.Minute, "stuck")
		r.app = nil
		r.expect(3*time.Minute, "stuck")
		r.expect(6 * time.Minute)
		r.expect(time.Hour, deadService)
	})
}

func TestAlertPastTheCapOnSeries(t *testing.T) {
	var tasks []registrar.Task
	for i := range 2500 {
		run := takes(0)
		if i == 2400 {
			run = failsOn("2000-01-01")
		}
		tasks = append(tasks, inUTC(fmt.Sprint("tenant-", i), "0 30 0 * * *", run))
	}
	checkAlerts(t, time.Hour, tasks, func(r *recording) {
		require.NoError(r.t, r.Registrar().Pause(r.t.Context(), "tenant-2450"))
		r.expect(2 * time.Hour)
		r.expect(time.Hour, "tenant-2400")
		paused := r.metric("tasks.scheduled.paused")
		require.Len(r.t, paused, 2000, "this SDK has the cap")
		assert.EqualValues(r.t, 1, paused["task=tenant-2450"])
		assert.Equal(r.t, map[string]float64{"service=" + service: 1}, r.metric("tasks.scheduled.alerting"))
	})
}
