package admin_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/command/ctl"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func TestAStuckTaskSaysSo(t *testing.T) {
	onBoth(t, func(t *testing.T, s *service) {
		s.add(idle("fine", succeed))
		p := s.open("")
		p.shows("#errors h2", "No task needs attention")

		// Only the last replica has the task at first, so that it is the one that runs it.
		stuck := registrar.CronTask{Name: "stuck", Expression: "* * * * * *", Run: block, Policy: scheduling.Policy{OverdueAfter: time.Second}}
		require.NoError(t, s.other.Add(stuck))
		s.await("stuck", func(status scheduling.Status) bool { return status.Overdue > time.Second && status.Active == 1 })
		where := ""
		if s.shared {
			require.NoError(t, s.own.Add(stuck))
			where = " · on web-2"
		}
		p.refresh()
		p.shows("#errors h2", "1 task needs attention: 1 overdue")
		p.matches("#errors li span", `^overdue by .+ · running for .+, since \d\d:\d\d:\d\d E[SD]T`+where+`$`)
		p.matches(row(2)+".next span", `\ds overdue$`)
		p.click("#states [data-state=overdue]")
		p.shows("#tasks .name", "stuck")

		code, printed := s.ctl("list", "--overdue")
		assert.Equal(t, 1, code)
		assert.Regexp(t, `stuck +running for \w+ +overdue by \w+`, printed)
		_, printed = s.ctl("show", "stuck")
		assert.Regexp(t, `Running: +since .* ago\)`+strings.Replace(where, " ·", ",", 1)+"\n", printed)
	})
}

func (s *service) ctl(args ...string) (code int, printed string) {
	var out strings.Builder
	code = ctl.Run(s.t.Context(), append(args, "-url", s.url), ctl.Process{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }})
	return code, out.String()
}

func TestATaskThatDropsEveryOccurrenceIsFound(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *service) {
		s.add(idle("fine", succeed),
			registrar.CronTask{Name: "late", Expression: "* * * * * *", Run: succeed, Policy: scheduling.Policy{MaxLateness: time.Nanosecond}})
		s.await("late", func(status scheduling.Status) bool { return status.Dropped > 1 })
		p := s.open("")
		p.mentions("#errors li", "never ran")
		p.click("#states [data-state=dropping]")
		p.shows("#tasks .name", "late")
		p.mentions(".marks", "dropping")
	})
}

func TestOldDataNeverLooksLive(t *testing.T) {
	t.Parallel()
	s := newService(t, false)
	s.add(idle("job", succeed))
	p := s.open("task=job")
	p.mentions("#facts", "every 1h")
	s.down.Store(true)
	p.matches("#detail-offline", `stale: it is from \d\d:\d\d:\d\d E[SD]T, \w+ ago`)
	first := p.text("#detail-offline")
	p.await("the age to grow", func() string { return p.text("#detail-offline") }, func(got string) bool { return got != first })
	s.down.Store(false)
	p.shows(".alert", "")

	p.click("#close")
	p.click("#live")
	p.matches("#as-of", `As of .*, ([3-9]|\d\d)s ago`)
	s.run("job")
	s.awaitOwn("job")
	p.click(row(1) + ".name")
	p.matches("#facts", `Last success[^(]*\((now|\w+ ago)\)`)
	assert.NotRegexp(t, `Last success[^(]*\(in `, p.text("#facts"))
}

// awaitOwn waits until the page's replica knows of every run of the task.
func (s *service) awaitOwn(name string) {
	s.await(name, func(other scheduling.Status) bool { return status(s.own, name).Runs == other.Runs })
}

// It stops the package's PostgreSQL, so it does not run in parallel.
func TestAStoppedStoreSaysSo(t *testing.T) {
	s := newService(t, true)
	s.add(idle("job", succeed))
	p := s.open("")
	p.shows(row(1)+".state .badge", "scheduled")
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
	p.shows(row(1)+".state .badge", "was scheduled")
	p.shows(".marks", "stale")
	assert.Equal(t, http.StatusServiceUnavailable, health())
	code, printed := s.ctl("list", "--failing")
	assert.Equal(t, 3, code, printed)

	restart()
	p.shows("#offline", "")
	p.shows(row(1)+".state .badge", "scheduled")
}

func TestAStackStaysWhileItIsRead(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *service) {
		s.add(idle("job", func(context.Context) error { panic("boom") }))
		s.run("job")
		p := s.open("task=job")
		reading, text := "#history details pre", "trouble_test.go"
		if s.shared { // a store keeps the error, but no stack
			reading, text = "#history pre", "boom"
			p.mentions(reading, text)
			p.eval(`s => getSelection().selectAllChildren(document.querySelector(s))`, reading)
		} else {
			p.click("#history summary")
		}
		// A shorter history is what the page sees when that run has left the real one.
		p.eval(`() => {
			const real = fetch;
			window.fetch = async (...request) => Response.json({...await (await real(...request)).json(), history: [{outcome: 'succeeded', start: new Date(0), durationMs: 1}]});
		}`)
		p.refresh()
		p.shows("#history b", "succeeded|panicked")
		p.mentions(reading, text)
	})
}
