// Command oldreplica is a replica for tests to build against the last release. It has one task
// on a SQLite file, prints a line of JSON as each run begins, and stops when its input ends.
//
//	oldreplica FILE TASK CRON
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"log"
	"os"
	"time"

	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: oldreplica FILE TASK CRON")
	}
	ctx, out := context.Background(), json.NewEncoder(os.Stdout)
	store := must(sqlstore.SQLite(ctx, must(sql.Open("sqlite", os.Args[1]))))
	s := must(cluster.NewScheduler(store, cluster.WithReplica("released")))
	future := must(s.Schedule(scheduling.Task{
		Name: os.Args[2], Trigger: must(trigger.Cron(os.Args[3], trigger.In(time.UTC), trigger.OnMisfire(trigger.MisfireAll))),
		Run: func(ctx context.Context) error {
			run, _ := scheduling.RunFrom(ctx)
			return out.Encode(map[string]any{"Scheduled": run.Scheduled, "Manual": run.Manual, "Began": time.Now()})
		},
	}))
	// Resume waits for the store, so the empty object tells that the task is declared.
	if err := future.(scheduling.Controller).Resume(ctx); err != nil {
		log.Fatal(err)
	}
	_ = out.Encode(struct{}{})
	_, _ = io.Copy(io.Discard, os.Stdin)
	if err := s.Shutdown(ctx); err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
