package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/springtime/springtime/test/compat"
	"github.com/springtime/springtime/test/servers"
)

// dump gives the whole database, schema included, as the commands that make it.
func dump(ctx context.Context, d *compat.Database) string {
	switch d.Engine {
	case compat.SQLite:
		return untilSteady(func() string { return dumpSQLite(ctx, d) })
	case compat.MySQL:
		return untilSteady(func() string { return dumpMySQL(ctx, d) })
	case compat.Redis:
		return untilSteady(func() string { return dumpRedis(ctx, d) })
	}
	program := compat.Must(servers.Find("pg_dump", "postgresql"))
	text := compat.Must(exec.CommandContext(ctx, program, "--column-inserts", "--no-owner", d.URL).Output())
	// Comments, blank lines and the commands that only psql knows are left out.
	return regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`).ReplaceAllString(string(text), "")
}

// untilSteady gives a dump of one instant, although the replicas go on renewing their leases.
func untilSteady(read func() string) string {
	for range 100 {
		if text := read(); text == read() {
			return text
		}
	}
	panic("the database keeps changing")
}

func dumpMySQL(ctx context.Context, d *compat.Database) string {
	var statements []string
	for _, table := range column(ctx, d, `SHOW TABLES`) {
		var create string
		compat.Check(d.SQL.QueryRowContext(ctx, `SHOW CREATE TABLE `+table).Scan(&table, &create))
		statements = append(statements, create)
		values := column(ctx, d, "SELECT CONCAT('QUOTE(`', column_name, '`)') FROM information_schema.columns "+
			"WHERE table_schema = DATABASE() AND table_name = '"+table+"' ORDER BY ordinal_position")
		statements = append(statements, column(ctx, d,
			fmt.Sprintf(`SELECT CONCAT('INSERT INTO %[1]s VALUES (', CONCAT_WS(', ', %[2]s), ')') FROM %[1]s`, table, strings.Join(values, ", ")))...)
	}
	return strings.Join(statements, ";\n") + ";\n"
}

// column gives the answer to a query for one column of text.
func column(ctx context.Context, d *compat.Database, query string) (texts []string) {
	rows := compat.Must(d.SQL.QueryContext(ctx, query))
	defer rows.Close()
	for rows.Next() {
		var text string
		compat.Check(rows.Scan(&text))
		texts = append(texts, text)
	}
	compat.Check(rows.Err())
	return texts
}

func dumpSQLite(ctx context.Context, d *compat.Database) string {
	statements := column(ctx, d, `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL`)
	for _, table := range column(ctx, d, `SELECT name FROM sqlite_schema WHERE type = 'table'`) {
		values := column(ctx, d, `SELECT 'quote(' || name || ')' FROM pragma_table_info('`+table+`')`)
		statements = append(statements, column(ctx, d,
			fmt.Sprintf(`SELECT 'INSERT INTO %[1]s VALUES (' || %[2]s || ')' FROM %[1]s`, table, strings.Join(values, ` || ', ' || `)))...)
	}
	return strings.Join(statements, ";\n") + ";\n"
}

func dumpRedis(ctx context.Context, d *compat.Database) string {
	var dump strings.Builder
	add := func(command ...string) { compat.Check(json.NewEncoder(&dump).Encode(command)) }
	for _, key := range slices.Sorted(slices.Values(compat.Must(d.Redis.Keys(ctx, "*").Result()))) {
		switch compat.Must(d.Redis.Type(ctx, key).Result()) {
		case "hash":
			fields := compat.Must(d.Redis.HGetAll(ctx, key).Result())
			for _, field := range slices.Sorted(maps.Keys(fields)) {
				add("HSET", key, field, fields[field])
			}
		case "zset":
			for _, z := range compat.Must(d.Redis.ZRangeWithScores(ctx, key, 0, -1).Result()) {
				add("ZADD", key, fmt.Sprintf("%.0f", z.Score), fmt.Sprint(z.Member))
			}
		default:
			add("SET", key, compat.Must(d.Redis.Get(ctx, key).Result()))
		}
		if compat.Must(d.Redis.TTL(ctx, key).Result()) > 0 {
			add("EXPIRE", key, "600")
		}
	}
	return dump.String()
}
