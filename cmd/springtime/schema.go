package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/internal/migration"
)

const schemaHelp = `Schema prints the SQL for a cluster's tables as numbered steps, for a role that may not
create tables itself. DATABASE is postgres, mysql, mariadb or sqlite.

With --dir it writes each step to a file that goose, golang-migrate or Flyway takes:

	springtime schema --dir db/migrations --tool goose --first 42 postgres`

// A schemaStep is one migration of the user's tool.
type schemaStep struct{ name, sql string }

// A migrationTool says how to name and begin a step's file. The name takes the step's number and name.
type migrationTool struct{ fileName, header string }

func setupSchema(flags *flag.FlagSet) action {
	upgrade := flags.Bool("upgrade", false, "add the step for a database that has the table springtime_tasks of an earlier release")
	dir := flags.String("dir", "", "write the steps to files in this `folder`")
	toolName := flags.String("tool", "", "the `tool` that will read those files: goose, golang-migrate or flyway")
	first := flags.Uint64("first", 1, "the `number` of the first step")
	return func(args []string, stdout, _ io.Writer) error {
		if len(args) != 1 {
			return usagef("name one database: postgres, mysql, mariadb or sqlite")
		}
		steps, err := schemaSteps(args[0], *upgrade)
		if err != nil {
			return err
		}
		if *dir == "" && *toolName == "" {
			for i, step := range steps {
				fmt.Fprintf(stdout, "-- Step %d: %s\n%s\n", *first+uint64(i), step.name, step.sql)
			}
			return nil
		}
		if *dir == "" || *toolName == "" {
			return usagef("--dir and --tool go together; give both to write files, or neither to print the steps")
		}
		tool, err := choose("tool", *toolName, map[string]migrationTool{
			"goose":          {"%05d_%s.sql", "-- +goose Up\n"},
			"golang-migrate": {"%06d_%s.up.sql", ""},
			"flyway":         {"V%d__%s.sql", ""},
		})
		if err != nil {
			return err
		}
		return tool.write(*dir, *first, steps, stdout)
	}
}

func schemaSteps(database string, upgrade bool) ([]schemaStep, error) {
	tables, err := choose("database", database, map[string]string{
		"postgres": sqlstore.PostgresSchema(), "postgresql": sqlstore.PostgresSchema(),
		"mysql": sqlstore.MySQLSchema(), "mariadb": sqlstore.MySQLSchema(), "sqlite": sqlstore.SQLiteSchema(),
	})
	steps := []schemaStep{{"springtime_tables", tables}}
	if upgrade {
		const comment = "-- Apply this once every process of the earlier release has stopped, since it shuts them out.\n" +
			"-- The next start moves the rows, and needs SELECT and DELETE on the old tables.\n"
		statements := slices.Concat(migration.FenceTable(migration.TasksTable), migration.FenceTable(migration.InstancesTable), []string{migration.SetFormat})
		steps = append(steps, schemaStep{"springtime_retire_format_1", comment + strings.Join(statements, ";\n") + ";\n"})
	}
	return steps, err
}

func choose[T any](what, given string, choices map[string]T) (T, error) {
	chosen, found := choices[strings.ToLower(strings.TrimSpace(given))]
	if !found {
		return chosen, usagef("unknown %s %q; use one of %s", what, given, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return chosen, nil
}

// write prints the path of each file. It replaces none, since that step may have been applied.
func (t migrationTool) write(dir string, first uint64, steps []schemaStep, stdout io.Writer) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for i, step := range steps {
		path := filepath.Join(dir, fmt.Sprintf(t.fileName, first+uint64(i), step.name))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, os.ErrExist) {
			return fmt.Errorf("%s exists; remove it, or give --first the next free number", path)
		}
		if err != nil {
			return err
		}
		_, err = file.WriteString(t.header + step.sql)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		fmt.Fprintln(stdout, path)
	}
	return nil
}
