package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/servers"
)

// commandVariable makes the test binary the command, so that tests see its exit status
// and what it leaves behind, and the workers run under the race detector too.
const commandVariable = "SPRINGTIME_CHAOS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(commandVariable) != "" {
		main()
		return
	}
	m.Run()
}

// A trial is the running command, with a temporary folder of its own.
type trial struct {
	t      *testing.T
	cmd    *exec.Cmd
	temp   string
	output bytes.Buffer
}

func launch(t *testing.T, engine string, args ...string) *trial {
	t.Helper()
	var err error
	switch engine {
	case "postgres", "river":
		_, err = servers.Find("initdb", "postgresql")
	case "redis":
		_, err = servers.Find("redis-server", "redis-server")
	case "mariadb":
		_, err = servers.Find("mariadbd", "mariadb-server")
	}
	servers.Need(t, err)
	self, err := os.Executable()
	require.NoError(t, err)

	r := &trial{t: t, temp: t.TempDir()}
	// Under root the servers run as another user, who has to reach their folders.
	require.NoError(t, os.Chmod(filepath.Dir(r.temp), 0o755))
	r.cmd = exec.CommandContext(t.Context(), self, append([]string{"-engine", engine}, args...)...)
	r.cmd.Cancel = func() error { return r.cmd.Process.Signal(syscall.SIGTERM) }
	r.cmd.Env = append(os.Environ(), commandVariable+"=1", "TMPDIR="+r.temp, "GORACE=atexit_sleep_ms=0")
	r.cmd.Stdout, r.cmd.Stderr = &r.output, &r.output
	require.NoError(t, r.cmd.Start())
	t.Cleanup(func() { _ = r.cmd.Wait() })
	return r
}

// finish waits for the exit, and checks that nothing is left, however it ended.
func (r *trial) finish() (status int, output string) {
	r.t.Helper()
	_ = r.cmd.Wait() // the status tells
	r.t.Log("\n" + r.output.String())
	files, err := os.ReadDir(r.temp)
	require.NoError(r.t, err)
	assert.Empty(r.t, files, "temporary files")
	assert.Empty(r.t, r.processes(), "processes")
	return r.cmd.ProcessState.ExitCode(), r.output.String()
}

// processes finds workers by their environment, and servers, which overwrite theirs, by
// their folder. It finds none on a system without /proc.
func (r *trial) processes() (ids []int) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		environment, _ := os.ReadFile(filepath.Join(dir, "environ"))
		cwd, _ := os.Readlink(filepath.Join(dir, "cwd"))
		if bytes.Contains(environment, []byte("TMPDIR="+r.temp+"\x00")) || strings.HasPrefix(cwd, r.temp) {
			id, _ := strconv.Atoi(filepath.Base(dir))
			ids = append(ids, id)
		}
	}
	return ids
}

// awaitRun returns once a worker has begun a run.
func (r *trial) awaitRun() {
	r.t.Helper()
	require.Eventually(r.t, func() bool {
		logs, _ := filepath.Glob(filepath.Join(r.temp, "*", "worker*.jsonl"))
		for _, name := range logs {
			if text, _ := os.ReadFile(name); bytes.Contains(text, []byte(began)) {
				return true
			}
		}
		return false
	}, time.Minute, pollInterval)
}

// To be short, each engine gets some of the faults. A deploy takes too long.
func TestShortForm(t *testing.T) {
	for engine, faults := range map[string]string{
		"sqlite":   "sigkill, sigstop",
		"postgres": "standby, hung-link",
		"redis":    "sentinel, long-cut",
		"mariadb":  "store-down, short-cut",
		"river":    "read-only, sigterm",
	} {
		t.Run(engine, func(t *testing.T) {
			status, output := launch(t, engine, "-rounds", "1", "-seed", "1", "-faults", faults).finish()
			assert.Zero(t, status)
			assert.Contains(t, output, "violated  none")
		})
	}
}

func TestBrokenClaimIsCaught(t *testing.T) {
	status, output := launch(t, "sqlite", "-break", "-rounds", "0").finish()
	assert.Equal(t, 1, status)
	assert.Regexp(t, `! (overlap|repeated): worker\d\.1's run of \w+ for `, output)
}

func TestALedgerWithoutItsGuardsIsCaught(t *testing.T) {
	status, output := launch(t, "sqlite", "-unguarded", "-rounds", "2", "-faults", "sigkill, sigterm").finish()
	assert.Equal(t, 1, status)
	assert.Regexp(t, `! not once: (order \d+ moved money \d times|the walk for \S+ made \d+ visits)`, output)
}

func TestInterruptLeavesNothing(t *testing.T) {
	r := launch(t, "postgres", "-without", "deploy")
	r.awaitRun()
	require.NoError(t, r.cmd.Process.Signal(os.Interrupt))
	status, output := r.finish()
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "interrupt")
}

func TestBadArguments(t *testing.T) {
	for want, args := range map[string][]string{
		`-engine "oracle" is unknown`: {"-engine", "oracle"},
		`has no fault "standby"`:      {"-faults", "standby"},
		"-rounds -1 is outside":       {"-rounds", "-1"},
		"river has none":              {"-engine", "river", "-break"},
		"-keep needs a folder":        {"-keep", t.TempDir()},
		`unexpected argument "now"`:   {"now"},
	} {
		status, output := launch(t, "sqlite", args...).finish()
		assert.Equal(t, 1, status, args)
		assert.Contains(t, output, want)
	}
}
