package migration

import "fmt"

// The tables of format 1.
const (
	TasksTable     = "springtime_tasks"
	AnnexesTable   = "springtime_annexes"
	HistoryTable   = "springtime_history"
	InstancesTable = "springtime_instances"
)

// FencedColumn is the new name of the column version, which every claim and write of format 1 uses.
// Dropping the tables would be no fence, since a process of that format makes missing ones again.
const FencedColumn = "retired_version"

// SetFormat is the statement that keeps a process of format 1 from starting.
const SetFormat = `INSERT INTO springtime_format (version) SELECT 2 WHERE NOT EXISTS (SELECT 1 FROM springtime_format WHERE version = 2)`

// FenceTable gives the statements that fence the tasks or the instances, in any dialect. The table
// of instances was made at first use, so a stand-in may have to take its name.
func FenceTable(table string) (statements []string) {
	if table == InstancesTable {
		statements = []string{`CREATE TABLE IF NOT EXISTS springtime_instances (version bigint PRIMARY KEY, namespace char(1), method char(1))`}
	}
	return append(statements, fmt.Sprintf(`ALTER TABLE %s RENAME COLUMN version TO %s`, table, FencedColumn))
}
