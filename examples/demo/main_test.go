//go:build unix

package main

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/command/ctl"
)

// TestMain lets the test binary stand in for the demo, to be sent a real signal.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_DEMO") != "" {
		main()
		return
	}
	m.Run()
}

// A replica is the demo as a process.
type replica struct {
	t       *testing.T
	process *exec.Cmd
	stderr  strings.Builder
	url     string
}

func start(t *testing.T, args ...string) *replica {
	r := &replica{t: t, process: exec.CommandContext(t.Context(), os.Args[0], append(args, "-addr", "127.0.0.1:0")...)}
	r.process.Env, r.process.Stderr = append(os.Environ(), "BE_THE_DEMO=1"), &r.stderr
	stdout, err := r.process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, r.process.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	r.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(line)
	require.NotEmpty(t, r.url, line)
	return r
}

// prints runs a command of ctl until what it prints matches.
func (r *replica) prints(pattern string, args ...string) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		var out strings.Builder
		ctl.Run(r.t.Context(), append(args, "-url", r.url), ctl.Process{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }})
		assert.Regexp(t, pattern, out.String())
	}, time.Minute, 200*time.Millisecond)
}

func (r *replica) stop() {
	require.NoError(r.t, r.process.Process.Signal(os.Interrupt))
	assert.NoError(r.t, r.process.Wait())
	assert.Empty(r.t, r.stderr.String())
}

func TestTheShopHasSomethingOfEachKind(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.prints(`(?s)Mail.SendDigest +paused.*Reports.Reconcile +snoozed.*Mail.SendSurvey +orphaned`, "list")
	r.prints(`8 +550 mailbox … is unavailable`, "instances", "Billing.Remind", "-errors")
	r.prints(`Its last run succeeded`, "show", "Billing.Remind", "-key", "invoice-1001")
	r.prints(`succeeded for`, "retry", "Billing.Remind", "-key", "invoice-1000", "-wait")
	r.prints(`1 per group +Mail.Send +\d +[1-9]`, "limits")
	r.prints(`To retry`, "show", "Billing.Accrue")
	r.prints(`Warehouse.SyncStock`, "list", "-overdue")
	r.prints(`Interrupted`, "interrupt", "Warehouse.SyncStock")
	r.prints(`succeeded after`, "run", "Warehouse.SyncStock", "-wait")
	r.stop()
}

func TestTwoReplicasShareAFileThatOutlastsThem(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "shop.db")
	first, second := start(t, "-db", file), start(t, "-db", file)
	first.prints(`Paused`, "pause", "Reports.Nightly", "-reason", "audit")
	first.prints(`Deleted`, "delete", "Billing.Remind", "-key", "invoice-2000")
	second.prints(`Paused: .*audit`, "show", "Reports.Nightly")
	first.stop()
	second.stop()

	again := start(t, "-db", file)
	again.prints(`Paused: .*audit`, "show", "Reports.Nightly")
	again.prints(`State: +gone`, "show", "Billing.Remind", "-key", "invoice-2000")
	again.stop()
}

func TestAddressInUse(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	assert.ErrorContains(t, run(t.Context(), taken.Addr().String(), "", io.Discard), "choose another address")
}
