package zone_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// parseInScratch runs a program whose root directory holds only itself, as in a scratch container.
func parseInScratch(t *testing.T, tags string, names ...string) string {
	t.Helper()
	root := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-tags="+tags, "-o", filepath.Join(root, "parse"), "./testdata/parse")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))

	run := exec.CommandContext(t.Context(), "/parse", names...)
	run.Dir, run.Env = "/", []string{}
	run.SysProcAttr = &syscall.SysProcAttr{Chroot: root}
	out, err = run.CombinedOutput()
	if errors.Is(err, syscall.EPERM) {
		t.Skip("this user may not call chroot")
	}
	require.NoError(t, err, string(out))
	return string(out)
}

func TestMissingDatabaseNamesTzdata(t *testing.T) {
	assert.Equal(t, `zone "Europe/Berlin" needs a zone database and this system has none; `+
		`add import _ "time/tzdata" to the program, or install tzdata`+"\nUTC\nUTC+08:00\n",
		parseInScratch(t, "", "Europe/Berlin", "utc", "GMT+8"))
}

func TestEmbeddedDatabaseIsEnough(t *testing.T) {
	assert.Equal(t, "Europe/Berlin\n", parseInScratch(t, "timetzdata", "europe/berlin"))
}
