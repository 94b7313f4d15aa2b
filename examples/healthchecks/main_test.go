package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// play runs the task to its end, and gives its status. It leaves Destroy to the caller.
func play(t *testing.T, url string, task registrar.OneTimeTask) (*postprocessor.PostProcessor, scheduling.Status) {
	pp := postprocessor.New(nil)
	require.NoError(t, pp.Register(&Check{Task: "job", URL: url}))
	task.Name, task.Policy.Backoff = "job", time.Millisecond
	require.NoError(t, pp.Registrar().Add(task, registrar.OneTimeTask{Name: "other", Run: func(context.Context) error { return nil }}))
	require.NoError(t, pp.Start(t.Context()))
	var found registrar.ScheduledTask
	require.Eventually(t, func() bool {
		found, _ = pp.Registrar().Find("job")
		return found.Status.State == scheduling.StateFinished
	}, time.Minute, time.Millisecond)
	return pp, found.Status
}

func succeedsOnAttempt(n int) func(context.Context) error {
	return func(ctx context.Context) error {
		if run, _ := scheduling.RunFrom(ctx); run.Attempt < n {
			return errors.New("not yet")
		}
		return nil
	}
}

func TestPings(t *testing.T) {
	for _, c := range []struct {
		run  func(context.Context) error
		want []string
	}{
		{succeedsOnAttempt(1), []string{"/key/start", "/key"}},
		{succeedsOnAttempt(2), []string{"/key/start", "/key/log", "/key/start", "/key"}},
		{func(context.Context) error { panic("boom") }, []string{"/key/start", "/key/log", "/key/start", "/key/fail"}},
		{func(context.Context) error { return scheduling.Permanent(errors.New("never")) }, []string{"/key/start", "/key/fail"}},
	} {
		var paths, ids []string
		monitor := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			paths, ids = append(paths, r.URL.Path), append(ids, r.FormValue("rid"))
		}))
		pp, _ := play(t, monitor.URL+"/key", registrar.OneTimeTask{Run: c.run, Policy: scheduling.Policy{Retries: 1}})
		require.NoError(t, pp.Destroy(t.Context()))
		monitor.Close()
		require.Equal(t, c.want, paths)
		assert.Regexp(t, `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`, ids[0])
		assert.Equal(t, ids[0], ids[1])
	}
}

func TestABrokenMonitorNeitherSlowsNorFailsARun(t *testing.T) {
	release := make(chan struct{})
	var answered atomic.Int32
	monitor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		<-release
		answered.Add(1)
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer monitor.Close()
	const attempts = maxWaiting/2 + 2 // more pings than may wait
	pp, status := play(t, monitor.URL, registrar.OneTimeTask{Run: succeedsOnAttempt(attempts), Policy: scheduling.Policy{Retries: attempts}})
	assert.Equal(t, scheduling.OutcomeSucceeded, status.Last.Outcome)
	assert.Less(t, status.Last.Duration, pingTimeout)
	assert.Zero(t, answered.Load())
	close(release)
	assert.NoError(t, pp.Destroy(t.Context()))
}

func TestAMissingURLFailsTheStart(t *testing.T) {
	t.Setenv("NIGHTLY_PING_URL", "")
	assert.ErrorContains(t, run(t.Context()), `the check of task "Reports.Nightly" has no ping URL`)
}
