package main

import (
	"database/sql"

	_ "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/test/clusterbench/job"
)

// A connection is one process's pool. One of its fields is set.
type connection struct {
	sql   *sql.DB
	redis *redis.Client
}

func (c connection) Close() error {
	if c.redis != nil {
		return c.redis.Close()
	}
	return c.sql.Close()
}

// connect takes parameters for PostgreSQL.
func (m *measurement) connect(connections int, parameters string) connection {
	var db *sql.DB
	switch m.Store {
	case job.Redis:
		options := must(redis.ParseURL(m.URL))
		options.PoolSize = connections
		return connection{redis: redis.NewClient(options)}
	case job.MySQL:
		db = must(sql.Open("mysql", m.URL+"?interpolateParams=true"))
	default:
		config := must(pgx.ParseConfig(m.URL + parameters))
		config.Tracer = &m.meter
		db = stdlib.OpenDB(*config)
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return connection{sql: db}
}

// connectToFill is for preparing a database, and on PostgreSQL does not wait for the disk.
func (m *measurement) connectToFill() connection {
	return m.connect(manyConnections, "&synchronous_commit=off")
}

func (m *measurement) storeOn(c connection) (store cluster.Store) {
	switch m.Store {
	case job.Redis:
		store = must(redisstore.New(m.ctx, c.redis))
	case job.MySQL:
		store = must(sqlstore.MySQL(m.ctx, c.sql))
	default:
		store = must(sqlstore.Postgres(m.ctx, c.sql))
	}
	if m.NoWaking {
		return struct{ cluster.Store }{store}
	}
	return store
}
