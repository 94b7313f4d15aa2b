package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/servers"
)

func TestTwoCopiesChargeOnce(t *testing.T) {
	program := filepath.Join(t.TempDir(), "cluster")
	built, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(t, err, "%s", built)

	for name, start := range map[string]func() (*servers.Server, error){"sqlite": nil, "postgres": servers.Postgres, "redis": servers.Redis} {
		t.Run(name, func(t *testing.T) {
			var args []string
			if start != nil {
				args = append(args, servers.For(t, start).URL)
			}
			logs, w, err := os.Pipe()
			require.NoError(t, err)
			defer logs.Close()
			dir := t.TempDir()
			for range 2 {
				cmd := exec.Command(program, args...)
				cmd.Dir, cmd.Stderr = dir, w
				require.NoError(t, cmd.Start())
				defer func() {
					assert.NoError(t, cmd.Process.Signal(os.Interrupt))
					assert.NoError(t, cmd.Wait())
				}()
			}
			w.Close()

			var charges, others []string
			for lines := bufio.NewScanner(logs); (len(charges) < 3 || len(others) < 2) && lines.Scan(); {
				if charge := regexp.MustCompile(`charged for \S+`).FindString(lines.Text()); charge != "" {
					charges = append(charges, charge)
				} else {
					require.Contains(t, lines.Text(), "refreshed")
					others = append(others, lines.Text())
				}
			}
			require.GreaterOrEqual(t, len(charges), 3)
			assert.Equal(t, charges, slices.Compact(slices.Clone(charges)))
		})
	}
}
