package main

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/sqlstore"
)

func openStore(ctx context.Context, source string) (cluster.Store, error) {
	switch scheme, _, isURL := strings.Cut(strings.ToLower(source), "://"); {
	case !isURL:
		db, err := sql.Open("sqlite", source)
		if err != nil {
			return nil, err
		}
		return sqlstore.SQLite(ctx, db)
	case scheme == "postgres" || scheme == "postgresql":
		db, err := sql.Open("pgx", source)
		if err != nil {
			return nil, err
		}
		return sqlstore.Postgres(ctx, db)
	case scheme == "redis" || scheme == "rediss":
		options, err := redis.ParseURL(source)
		if err != nil {
			return nil, err
		}
		return redisstore.New(ctx, redis.NewClient(options))
	default:
		return nil, fmt.Errorf("no store is called %q; give a postgres:// or redis:// URL, or a file's path", scheme)
	}
}
