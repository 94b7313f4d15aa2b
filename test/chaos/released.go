//go:build released

package main

import (
	"context"
	"database/sql"
	"errors"

	"github.com/springtime/springtime/cluster"
)

func newWorkloads() []workload { return nil }

func openMySQL(context.Context, *sql.DB) (cluster.Store, error) {
	return nil, errors.New("the release has no store for MySQL")
}
