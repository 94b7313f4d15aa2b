package sqlstore

import (
	"context"
	"fmt"
)

const (
	format      = 1
	formatTable = "springtime_format"
)

// PostgresSchema gives the statements that [Postgres] runs if its tables are missing.
func PostgresSchema() string { return firstSchema(`text COLLATE "C"`) }

// SQLiteSchema gives the statements that [SQLite] runs if its tables are missing.
func SQLiteSchema() string { return firstSchema("text") }

func firstSchema(name string) string {
	return fmt.Sprintf(`CREATE TABLE IF NOT EXISTS springtime_tasks (
  namespace %[1]s NOT NULL,
  name      %[1]s NOT NULL,
  version   bigint NOT NULL,
  replaces  bigint NOT NULL,
  due       bigint,
  data      text NOT NULL,
  PRIMARY KEY (namespace, name)
);
CREATE INDEX IF NOT EXISTS springtime_tasks_due ON springtime_tasks (namespace, due) WHERE due IS NOT NULL;
CREATE TABLE IF NOT EXISTS springtime_format (version integer PRIMARY KEY);
INSERT INTO springtime_format (version) VALUES (%[2]d) ON CONFLICT DO NOTHING;
`, name, format)
}

// MySQLSchema gives the statements that [MySQL] runs if its tables are missing. The
// columns are binary, since most collations ignore letter case or trailing blanks.
func MySQLSchema() string {
	return fmt.Sprintf(`CREATE TABLE IF NOT EXISTS springtime_tasks (
  namespace varbinary(255) NOT NULL,
  name      varbinary(255) NOT NULL,
  version   bigint NOT NULL,
  replaces  bigint NOT NULL,
  due       bigint,
  data      mediumblob NOT NULL,
  PRIMARY KEY (namespace, name),
  INDEX springtime_tasks_due (namespace, due)
) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS springtime_format (version integer PRIMARY KEY) ENGINE = InnoDB;
INSERT IGNORE INTO springtime_format (version) VALUES (%d);
`, format)
}

// A schema is statements that may be repeated, and the tables that they create.
type schema struct {
	// source is the call that gives the statements, for an error to name.
	source, statements string
	tables             []string
}

func first(source, statements string) schema {
	return schema{source, statements, []string{tasksTable, formatTable}}
}

// ensure applies a schema only if a table is missing, so that one applied by hand needs no
// right to create tables.
func (s *store) ensure(ctx context.Context, c conn, wanted schema) error {
	for _, table := range wanted.tables {
		exists, err := s.has(ctx, c, table)
		if err != nil {
			return err
		}
		if exists {
			continue
		}
		if err := s.create(ctx, c, wanted.statements); err != nil {
			return fmt.Errorf("creating the table %s (or apply %s by hand): %w", table, wanted.source, err)
		}
	}
	return nil
}

func (s *store) checkFormat(ctx context.Context, c conn) error {
	var stored int
	if err := c.scan(ctx, q(`SELECT coalesce(max(version), 0) FROM ?`, s.table(formatTable)), &stored); err != nil {
		return err
	}
	if stored > format {
		return fmt.Errorf("the tables have format %d, and this release reads up to %d; upgrade springtime", stored, format)
	}
	return nil
}
