package compat

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	_ "github.com/go-sql-driver/mysql" // the driver "mysql"
	"github.com/jackc/pgx/v5"
	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite" // the driver "sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/sqlstore"
)

// An Engine is a shared scheduler on one kind of database.
type Engine string

// The engines that have been released.
const (
	Postgres Engine = "postgres"
	MySQL    Engine = "mysql" // Its dumps also load on MariaDB.
	SQLite   Engine = "sqlite"
	Redis    Engine = "redis"
	River    Engine = "river"
)

// Engines lists them.
func Engines() []Engine { return []Engine{Postgres, MySQL, SQLite, Redis, River} }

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
	// URL is what the driver takes. For SQLite it is the file's path.
	URL   string
	SQL   *sql.DB
	Redis *redis.Client
}

// NewDatabase makes an empty one in a place: a folder for SQLite, and otherwise the URL
// of a server. The number, from 0 to 15, tells it from the engine's others there.
func NewDatabase(ctx context.Context, e Engine, place string, number int) *Database {
	name := fmt.Sprintf("%s%d", e, number)
	switch e {
	case SQLite:
		return Connect(e, filepath.Join(place, name))
	case Redis:
		return Connect(e, fmt.Sprintf("%s/%d", place, number))
	case MySQL:
		executeMySQL(ctx, place, "CREATE DATABASE "+name)
		return Connect(e, strings.TrimSuffix(place, "springtime")+name)
	}
	executePostgres(ctx, place, "CREATE DATABASE "+name)
	return Connect(e, strings.Replace(place, "/postgres?", "/"+name+"?", 1))
}

// Connect gives the database that has that URL.
func Connect(e Engine, url string) *Database {
	d := &Database{Engine: e, URL: url}
	switch e {
	case SQLite:
		d.SQL = Must(sql.Open("sqlite", url))
	case Redis:
		d.Redis = redis.NewClient(Must(redis.ParseURL(url)))
	case MySQL:
		d.SQL = Must(sql.Open("mysql", url))
	default:
		d.SQL = Must(sql.Open("pgx", url))
		d.SQL.SetMaxOpenConns(8)
	}
	return d
}

// executePostgres uses a connection of its own, since a dump changes the session's settings.
func executePostgres(ctx context.Context, url, statements string) {
	conn := Must(pgx.Connect(ctx, url))
	defer conn.Close(ctx)
	Must(conn.Exec(ctx, statements))
}

func executeMySQL(ctx context.Context, source, statements string) {
	db := Must(sql.Open("mysql", source+"?multiStatements=true"))
	defer db.Close()
	Must(db.ExecContext(ctx, statements))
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
	case MySQL:
		return Must(sqlstore.MySQL(ctx, d.SQL))
	case Redis:
		return Must(redisstore.New(ctx, d.Redis))
	}
	return Must(sqlstore.Postgres(ctx, d.SQL))
}

// Restore runs the commands of a dump.
func (d *Database) Restore(ctx context.Context, dump string) {
	switch d.Engine {
	case SQLite:
		Must(d.SQL.ExecContext(ctx, dump))
	case MySQL:
		executeMySQL(ctx, d.URL, dump)
	case Redis:
		for line := range strings.Lines(dump) {
			var command []any
			Check(json.Unmarshal([]byte(line), &command))
			Check(d.Redis.Do(ctx, command...).Err())
		}
	default:
		executePostgres(ctx, d.URL, dump)
	}
}
