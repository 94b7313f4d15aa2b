//go:build !released

package main

import (
	"context"
	"database/sql"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
)

// This file has what the release cannot compile. In a released worker, released.go stands for it.

func newWorkloads() []workload { return nil }

func openMySQL(ctx context.Context, db *sql.DB) (cluster.Store, error) {
	return sqlstore.MySQL(ctx, db)
}
