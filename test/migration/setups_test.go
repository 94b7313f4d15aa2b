package migration_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/test/compat"
	"github.com/springtime/springtime/test/servers"
)

func TestARoleThatMayNotChangeTables(t *testing.T) {
	on(t, []*server{postgres, mysql, mariadb}, func(t *testing.T, s *server) {
		want, d := s.migrated(t), s.restored(t)
		const rights = "SELECT, INSERT, UPDATE, DELETE"
		var url string
		if s == postgres {
			d.exec("CREATE ROLE app LOGIN; GRANT " + rights + " ON ALL TABLES IN SCHEMA public TO app; REVOKE CREATE ON SCHEMA public FROM PUBLIC;" +
				"ALTER DEFAULT PRIVILEGES GRANT " + rights + " ON TABLES TO app")
			url = strings.Replace(d.URL, "postgres@", "app@", 1)
		} else {
			d.exec("CREATE USER app")
			d.exec("GRANT " + rights + " ON * TO app")
			_, rest, _ := strings.Cut(d.URL, "@")
			url = "app@" + rest
		}
		app := database{&compat.Database{Engine: d.Engine, URL: url}, t}
		before := d.oldRows()

		err := app.openApart(t.Context())
		command := fmt.Sprintf("schema --upgrade %s", d.Engine)
		require.ErrorContains(t, err, "`springtime "+command+"`")
		steps := printedSteps(t, command)
		require.Len(t, steps, 2)
		d.Restore(t.Context(), steps[0])
		require.ErrorContains(t, app.openApart(t.Context()), command, "the tables alone are not enough")
		d.Restore(t.Context(), steps[1])
		assert.Equal(t, before, d.oldRows())

		require.NoError(t, app.openApart(t.Context()))
		d.assertMigrated(want)
	})
}

// printedSteps runs the command springtime.
func printedSteps(t *testing.T, arguments string) []string {
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"run", "./cmd/springtime"}, strings.Fields(arguments)...)...)
	cmd.Dir, cmd.Stderr = "../..", t.Output()
	printed, err := cmd.Output()
	require.NoError(t, err)
	steps := strings.Split(string(printed), "-- Step")[1:]
	for i := range steps {
		steps[i] = "--" + steps[i]
	}
	return steps
}

func TestTablesThatTheReleaseHadNotMadeYet(t *testing.T) {
	on(t, []*server{postgres, mysql, mariadb, sqlite}, func(t *testing.T, s *server) {
		d := s.restored(t)
		for _, table := range []string{"instances", "annexes", "history"} {
			d.exec("DROP TABLE springtime_" + table)
		}
		d.exec("DELETE FROM springtime_format")
		assert.NotEmpty(t, d.contents(d.open()).rows[compat.Default+", "+compat.EverySecond])

		// A process of the release would make the table if it were missing, and put into it.
		d.exec("CREATE TABLE IF NOT EXISTS springtime_instances (version bigint)")
		_, err := d.SQL.ExecContext(t.Context(), "INSERT INTO springtime_instances (version) VALUES (1)")
		assert.ErrorContains(t, err, "version")

		want := d.contents(d.open())
		d.exec("DROP TABLE springtime_tasks")
		d.exec("DROP TABLE springtime_instances")
		assert.Equal(t, want, d.contents(d.open()), "after the old tables are dropped")
	})
}

func TestADatabaseThatLacksMostCharacters(t *testing.T) {
	t.Parallel()
	postgres.empty(t).exec("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
	d := database{compat.Connect(compat.Postgres, strings.Replace(postgres.running.URL, "/postgres?", "/latin?client_encoding=UTF8&", 1)), t}
	defer d.Close()
	// The release kept names as they were, and escaped the rest as JSON does.
	d.exec(`CREATE TABLE springtime_tasks (namespace text, name text, version bigint, data text);
		INSERT INTO springtime_tasks VALUES ('Büro', 'größe', 1, '{"variants":[{"schedule":{"kind":"oneTime"}}],"paused":true,"notes":{"pauseReason":"\u6CE8"}}')`)
	rows := compat.Must(d.open().List(t.Context(), "Büro", store.ListQuery{Name: "größe", Limit: 2}))
	require.Len(t, rows, 1)
	assert.Contains(t, rows[0].State, `"pauseReason":"注"`)
}

func TestARedisUserIsToldWhatTheMigrationNeeds(t *testing.T) {
	t.Parallel()
	want, d := redisStore.migrated(t), redisStore.restored(t)
	allow := func(rules string) {
		command := []any{"ACL", "SETUSER", "app"}
		for _, rule := range strings.Fields(rules) {
			command = append(command, rule)
		}
		require.NoError(t, d.Redis.Do(t.Context(), command...).Err())
	}
	allow("on >secret +select ~springtime:format ~{springtime:* +eval +evalsha +time +setnx +get +expire +hget +hset +hdel +zadd +zrem +zrangebylex +zrevrangebylex")
	app := database{&compat.Database{Engine: compat.Redis, URL: strings.Replace(d.URL, "//", "//app:secret@", 1)}, t}
	before := d.oldRows()

	const more = "+scan +hscan +type +rename +set +unlink"
	require.ErrorContains(t, app.openApart(t.Context()), "add "+more+" to its ACL")
	assert.Equal(t, before, d.oldRows())
	allow(more)
	require.NoError(t, app.openApart(t.Context()))
	d.assertMigrated(want)
	allow(strings.ReplaceAll(more, "+", "-"))
	assert.NoError(t, app.openApart(t.Context()))
}

func TestEveryPrimaryOfARedisClusterIsMigrated(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	var nodes [2]*redis.Client
	var meet []any
	for i := range nodes {
		bus, release, err := servers.ReservePort()
		require.NoError(t, err)
		t.Cleanup(release)
		s := servers.For(t, func() (*servers.Server, error) {
			return servers.RedisWith("--cluster-enabled", "yes", "--cluster-port", bus)
		})
		nodes[i] = redis.NewClient(&redis.Options{Addr: s.Addr})
		defer nodes[i].Close()
		host, port, _ := strings.Cut(s.Addr, ":")
		meet = []any{"CLUSTER", "MEET", host, port, bus}
	}
	// Each primary gets one of the namespaces.
	slotOf := func(namespace string) int { return int(nodes[0].ClusterKeySlot(ctx, "springtime:"+namespace).Val()) }
	border := min(slotOf(compat.Default), slotOf(compat.Billing))
	require.NoError(t, nodes[0].ClusterAddSlotsRange(ctx, 0, border).Err())
	require.NoError(t, nodes[1].ClusterAddSlotsRange(ctx, border+1, 16383).Err())
	require.NoError(t, nodes[0].Do(ctx, meet...).Err())
	for _, node := range nodes {
		require.Eventually(t, func() bool { return strings.Contains(node.ClusterInfo(ctx).Val(), "cluster_state:ok") }, waitLimit, 100*time.Millisecond)
	}
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Options().Addr}})
	defer client.Close()
	for line := range strings.Lines(string(compat.Must(os.ReadFile(filepath.Join(dumps, compat.Redis.DumpFile()))))) {
		var command []any
		require.NoError(t, json.Unmarshal([]byte(line), &command))
		require.NoError(t, client.Do(ctx, command...).Err())
	}

	s, err := redisstore.New(ctx, client, redisstore.AcceptLoss())
	require.NoError(t, err)
	assert.Equal(t, redisStore.migrated(t), redisStore.empty(t).contents(s))
}
