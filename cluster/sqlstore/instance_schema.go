package sqlstore

import "fmt"

const instancesTable = "springtime_instances"

// PostgresInstanceSchema gives the statements that a PostgreSQL store runs when an Instances
// field is first used.
func PostgresInstanceSchema() string { return instanceStatements(`text COLLATE "C"`) }

// SQLiteInstanceSchema is [PostgresInstanceSchema] for SQLite.
func SQLiteInstanceSchema() string { return instanceStatements("text") }

// MySQLInstanceSchema is [PostgresInstanceSchema] for MySQL and MariaDB.
func MySQLInstanceSchema() string {
	return fmt.Sprintf(instanceTable, "varbinary(255)", "mediumblob", " ENGINE = InnoDB", `,
  INDEX springtime_instances_due (namespace, method, phase, due),
  INDEX springtime_instances_failed (namespace, method, phase, name)`)
}

func instanceStatements(name string) string {
	return fmt.Sprintf(instanceTable, name, "text", "", "") +
		`CREATE INDEX IF NOT EXISTS springtime_instances_due ON springtime_instances (namespace, method, phase, due) WHERE due IS NOT NULL;
CREATE INDEX IF NOT EXISTS springtime_instances_failed ON springtime_instances (namespace, method, name) WHERE phase = 3;
`
}

// instanceTable takes the same as batchTables. Its columns are those of cluster.InstanceRow.
const instanceTable = `CREATE TABLE IF NOT EXISTS springtime_instances (
  version          bigint NOT NULL,
  generation       bigint NOT NULL,
  since            bigint NOT NULL,
  due              bigint,
  claim            bigint,
  claim_start      bigint,
  claim_generation bigint,
  phase            smallint NOT NULL,
  namespace        %[1]s NOT NULL,
  method           %[1]s NOT NULL,
  name             %[1]s NOT NULL,
  holder           %[2]s,
  schedule         %[2]s NOT NULL,
  data             %[2]s NOT NULL,
  state            %[2]s NOT NULL,
  PRIMARY KEY (namespace, method, name)%[4]s
)%[3]s;
`
