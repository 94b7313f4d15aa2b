package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/servers"
)

func TestTwoCopiesChargeOnce(t *testing.T) {
	program := filepath.Join(t.TempDir(), "cluster")
	built, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(t, err, "%s", built)

	for name, arguments := range map[string]func(*testing.T) []string{
		"sqlite":   func(*testing.T) []string { return nil },
		"postgres": func(t *testing.T) []string { return []string{servers.For(t, servers.Postgres).URL} },
		"redis":    func(t *testing.T) []string { return []string{servers.For(t, servers.Redis).URL} },
		"mariadb": func(t *testing.T) []string {
			return []string{"mysql://root@" + servers.For(t, servers.MariaDB).Addr + "/springtime"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := arguments(t)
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
				} else if !strings.Contains(lines.Text(), " WARN ") { // A busy machine causes misfires.
					require.Contains(t, lines.Text(), "refreshed")
					others = append(others, lines.Text())
				}
			}
			require.GreaterOrEqual(t, len(charges), 3)
			assert.Equal(t, charges, slices.Compact(slices.Clone(charges)))
		})
	}
}
