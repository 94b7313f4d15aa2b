package main

import (
	"bufio"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
)

func TestEachMethodKeepsItsSchedule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		pp := postprocessor.New(nil)
		require.NoError(t, pp.Register(NewReports(log.New(&out, "", 0))))
		require.NoError(t, pp.Start(t.Context()))
		time.Sleep(4500 * time.Millisecond)
		require.NoError(t, pp.Destroy(t.Context()))

		assert.Equal(t, 5, strings.Count(out.String(), "ping"))
		assert.Equal(t, 3, strings.Count(out.String(), "poll"))
		assert.Equal(t, 2, strings.Count(out.String(), "report"))
		assert.Contains(t, out.String(), "report for 01:00:02 CET")
	})
}

func TestTheProgramEndsByItselfOrOnInterrupt(t *testing.T) {
	program := filepath.Join(t.TempDir(), "quickstart")
	built, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(t, err, "%s", built)

	whole, err := exec.Command(program).Output()
	require.NoError(t, err)
	for _, want := range []string{"cron:", "fixed rate:", "fixed delay:", "stopped cleanly"} {
		assert.Contains(t, string(whole), want)
	}

	cmd, began := exec.Command(program), time.Now()
	pipe, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	out := bufio.NewReader(pipe)
	_, err = out.ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	signalled := time.Since(began)
	rest, _ := io.ReadAll(out)
	require.NoError(t, cmd.Wait())
	assert.Contains(t, string(rest), "stopped cleanly")
	assert.LessOrEqual(t, strings.Count(string(rest), "ping"), 2+int(signalled.Seconds()), "a ping each second, and only up to the signal")
}
