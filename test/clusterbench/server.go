package main

import (
	"context"
	"database/sql"
	"errors"

	_ "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/test/clusterbench/job"
	"github.com/springtime/springtime/test/servers"
)

func (b *bench) startServer(ctx context.Context) (stop func(), _ error) {
	start := map[job.Store]func() (*servers.Server, error){job.Postgres: servers.Postgres, job.MySQL: servers.MySQL, job.Redis: servers.Redis}[b.store]
	server, err := start()
	if err != nil {
		return nil, err
	}
	b.url = server.URL
	if b.store != job.Postgres {
		return server.Close, nil
	}
	err = b.exec(ctx, `ALTER SYSTEM SET max_connections = 200`)
	server.Stop()
	if err := errors.Join(err, server.Start()); err != nil {
		server.Close()
		return nil, err
	}
	return server.Close, nil
}

// exec is for PostgreSQL.
func (b *bench) exec(ctx context.Context, statements string) error {
	conn, err := pgx.Connect(ctx, b.url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	return err
}

// empty removes all that is stored, so that no measurement pays for the one before.
func (b *bench) empty(ctx context.Context) error {
	switch b.store {
	case job.Redis:
		options, err := redis.ParseURL(b.url)
		if err != nil {
			return err
		}
		client := redis.NewClient(options)
		defer client.Close()
		return client.FlushAll(ctx).Err()
	case job.MySQL:
		db, err := sql.Open("mysql", b.url+"?multiStatements=true")
		if err != nil {
			return err
		}
		defer db.Close()
		_, err = db.ExecContext(ctx, `DROP DATABASE springtime; CREATE DATABASE springtime`)
		return err
	}
	if err := b.exec(ctx, `DROP SCHEMA public CASCADE; CREATE SCHEMA public`); err != nil {
		return err
	}
	return b.exec(ctx, `CHECKPOINT`)
}
