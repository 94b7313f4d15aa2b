package sqlstore

import (
	"context"
	"fmt"
	"io/fs"
)

const (
	format       = 1
	formatTable  = "springtime_format"
	tasksTable   = "springtime_tasks"
	annexesTable = "springtime_annexes"
	historyTable = "springtime_history"
	primaryKey   = "PRIMARY"
)

// PostgresSchema gives the statements that [Postgres] runs if its tables are missing.
func PostgresSchema() string { return firstStatements(`text COLLATE "C"`) }

// SQLiteSchema gives the statements that [SQLite] runs if its tables are missing.
func SQLiteSchema() string { return firstStatements("text") }

func firstStatements(name string) string {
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

// PostgresBatchSchema gives the statements that a PostgreSQL store runs when shards,
// followers, backfills or the long history are first used.
func PostgresBatchSchema() string { return batchStatements(`text COLLATE "C"`) }

// SQLiteBatchSchema is [PostgresBatchSchema] for SQLite.
func SQLiteBatchSchema() string { return batchStatements("text") }

// MySQLBatchSchema is [PostgresBatchSchema] for MySQL and MariaDB.
func MySQLBatchSchema() string {
	return fmt.Sprintf(batchTables, "varbinary(255)", "longblob", " ENGINE = InnoDB", `,
  INDEX springtime_history_outcome (namespace, name, outcome, scheduled, id),
  INDEX springtime_history_recorded (namespace, recorded)`)
}

func batchStatements(name string) string {
	return fmt.Sprintf(batchTables, name, "text", "", "") +
		`CREATE INDEX IF NOT EXISTS springtime_history_outcome ON springtime_history (namespace, name, outcome, scheduled, id);
CREATE INDEX IF NOT EXISTS springtime_history_recorded ON springtime_history (namespace, recorded);
`
}

// batchTables takes the type of a name, that of data, the tables' options and the indexes
// that are declared within a table.
const batchTables = `CREATE TABLE IF NOT EXISTS springtime_annexes (
  namespace %[1]s NOT NULL,
  name      %[1]s NOT NULL,
  data      %[2]s NOT NULL,
  PRIMARY KEY (namespace, name)
)%[3]s;
CREATE TABLE IF NOT EXISTS springtime_history (
  namespace %[1]s NOT NULL,
  name      %[1]s NOT NULL,
  scheduled bigint NOT NULL,
  id        bigint NOT NULL,
  recorded  bigint NOT NULL,
  outcome   %[1]s NOT NULL,
  data      %[2]s NOT NULL,
  PRIMARY KEY (namespace, name, scheduled, id)%[4]s
)%[3]s;
`

// A schema is statements that may be repeated, and the tables that they create.
type schema struct {
	// source is the call that gives the statements, for an error to name.
	source, statements string
	tables             []string
}

func firstSchema(source, statements string) schema {
	return schema{source, statements, []string{tasksTable, formatTable}}
}

func batchSchema(source, statements string) schema {
	return schema{source, statements, []string{annexesTable, historyTable}}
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
			if sqlState(err) == "42501" { // insufficient_privilege
				err = fmt.Errorf("%w: %w", fs.ErrPermission, err)
			}
			return fmt.Errorf("creating the table %s (or apply %s by hand): %w", table, wanted.source, err)
		}
	}
	return nil
}

func (s *store) checkFormat(ctx context.Context, c conn) error {
	if exists, err := s.has(ctx, c, formatTable); err != nil || !exists {
		return err
	}
	var stored int
	if err := c.scan(ctx, q(`SELECT coalesce(max(version), 0) FROM ?`, s.table(formatTable)), &stored); err != nil {
		return err
	}
	if stored > format {
		return fmt.Errorf("the tables have format %d, and this release reads up to %d; upgrade springtime", stored, format)
	}
	return nil
}
