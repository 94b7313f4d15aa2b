//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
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

func TestServesUntilInterrupted(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	demo := exec.CommandContext(ctx, os.Args[0], "-addr", "127.0.0.1:0")
	demo.Env = append(os.Environ(), "BE_THE_DEMO=1")
	var stderr strings.Builder
	demo.Stderr = &stderr
	stdout, err := demo.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, demo.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(line)
	require.NotEmpty(t, url, line)

	exits := func(want int, args ...string) bool {
		return ctl.Run(ctx, append(args, "-url", url), ctl.Process{Stdout: io.Discard, Stderr: io.Discard, Getenv: func(string) string { return "" }}) == want
	}
	assert.True(t, exits(1, "list", "-paused", "Mail.*"))
	assert.True(t, exits(0, "run", "Billing.Remind", "-key", "invoice-1039", "-wait"))
	assert.True(t, exits(0, "backfill", "Billing.Accrue", "-from", time.Now().AddDate(0, 0, -9).Format(time.DateOnly), "-to", "now", "-only-missing"))
	require.Eventually(t, func() bool { return exits(1, "list", "-overdue", "Warehouse.*") }, time.Minute, 100*time.Millisecond)
	assert.True(t, exits(0, "interrupt", "Warehouse.SyncStock"))
	assert.True(t, exits(0, "run", "Warehouse.SyncStock", "-wait"))
	assert.Eventually(t, func() bool { return exits(0, "list", "-overdue", "Warehouse.*") }, time.Minute, 100*time.Millisecond)

	require.NoError(t, demo.Process.Signal(os.Interrupt))
	require.NoError(t, demo.Wait())
	assert.Empty(t, stderr.String())
}

func TestAddressInUse(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	assert.ErrorContains(t, run(t.Context(), taken.Addr().String(), io.Discard), "choose another address")
}
