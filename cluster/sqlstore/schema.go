package sqlstore

import (
	"fmt"
	"strings"
)

const (
	format         = 2
	formatTable    = "springtime_format"
	schedulesTable = "springtime_schedules"
	historyTable   = "springtime_long_history"
)

// PostgresSchema gives the statements that [Postgres] runs if its tables are missing.
func PostgresSchema() string { return script(postgresTables()) }

// MySQLSchema gives the statements that [MySQL] runs if its tables are missing.
func MySQLSchema() string { return script(mysqlTables()) }

// SQLiteSchema gives the statements that [SQLite] runs if its tables are missing.
func SQLiteSchema() string { return script(sqliteTables()) }

func script(statements []string) string { return strings.Join(statements, ";\n") + ";\n" }

// These take the type of a name, that of a queue, that of long text, more lines of the definition,
// and the table's options. Times are in Unix microseconds.
const (
	createSchedules = `CREATE TABLE IF NOT EXISTS springtime_schedules (
  version      bigint NOT NULL,
  due          bigint,
  owed_since   bigint,
  claimed_at   bigint,
  failed       boolean NOT NULL,
  namespace    %[1]s NOT NULL,
  name         %[1]s NOT NULL,
  instance_key %[1]s NOT NULL,
  queue        %[2]s NOT NULL,
  group_key    %[1]s NOT NULL,
  holder       %[3]s,
  state        %[3]s NOT NULL,
  data         %[3]s NOT NULL,
  %[4]sPRIMARY KEY (namespace, name, instance_key)
)%[5]s`
	createHistory = `CREATE TABLE IF NOT EXISTS springtime_long_history (
  scheduled    bigint NOT NULL,
  serial       bigint NOT NULL,
  recorded     bigint NOT NULL,
  namespace    %[1]s NOT NULL,
  name         %[1]s NOT NULL,
  instance_key %[1]s NOT NULL,
  outcome      %[1]s NOT NULL,
  data         %[3]s NOT NULL,
  %[4]sPRIMARY KEY (namespace, name, scheduled, serial, instance_key)
)%[5]s`
	createFormat = `CREATE TABLE IF NOT EXISTS springtime_format (version integer PRIMARY KEY)`
	// selectFormat gives nothing if a format is stored, so that no schema passes older data off as migrated.
	selectFormat = `SELECT 2 WHERE NOT EXISTS (SELECT 1 FROM springtime_format)`
)

func postgresTables() []string {
	return append(tablesWithPartialIndexes(`text COLLATE "C"`, secondaryCollation), insertASCIIMark)
}

func sqliteTables() []string { return tablesWithPartialIndexes("text", "") }

func tablesWithPartialIndexes(name, collation string) []string {
	create := func(i index) string {
		return fmt.Sprintf(`CREATE INDEX IF NOT EXISTS %s ON %s (%s) WHERE %s`, i.table+i.suffix, i.table, i.columns(collation), i.where)
	}
	return []string{
		fmt.Sprintf(createSchedules, name, name, "text", "", ""), create(byDue), create(byGroup), create(byFailed), create(byOwed),
		fmt.Sprintf(createHistory, name, name, "text", "", ""), create(byKey), create(byRecording),
		createFormat, `INSERT INTO springtime_format (version) ` + selectFormat,
	}
}

// mysqlTables has binary columns, since most collations ignore letter case or trailing blanks.
func mysqlTables() []string {
	const name, queue, text, engine = "varbinary(255)", "varbinary(300)", "mediumblob", " ENGINE = InnoDB"
	return []string{
		fmt.Sprintf(createSchedules, name, queue, text, `toggle       boolean NOT NULL DEFAULT false,
  INDEX springtime_schedules_due (namespace, queue, due),
  INDEX springtime_schedules_group (namespace, queue, group_key, due),
  INDEX springtime_schedules_failed (namespace, name, failed, instance_key),
  INDEX springtime_schedules_owed (namespace, name, owed_since),
  `, engine),
		fmt.Sprintf(createHistory, name, queue, text, `INDEX springtime_long_history_key (namespace, name, instance_key, scheduled, serial),
  INDEX springtime_long_history_recorded (namespace, recorded),
  `, engine),
		createFormat + engine,
		`INSERT IGNORE INTO springtime_format (version) ` + selectFormat,
	}
}
