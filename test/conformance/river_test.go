package conformance

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/springriver"
)

// spareSchemas are migrated and empty. Migrating takes longer than most cases do.
var spareSchemas = make(chan string, casesPerServer)

func openRiver(f *fleet) starter {
	url := postgres.get(f).URL + "&pool_max_conns=4"
	schema := borrowSchema(f, url)
	return func(r *replica) scheduler {
		config := must(pgxpool.ParseConfig(url))
		config.ConnConfig.DialFunc = r.Dial
		pool := must(pgxpool.NewWithConfig(context.Background(), config))
		r.onExit(pool.Close)

		riverWorkers := river.NewWorkers()
		s := must(springriver.NewScheduler(riverWorkers, springriver.WithLease(r.lease), springriver.WithGracePeriod(r.grace)))
		client := must(river.NewClient(riverpgxv5.New(pool), &river.Config{
			ID: r.Name, Schema: schema, Workers: riverWorkers, Logger: quiet, FetchCooldown: 20 * time.Millisecond,
			Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		}))
		require.NoError(f, s.Connect(f.Context(), client, pool))
		require.NoError(f, client.Start(context.Background()))
		r.onExit(func() { _ = client.Stop(context.Background()) })
		return s
	}
}

func borrowSchema(f *fleet, url string) (schema string) {
	pool := must(pgxpool.New(context.Background(), url))
	f.Cleanup(pool.Close)
	select {
	case schema = <-spareSchemas:
	default:
		schema = "river_" + strings.ToLower(rand.Text())
		must(pool.Exec(f.Context(), "CREATE SCHEMA "+schema))
		migrator := must(rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Schema: schema, Logger: quiet}))
		must(migrator.Migrate(f.Context(), rivermigrate.DirectionUp, nil))
	}
	f.Cleanup(func() {
		ctx := context.Background()
		rows := must(pool.Query(ctx, `SELECT tablename FROM pg_tables WHERE schemaname = $1 AND tablename <> 'river_migration'`, schema))
		for _, table := range must(pgx.CollectRows(rows, pgx.RowTo[string])) {
			must(pool.Exec(ctx, fmt.Sprintf("DELETE FROM %s.%s", schema, table)))
		}
		spareSchemas <- schema
	})
	return schema
}
