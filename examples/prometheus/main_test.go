package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheScrapeHasWhatTheDocsName(t *testing.T) {
	alerts, err := os.ReadFile("alerts.yml")
	require.NoError(t, err)
	guide, err := os.ReadFile("../../docs/guides/monitor.md")
	require.NoError(t, err)
	require.Contains(t, string(guide), string(alerts), "the guide shows alerts.yml as it is")
	docs, err := os.ReadFile("../../docs/reference/observability.md")
	require.NoError(t, err)
	names := regexp.MustCompile(`\btasks_schedule\w+`).FindAllString(string(docs), -1)
	require.NotEmpty(t, names)

	t.Setenv("REPORTS_POLL", "5ms") // quicker than a run, so that occurrences are dropped
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- run(ctx, listener) }()
	defer func() {
		stop()
		assert.NoError(t, <-ended)
	}()

	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		response, err := http.Get("http://" + listener.Addr().String() + "/metrics")
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		for _, name := range names {
			if name == "tasks_scheduler_healthy" || name == "tasks_scheduled_instances" || name == "tasks_scheduled_failed_total" || name == "tasks_scheduled_limited" {
				continue // This program has no store, instances, failures or limits.
			}
			require.Regexp(t, `(?m)^(# TYPE )?`+name+`[ {]`, string(body))
		}
		require.Regexp(t, `(?m)^tasks_scheduled_last_success_seconds\{.*task="Reports.Nightly"\} `, string(body))
		require.Regexp(t, `(?m)^tasks_scheduled_last_success_seconds\{.*task="Reports.Poll"\} [1-9]`, string(body))
		require.Regexp(t, `(?m)^tasks_scheduled_execution_seconds_count\{code_function="Poll",.*outcome="SUCCESS"`, string(body))
	}, 30*time.Second, 50*time.Millisecond)
}
