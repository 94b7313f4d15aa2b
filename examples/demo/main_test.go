//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

	answer, err := http.Post(url+"?api=control", "application/json", strings.NewReader(`{"verb": "runNow", "task": "Reports.CloseMonth"}`))
	require.NoError(t, err)
	require.NoError(t, answer.Body.Close())
	assert.Equal(t, http.StatusNoContent, answer.StatusCode)

	answer, err = http.Get(url + "?api=tasks")
	require.NoError(t, err)
	defer answer.Body.Close()
	var list struct{ Counts map[string]int }
	require.NoError(t, json.NewDecoder(answer.Body).Decode(&list))
	assert.Subset(t, list.Counts, map[string]int{"all": 12, "paused": 1, "disabled": 1})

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
