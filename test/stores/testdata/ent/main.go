// Shop puts instances with the handles of a generated ent client, and prints the error of each put.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"time"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"

	"shop/ent"
)

func main() {
	ctx := context.Background()
	db := must(sql.Open("pgx", os.Args[1]))
	client := ent.NewClient(ent.Driver(entsql.OpenDB(dialect.Postgres, db)))

	var expiry scheduling.Instances[int]
	tasks := registrar.New()
	check(tasks.SetScheduler(must(cluster.NewScheduler(must(sqlstore.Postgres(ctx, db))))))
	check(tasks.Add(registrar.InstancesTask[int]{Name: "expire", Instances: &expiry, Run: func(context.Context, int) error { return nil }}))
	check(tasks.StartStandby(ctx))
	put := func(key string, handle any) {
		fmt.Printf("%s: %v\n", key, expiry.Put(ctx, key, must(trigger.After(time.Hour)), 1, sqlstore.InTx(handle)))
	}

	tx := must(client.Tx(ctx))
	put("rolled back", tx)
	check(tx.Rollback())

	tx = must(client.Tx(ctx))
	put("committed", tx)
	check(tx.Commit())

	put("no transaction", client)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
