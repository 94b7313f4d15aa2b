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

func ExamplePostgresIn() {
	ctx := context.Background()
	var db *sql.DB // the application's

	store, err := sqlstore.PostgresIn(ctx, db, "billing")
	if err != nil {
		log.Fatal(err)
	}
	log.Print(cluster.NewScheduler(store))
}

// The program imports github.com/go-sql-driver/mysql.
func ExampleMySQL() {
	ctx := context.Background()
	db, err := sql.Open("mysql", "billing:secret@tcp(localhost:3306)/billing")
	if err != nil {
		log.Fatal(err)
	}
	store, err := sqlstore.MySQL(ctx, db)
	if err != nil {
		log.Fatal(err)
	}
	log.Print(cluster.NewScheduler(store))
}

// A team that migrates by hand writes the whole text to a migration file.
func ExamplePostgresSchema() {
	for line := range strings.Lines(sqlstore.PostgresSchema()) {
		if strings.HasPrefix(line, "CREATE TABLE") {
			fmt.Println(strings.Fields(line)[5])
		}
	}
	// Output:
	// springtime_schedules
	// springtime_long_history
	// springtime_format
}
