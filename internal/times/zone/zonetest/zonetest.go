// Package zonetest gives tests the whole zone database.
package zonetest

import (
	"archive/zip"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// All returns every zone in the Go distribution's database. Its files are slim:
// unlike most systems' files, they give current daylight saving as a rule and not as a list.
func All(tb testing.TB) []*time.Location {
	tb.Helper()
	root, err := exec.CommandContext(tb.Context(), "go", "env", "GOROOT").Output()
	require.NoError(tb, err)
	archive, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	require.NoError(tb, err)
	defer func() { require.NoError(tb, archive.Close()) }()

	var zones []*time.Location
	for _, file := range archive.File {
		data, err := fs.ReadFile(archive, file.Name)
		require.NoError(tb, err)
		loc, err := time.LoadLocationFromTZData(file.Name, data)
		require.NoError(tb, err)
		zones = append(zones, loc)
	}
	require.Greater(tb, len(zones), 500)
	return zones
}
