package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"

	_ "github.com/go-sql-driver/mysql"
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
	case scheme == "mysql" || scheme == "mariadb":
		dsn, err := mysqlDSN(source)
		if err != nil {
			return nil, err
		}
		db, err := sql.Open("mysql", dsn)
		if err != nil {
			return nil, err
		}
		return sqlstore.MySQL(ctx, db)
	case scheme == "redis" || scheme == "rediss":
		options, err := redis.ParseURL(source)
		if err != nil {
			return nil, err
		}
		return redisstore.New(ctx, redis.NewClient(options))
	default:
		return nil, fmt.Errorf("no store is called %q; give a postgres://, mysql:// or redis:// URL, or a file's path", scheme)
	}
}

// mysqlDSN turns mysql://user:password@host:3306/database into the form that the driver takes.
func mysqlDSN(source string) (string, error) {
	u, err := url.Parse(source)
	if err != nil {
		return "", errors.New("write a MySQL source as mysql://user:password@host:3306/database") // err would show the password.
	}
	password, _ := u.User.Password()
	return fmt.Sprintf("%s:%s@tcp(%s)/%s?%s", u.User.Username(), password, u.Host, strings.TrimPrefix(u.EscapedPath(), "/"), u.RawQuery), nil
}
