//go:build released

package main

import (
	"context"
	"database/sql"
	"errors"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func newWorkloads() []workload { return nil }

func openMySQL(context.Context, *sql.DB) (cluster.Store, error) {
	return nil, errors.New("the release has no store for MySQL")
}

func (*batches) addSplit(r *registrar.ScheduledTaskRegistrar, task registrar.CronTask) error {
	return r.Add(task)
}

func logName(run scheduling.Run) string { return run.Name }
