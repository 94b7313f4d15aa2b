package sqlstore

import (
	"errors"
	"fmt"
)

const format = 1

// PostgresSchema gives the statements that [Postgres] runs if its tables are missing.
func PostgresSchema() string {
	return schema(`text COLLATE "C"`)
}

// SQLiteSchema gives the statements that [SQLite] runs if its tables are missing.
func SQLiteSchema() string { return schema("text") }

func schema(name string) string {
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

const readFormat = `SELECT coalesce(max(version), 0) FROM springtime_format`

var errNoDB = errors.New("sqlstore: the *sql.DB is nil; pass an open one")

func checkFormat(stored int) error {
	if stored > format {
		return fmt.Errorf("the tables have format %d, and this release reads up to %d; upgrade springtime", stored, format)
	}
	return nil
}
