package sqlstore

import (
	"database/sql"
	"time"

	"github.com/springtime/springtime/cluster"
)

// Both databases keep times as Unix microseconds, and never as NULL.

func micros(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	n := t.UnixMicro()
	return &n
}

func instant(n sql.NullInt64) time.Time {
	if !n.Valid {
		return time.Time{}
	}
	return time.UnixMicro(n.Int64)
}

// scanRows reads name, version, due and data.
func scanRows(result *sql.Rows, err error) (rows []cluster.Row, _ error) {
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for result.Next() {
		var row cluster.Row
		var due sql.NullInt64
		if err := result.Scan(&row.Name, &row.Version, &due, &row.Data); err != nil {
			return nil, err
		}
		row.Due = instant(due)
		rows = append(rows, row)
	}
	return rows, result.Err()
}

// upsert ends an INSERT of rows so that it follows the rule of cluster.Swap.
const upsert = `
ON CONFLICT (namespace, name) DO UPDATE
SET version = excluded.version, replaces = excluded.replaces, due = excluded.due, data = excluded.data
WHERE t.version IN (excluded.replaces, excluded.version)
RETURNING name`

// written reads the names that upsert returns.
func written(swaps []cluster.Swap, result *sql.Rows) ([]bool, error) {
	defer result.Close()
	index, answers := make(map[string]int, len(swaps)), make([]bool, len(swaps))
	for i, s := range swaps {
		index[s.Name] = i
	}
	for result.Next() {
		var name string
		if err := result.Scan(&name); err != nil {
			return nil, err
		}
		answers[index[name]] = true
	}
	return answers, result.Err()
}
