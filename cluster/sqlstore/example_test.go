package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
)

func ExamplePostgres() {
	ctx := context.Background()
	db, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	store, err := sqlstore.Postgres(ctx, db)
	if err != nil {
		log.Fatal(err)
	}
	scheduler, err := cluster.NewScheduler(store, cluster.WithNamespace("billing"))
	if err != nil {
		log.Fatal(err)
	}
	log.Print(scheduler.Shutdown(ctx))
}

// A team that migrates by hand writes the whole text to a migration file.
func ExamplePostgresSchema() {
	for line := range strings.Lines(sqlstore.PostgresSchema()) {
		if strings.HasPrefix(line, "CREATE TABLE") {
			fmt.Println(strings.Fields(line)[5])
		}
	}
	// Output:
	// springtime_tasks
	// springtime_format
}
