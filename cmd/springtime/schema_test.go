package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/sqlstore"
)

// The steps are applied to real servers in test/migration.

func TestSchemaPrintsNumberedSteps(t *testing.T) {
	assert.Equal(t, outcome{stdout: "-- Step 1: springtime_tables\n" + sqlstore.MySQLSchema() + "\n"}, call("schema", " MariaDB"))
	assert.Contains(t, call("schema", "sqlite", "--upgrade", "--first", "7").stdout, ";\n\n-- Step 8: springtime_retire_format_1\n")
}

func TestSchemaWritesFilesForEachTool(t *testing.T) {
	for tool, want := range map[string]struct{ file, header string }{
		"goose":          {"00042_springtime_tables.sql", "-- +goose Up\n"},
		"golang-migrate": {"000042_springtime_tables.up.sql", ""},
		"Flyway":         {"V42__springtime_tables.sql", ""},
	} {
		dir := filepath.Join(t.TempDir(), "migrations")
		args := []string{"schema", "postgres", "--upgrade", "--dir", dir, "--tool", tool, "--first", "42"}
		paths := strings.Fields(call(args...).stdout)
		require.Len(t, paths, 2)
		assert.Equal(t, filepath.Join(dir, want.file), paths[0])
		text, err := os.ReadFile(paths[0])
		require.NoError(t, err)
		assert.Equal(t, want.header+sqlstore.PostgresSchema(), string(text))

		again := call(args...)
		assert.Equal(t, exitFindings, again.code)
		assert.Contains(t, again.stderr, want.file+" exists")
	}
}

func TestSchemaRefusals(t *testing.T) {
	for want, args := range map[string][]string{
		"name one database":                            {},
		`unknown database "redis"; use one of mariadb`: {"redis"},
		"--dir and --tool go together":                 {"sqlite", "--tool", "goose"},
		`unknown tool "atlas"`:                         {"sqlite", "--tool", "atlas", "--dir", t.TempDir()},
	} {
		got := call(append([]string{"schema"}, args...)...)
		assert.Equal(t, exitUsage, got.code, want)
		assert.Contains(t, got.stderr, want)
	}
}
