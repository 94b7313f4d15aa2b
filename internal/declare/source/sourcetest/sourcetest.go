// Package sourcetest sets up source code for tests of vet and list.
package sourcetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Root is the directory of this checkout's module.
func Root(t *testing.T) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	require.NoError(t, err)
	return filepath.Dir(strings.TrimSpace(string(out)))
}

// Module copies dir into a new module, example.com/app, that uses this checkout. Its
// requirements are the checkout's, so that they never fall behind or need the network.
func Module(t *testing.T, dir string) string {
	t.Helper()
	const path = "github.com/springtime/springtime"
	root := Root(t)
	module, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(module, os.DirFS(dir)))

	mod, err := os.ReadFile(filepath.Join(root, "go.mod"))
	require.NoError(t, err)
	text := strings.Replace(string(mod), path, "example.com/app", 1) +
		fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", path, root)
	require.NoError(t, os.WriteFile(filepath.Join(module, "go.mod"), []byte(text), 0o600))

	sum, err := os.ReadFile(filepath.Join(root, "go.sum"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(module, "go.sum"), sum, 0o600))
	return module
}
