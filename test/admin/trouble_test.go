package admin_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func TestAStuckRunShowsWhatItIsDoingAlsoWhenPaused(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	s.add(idle("fine", succeed))
	p := s.open("")
	p.shows("#attention h2", "No task needs attention")

	// Only the other replica has the task at first, so that it is the one that runs it.
	stuck := registrar.CronTask{Name: "stuck", Expression: "* * * * * *", Policy: scheduling.Policy{OverdueAfter: time.Second}, Run: func(ctx context.Context) error {
		scheduling.Progress(ctx, 1200, 4800)
		scheduling.Logger(ctx).Warn("waiting for <b>a lock</b>")
		return errors.Join(scheduling.Checkpoint(ctx, map[string]int{"after": 1200}), block(ctx))
	}}
	require.NoError(t, s.other.Add(stuck))
	s.await("stuck", func(status scheduling.Status) bool { return status.Overdue > 3*time.Second && status.Active == 1 })
	require.NoError(t, s.own.Add(stuck))
	p.refresh()
	p.matches("#attention li p", `^It is overdue by \w+, and a run has gone on for \w+\.$`)
	code, printed := s.ctl("list", "--overdue")
	assert.Equal(t, 1, code)
	assert.Regexp(t, `stuck +running for \w+ +overdue by \w+`, printed)

	p.click(row(2) + "[data-verb=pause]")
	p.shows(row(2)+".status", "paused")
	p.mentions("#attention li p", "the pause does not stop it")
	// Both ages are of one answer, so a slow machine cannot turn them round.
	assert.Equal(t, "true", p.eval(`() => String(parseInt(document.querySelector('#attention li p').textContent.match(/\d+/)) >
		parseInt(document.querySelector('tbody tr:nth-child(2) .state small').textContent.match(/\d+/)))`), "the run is older than the pause")

	p.click("#attention .name")
	p.matches("#runs .running", `on web-2.*1,200 of 4,800.*\{"after":1200\}.*WARN waiting for <b>a lock</b>`)
	p.fits()
}

func TestALimitShowsWhatHoldsItAndASnoozeItsCount(t *testing.T) {
	t.Parallel()
	s := newService(t, true)
	ledger := scheduling.Policy{Limit: "ledger: 1"}
	s.add(idle("waits", func(context.Context) error { return scheduling.Snooze(time.Hour) }),
		registrar.FixedRateTask{Name: "first", Run: block, Period: time.Hour, Policy: ledger})
	s.run("waits")
	s.await("first", is(scheduling.StateRunning))
	s.add(registrar.FixedRateTask{Name: "second", Run: succeed, Period: time.Hour, Policy: ledger})
	p := s.open("")
	p.matches("#limits li", `^ledger: 1 at once1 waiting`+`first1 runningHeld by the run of .*second0 running · 1 waiting$`)
	p.shows(row(3)+".status", "limited")
	p.shows(row(1)+".state", "snoozedsnoozed once")
}

// It stops the package's PostgreSQL, so it does not run in parallel.
func TestAStoppedStoreSaysSo(t *testing.T) {
	s := newService(t, true)
	s.add(idle("job", succeed))
	p := s.open("")
	p.shows(row(1)+".status", "scheduled")
	health := func() int {
		answer, err := http.Get(s.url + "?api=health")
		require.NoError(t, err)
		defer answer.Body.Close()
		return answer.StatusCode
	}
	assert.Equal(t, http.StatusOK, health())

	server, _ := postgres()
	server.Stop()
	restart := sync.OnceFunc(func() { require.NoError(t, server.Start()) })
	defer restart()
	p.mentions("#offline", "The scheduler is not healthy")
	p.shows(row(1)+".status", "was scheduled")
	assert.Equal(t, http.StatusServiceUnavailable, health())
	code, printed := s.ctl("list", "--failing")
	assert.Equal(t, 3, code, printed)
	p.click(row(1) + ".name")
	p.mentions("#trouble", "Its store was last read")

	restart()
	p.shows("#offline", "")
	p.shows("#state", "scheduled")
}
