//go:build !released

package main

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file has what the release cannot compile. In a released worker, released.go stands for it.

func newWorkloads() []workload { return []workload{instances{}} }

func openMySQL(ctx context.Context, db *sql.DB) (cluster.Store, error) {
	return sqlstore.MySQL(ctx, db)
}

// ask notes a request once the store has it.
func (r *recorder) ask(task string, request func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), lease)
	defer cancel()
	if request(ctx) == nil {
		r.note(entry{Kind: asked, Task: task})
	}
}

// addSplit adds the task in shards, and its follower. It also asks for a backfill in an hour that is this process's own.
func (b *batches) addSplit(r *registrar.ScheduledTaskRegistrar, task registrar.CronTask) error {
	go func() {
		self := b.recorder.self
		from := time.Date(2020, 1, 1, self.Start*workers+self.Worker, 0, 0, 0, time.UTC)
		for !started(r.Tasks()) {
			time.Sleep(pollInterval)
		}
		b.recorder.ask(backfillTask(from), func(ctx context.Context) error {
			return r.Backfill(ctx, refillTask, from, from.Add(backfillSize*batchPeriod))
		})
	}()
	task.Policy.Shards = shards
	after, err := trigger.AfterTask(task.Name)
	return errors.Join(err, r.Add(task, registrar.TriggerTask{Name: followerTask, Run: task.Run, Trigger: after}))
}

func logName(run scheduling.Run) string {
	switch {
	case run.Shards > 0:
		return shardTask(run.Shard)
	case run.Backfill:
		return backfillTask(run.Scheduled)
	}
	return run.Name
}
