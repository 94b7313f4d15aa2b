package compat

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite" // the driver "sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/test/servers"
)

// An Engine is a shared scheduler on one kind of database.
type Engine string

// The engines that have been released.
const (
	Postgres Engine = "postgres"
	SQLite   Engine = "sqlite"
	Redis    Engine = "redis"
	River    Engine = "river"
)

// Engines lists them.
func Engines() []Engine { return []Engine{Postgres, SQLite, Redis, River} }

// DumpFile names the file with all that a database held.
func (e Engine) DumpFile() string {
	if e == Redis {
		return "redis.jsonl"
	}
	return string(e) + ".sql"
}

// ReportsFile names the file with the [Reports] that go with the dump.
func (e Engine) ReportsFile() string { return string(e) + ".reports.json" }

// A Database is an engine's data. It has either SQL or Redis.
type Database struct {
	Engine Engine
	URL    string
	SQL    *sql.DB
	Redis  *redis.Client
}

// NewDatabase makes an empty one in a place: a folder for SQLite, and otherwise the URL
// of a server. The number, from 0 to 15, tells it from the engine's others there.
func NewDatabase(ctx context.Context, e Engine, place string, number int) *Database {
	d, name := &Database{Engine: e}, fmt.Sprintf("%s%d", e, number)
	switch e {
	case SQLite:
		d.SQL = Must(sql.Open("sqlite", filepath.Join(place, name)))
	case Redis:
		d.Redis = redis.NewClient(Must(redis.ParseURL(fmt.Sprintf("%s/%d", place, number))))
	default:
		execute(ctx, place, "CREATE DATABASE "+name)
		d.URL = strings.Replace(place, "/postgres?", "/"+name+"?", 1)
		d.SQL = Must(sql.Open("pgx", d.URL))
		d.SQL.SetMaxOpenConns(8)
	}
	return d
}

// execute uses a connection of its own, since a dump changes the session's settings.
func execute(ctx context.Context, url, statements string) {
	conn := Must(pgx.Connect(ctx, url))
	defer conn.Close(ctx)
	Must(conn.Exec(ctx, statements))
}

// Close ends the connections.
func (d *Database) Close() {
	if d.Engine == Redis {
		d.Redis.Close()
	} else {
		d.SQL.Close()
	}
}

// Store opens the database for a cluster.
func (d *Database) Store(ctx context.Context) cluster.Store {
	switch d.Engine {
	case SQLite:
		return Must(sqlstore.SQLite(ctx, d.SQL))
	case Redis:
		return Must(redisstore.New(ctx, d.Redis))
	}
	return Must(sqlstore.Postgres(ctx, d.SQL))
}

// Dump gives the whole database, schema included, as the commands that make it.
func (d *Database) Dump(ctx context.Context) string {
	switch d.Engine {
	case SQLite:
		return d.dumpSQLite(ctx)
	case Redis:
		return d.dumpRedis(ctx)
	}
	dump := Must(exec.CommandContext(ctx, Must(servers.Find("pg_dump", "postgresql")), "--column-inserts", "--no-owner", d.URL).Output())
	// Comments, blank lines and the commands that only psql knows are left out.
	return regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`).ReplaceAllString(string(dump), "")
}

// Restore runs the commands of a dump.
func (d *Database) Restore(ctx context.Context, dump string) {
	switch d.Engine {
	case SQLite:
		Must(d.SQL.ExecContext(ctx, dump))
	case Redis:
		for line := range strings.Lines(dump) {
			var command []any
			Check(json.Unmarshal([]byte(line), &command))
			Check(d.Redis.Do(ctx, command...).Err())
		}
	default:
		execute(ctx, d.URL, dump)
	}
}

// Column gives the answer to a query for one column of text.
func (d *Database) Column(ctx context.Context, query string) (texts []string) {
	rows := Must(d.SQL.QueryContext(ctx, query))
	defer rows.Close()
	for rows.Next() {
		var text string
		Check(rows.Scan(&text))
		texts = append(texts, text)
	}
	Check(rows.Err())
	return texts
}

func (d *Database) dumpSQLite(ctx context.Context) string {
	statements := d.Column(ctx, `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL`)
	for _, table := range d.Column(ctx, `SELECT name FROM sqlite_schema WHERE type = 'table'`) {
		values := d.Column(ctx, `SELECT 'quote(' || name || ')' FROM pragma_table_info('`+table+`')`)
		statements = append(statements, d.Column(ctx,
			fmt.Sprintf(`SELECT 'INSERT INTO %[1]s VALUES (' || %[2]s || ')' FROM %[1]s`, table, strings.Join(values, ` || ', ' || `)))...)
	}
	return strings.Join(statements, ";\n") + ";\n"
}

func (d *Database) dumpRedis(ctx context.Context) string {
	var dump strings.Builder
	add := func(command ...string) { Check(json.NewEncoder(&dump).Encode(command)) }
	for _, key := range slices.Sorted(slices.Values(Must(d.Redis.Keys(ctx, "*").Result()))) {
		switch Must(d.Redis.Type(ctx, key).Result()) {
		case "hash":
			fields := Must(d.Redis.HGetAll(ctx, key).Result())
			for _, field := range slices.Sorted(maps.Keys(fields)) {
				add("HSET", key, field, fields[field])
			}
		case "zset":
			for _, z := range Must(d.Redis.ZRangeWithScores(ctx, key, 0, -1).Result()) {
				add("ZADD", key, fmt.Sprintf("%.0f", z.Score), fmt.Sprint(z.Member))
			}
		default:
			add("SET", key, Must(d.Redis.Get(ctx, key).Result()))
		}
	}
	return dump.String()
}
