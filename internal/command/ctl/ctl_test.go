package ctl_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/internal/command/ctl"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A shell has the environment that leads to a service's admin handler.
type shell struct {
	*registrar.ScheduledTaskRegistrar
	t     *testing.T
	env   map[string]string
	input string
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func anyone() admin.Option {
	return admin.WithAuthorizer(func(*http.Request, admin.Action) bool { return true })
}

func newShell(t *testing.T, tasks ...registrar.Task) *shell {
	r := registrar.New(scheduling.WithPoolSize(4), scheduling.WithGracePeriod(0), scheduling.WithLogger(slog.New(slog.DiscardHandler)))
	require.NoError(t, r.Add(tasks...))
	require.NoError(t, r.Start(t.Context()))
	t.Cleanup(func() { _ = r.Destroy(context.Background()) }) // it names the runs that a test leaves in flight
	mux := http.NewServeMux()
	mux.Handle("/admin/tasks/", admin.NewHandler(r, anyone(), admin.WithReadAuthorizer(func(*http.Request) bool { return true })))
	// Without its slash the address is redirected, and the fragment is as the page leaves it.
	return &shell{ScheduledTaskRegistrar: r, t: t, env: map[string]string{"SPRINGTIME_URL": serve(t, mux) + "/admin/tasks#window=60000"}}
}

func (s *shell) run(args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = ctl.Run(s.t.Context(), args, ctl.Process{
		Stdin: strings.NewReader(s.input), Stdout: &out, Stderr: &errs, Getenv: func(name string) string { return s.env[name] },
	})
	return code, out.String(), errs.String()
}

// exits runs a command that must end with that code, and gives all that it printed.
func (s *shell) exits(want int, args ...string) string {
	s.t.Helper()
	code, stdout, stderr := s.run(args...)
	require.Equal(s.t, want, code, "%q printed:\n%s%s", args, stdout, stderr)
	return stdout + stderr
}

func (s *shell) status(name string) scheduling.Status {
	task, _ := s.Find(name)
	return task.Status
}

func (s *shell) await(condition func() bool) {
	s.t.Helper()
	require.Eventually(s.t, condition, time.Minute, time.Millisecond)
}

func idle(name string, run func(context.Context) error) registrar.Task {
	return registrar.FixedRateTask{Name: name, Run: run, Period: time.Hour, Options: []trigger.Option{trigger.InitialDelay(time.Hour)}}
}

func succeed(context.Context) error { return nil }

func fail(text string) func(context.Context) error {
	return func(context.Context) error { return errors.New(text) }
}

func block(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func TestListAndHistory(t *testing.T) {
	s := newShell(t, idle("good", succeed), idle("bad", fail("disk full")))
	assert.Empty(t, s.exits(0, "list", "--failing", "--overdue"))
	assert.Equal(t, "[]\n", s.exits(0, "--json", "list", "--failing"))
	assert.Regexp(t, `^good succeeded after \w+\n$`, s.exits(0, "run", "good", "--wait"))
	assert.Regexp(t, `run bad: failed after \w+: disk full`, s.exits(1, "run", "bad", "--wait"))

	assert.Regexp(t, `^TASK +STATE +PROBLEM +LAST RUN +NEXT RUN +SCHEDULE
good +scheduled +- +succeeded \w+ ago +in \w+ +every 1h
bad +scheduled +failing +failed \w+ ago +in \w+ +every 1h
$`, s.exits(0, "list"))
	assert.NotContains(t, s.exits(1, "list", "--failing"), "good")
	assert.Empty(t, s.exits(0, "list", "--failing", "g*"))
	assert.Regexp(t, `failed +on request, disk full\n$`, s.exits(0, "history", "bad"))
	assert.Regexp(t, `Error: +disk full`, s.exits(0, "show", "BAD"))

	var history []struct{ Outcome, Error string }
	require.NoError(t, json.Unmarshal([]byte(s.exits(0, "history", "bad", "--json")), &history))
	assert.Equal(t, []struct{ Outcome, Error string }{{"failed", "disk full"}}, history)
}

func TestPatterns(t *testing.T) {
	tasks := []registrar.Task{idle("Mail.Send", succeed), idle("Mail.Bounce", succeed), idle("a*", succeed), idle("ab", succeed)}
	for i := range 250 {
		tasks = append(tasks, idle(fmt.Sprintf("tenant/%d/sync", i), succeed))
	}
	s := newShell(t, tasks...)
	assert.Contains(t, s.exits(2, "pause", "mail.*"), "add -yes")
	s.input = "n\n"
	assert.Contains(t, s.exits(1, "pause", "mail.*"), "  Mail.Send\n  Mail.Bounce\nReally pause these 2 tasks?")
	assert.Contains(t, s.exits(1, "pause", "Mail.Send", "Mail.Bonce"), `no task matches "Mail.Bonce" (did you mean "Mail.Bounce"?)`)
	assert.Empty(t, s.exits(0, "list", "--paused"))

	assert.Equal(t, "Paused a*\n", s.exits(0, "pause", "a*"), "a name is no pattern")
	assert.Equal(t, "Paused tenant/249/sync\n", s.exits(0, "pause", "t*249*"))
	assert.Equal(t, "Resumed a*\nResumed ab\n", s.exits(0, "resume", "a*", "ab"), "each was named")
	assert.JSONEq(t, `[{"task": "a*", "ok": true}, {"task": "ab", "ok": true}]`, s.exits(0, "resume", "a?", "--yes", "--json"))
	s.input = " Y\n"
	assert.Contains(t, s.exits(0, "pause", "mail.*"), "Paused Mail.Send\nPaused Mail.Bounce\n")
	assert.Equal(t, scheduling.StatePaused, s.status("Mail.Bounce").State)
	assert.Contains(t, s.exits(2, "history", "mail.*"), "name one")
}

func TestOneFailureDoesNotStopTheRest(t *testing.T) {
	s := newShell(t, idle("idle", succeed), idle("busy", block))
	s.exits(0, "run", "busy")
	s.await(func() bool { return s.status("busy").Active == 1 })
	code, stdout, stderr := s.run("interrupt", "*", "-yes")
	assert.Equal(t, 1, code)
	assert.Equal(t, "Interrupted busy\n", stdout)
	assert.Contains(t, stderr, "interrupt idle: ")
}

func TestWaitGivesUp(t *testing.T) {
	s := newShell(t, idle("job", block))
	assert.Contains(t, s.exits(4, "run", "job", "--timeout", "50ms"), "it has not ended after 50ms")
}

func TestWaitIsForItsOwnRun(t *testing.T) {
	var runs atomic.Int32
	s := newShell(t, idle("job", func(context.Context) error { return fmt.Errorf("run %d", runs.Add(1)) }))
	for _, want := range []string{"run 1", "run 2"} {
		_, stdout, _ := s.run("run", "job", "-wait", "-json")
		var results []struct{ Run struct{ Error string } }
		require.NoError(t, json.Unmarshal([]byte(stdout), &results))
		assert.Equal(t, want, results[0].Run.Error)
	}
}

func TestReschedule(t *testing.T) {
	s := newShell(t, idle("job", succeed))
	tokyo := []string{"reschedule", "job", "--cron", "0 30 2 * * *", "--zone", "Asia/Tokyo"}
	assert.Contains(t, s.exits(0, append(tokyo, "--dry-run")...), "Would reschedule job: at 02:30 every day (Asia/Tokyo); next run 2")
	assert.Contains(t, s.exits(2, "reschedule", "job", "--cron", "0 30 25 * * *"), "hour 25")
	assert.Equal(t, trigger.KindFixedRate, s.status("job").Schedule.Kind)
	s.exits(0, tokyo...)
	assert.Equal(t, "cron 0 30 2 * * * in Asia/Tokyo", s.status("job").Schedule.String())
	assert.Regexp(t, `Rescheduled: +the code says: every 1h`, s.exits(0, "show", "job"))
	assert.Equal(t, "Reset the schedule of job\n", s.exits(0, "reset", "job"))
	assert.Equal(t, trigger.KindFixedRate, s.status("job").Schedule.Kind)
}

func TestTaskTextCannotDriveTheTerminal(t *testing.T) {
	const text = "a\x1b]0;title\a\u009b2J\r\u202e\x7f\tb\nTask: c"
	s := newShell(t, idle(text, fail(text)), idle("other", succeed))
	for _, args := range [][]string{
		{"run", text, "-wait"}, {"list"}, {"show", "a*"}, {"history", "a*"}, {"pause", "*"}, {"pause", "a*"}, {"interrupt", "a*"},
	} {
		for _, format := range []string{"-json=false", "-json"} {
			_, stdout, stderr := s.run(append(args, format)...)
			require.NotEmpty(t, stdout+stderr)
			assert.False(t, strings.ContainsFunc(stdout+stderr, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }), "%q: %q", args, stdout+stderr)
			assert.NotContains(t, stdout+stderr, "\nTask: c")
		}
	}
	var task struct{ Name string }
	require.NoError(t, json.Unmarshal([]byte(s.exits(0, "show", "a*", "-json")), &task))
	assert.Equal(t, text, task.Name)
}

func TestCredentials(t *testing.T) {
	s := newShell(t, idle("job", succeed))
	url := serve(t, admin.NewHandler(s.ScheduledTaskRegistrar, admin.WithReadAuthorizer(func(r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		return user+"/"+password == "ops/secret" || r.Header.Get("Authorization") == "Bearer secret" || r.Header.Get("X-Key") == "secret"
	})))
	for _, s.env = range []map[string]string{
		{"SPRINGTIME_TOKEN": "secret\n"}, {"SPRINGTIME_USER": "ops", "SPRINGTIME_PASSWORD": "secret"}, {"SPRINGTIME_HEADER": "X-Key: secret"},
	} {
		s.exits(0, "list", "-url", url)
	}
	assert.Contains(t, s.exits(3, "pause", "job", "-url", url), "read-only")

	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the credentials went to another origin") }))
	assert.Contains(t, s.exits(3, "list", "-url", serve(t, http.RedirectHandler(other, http.StatusFound))), "302 Found "+other)
	s.env = nil
	assert.Contains(t, s.exits(3, "list", "-url", url), "SPRINGTIME_TOKEN")
}

func TestAServiceThatCannotAnswer(t *testing.T) {
	s := newShell(t, idle("job", succeed))
	for _, body := range []string{"<html>Sign in", "{}"} {
		url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		assert.Contains(t, s.exits(3, "list", "-failing", "-url", url), "no admin handler answers")
		assert.Contains(t, s.exits(3, "pause", "job", "-url", url), "no admin handler answers")
	}
	hangsUp := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	printed := s.exits(3, "list", "-url", strings.Replace(hangsUp, "//", "//ops:secret@", 1))
	assert.Contains(t, printed, "could not be reached")
	assert.NotContains(t, printed, "secret")

	require.NoError(t, s.Destroy(t.Context()))
	assert.Contains(t, s.exits(3, "list", "-failing"), "not healthy")
}

func TestWrongCommandLines(t *testing.T) {
	s := &shell{t: t}
	for line, want := range map[string]string{
		"":                       "The commands are",
		"lsit":                   `did you mean "list"?`,
		"pause":                  "no task is named",
		"list":                   "set SPRINGTIME_URL",
		"list -url 127.0.0.1:80": "no HTTP URL",
		"list -reason x":         "-reason",
		"-failing list":          "flags go after it",
	} {
		assert.Contains(t, s.exits(2, strings.Fields(line)...), want)
	}
	assert.Contains(t, s.exits(0, "help"), "SPRINGTIME_URL")
	assert.Contains(t, s.exits(0, "help", "pause"), "-reason")
}
