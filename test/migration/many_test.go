package migration_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/test/compat"
)

var instances = flag.Int("instances", 3000, "how many instances TestManyInstances migrates; with -v it tells the time and the memory")

// With these set, the test binary is a process that opens a store and ends.
const (
	engineVariable = "SPRINGTIME_MIGRATE_ENGINE"
	urlVariable    = "SPRINGTIME_MIGRATE_URL"
)

func migrateAndExit(engine compat.Engine, url string) {
	if _, err := open(context.Background(), compat.Connect(engine, url)); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

func (d database) startMigrator() (*exec.Cmd, *strings.Builder) {
	cmd, logged := exec.CommandContext(d.t.Context(), os.Args[0]), new(strings.Builder)
	cmd.Env, cmd.Stderr = append(os.Environ(), engineVariable+"="+string(d.Engine), urlVariable+"="+d.URL), logged
	require.NoError(d.t, cmd.Start())
	return cmd, logged
}

const manyMethod = "Many"

func keyOf(i int) string { return fmt.Sprintf("order-%09d", i) }

// putMany adds instances to the dump as the release's Put stored them. One in ten is recurring.
func (d database) putMany(n int) {
	const since, due = 1798580839520680, 5685656767891000
	for first := 0; first < n; first += 1000 {
		var values []string
		var fields []any
		for i := first; i < min(first+1000, n); i++ {
			schedule, data := fmt.Sprintf(`{"kind":"oneTime","at":%d000}`, due), fmt.Sprintf(`{"Note":"an order that is not paid yet","Cents":%d}`, i)
			if i%10 == 0 {
				schedule = `{"kind":"cron","expression":"0 30 2 * * *","zone":"Europe/Berlin","misfire":"skip"}`
			}
			values = append(values, fmt.Sprintf("(1, 1, %d, %d, 0, 'default', '%s', '%s', '%s', '%s', '')", since, due, manyMethod, keyOf(i), schedule, data))
			fields = append(fields, keyOf(i), fmt.Sprintf(
				`{"version":"1","generation":"1","since":"%d","due":"%d","phase":"0","schedule":%q,"data":%q,"state":""}`, since, due, schedule, data))
		}
		if d.Engine == compat.Redis {
			require.NoError(d.t, d.Redis.HSet(d.t.Context(), "{springtime:default}:instances:rows:"+manyMethod, fields...).Err())
		} else {
			d.exec("INSERT INTO springtime_instances (version, generation, since, due, phase, namespace, method, name, schedule, data, state) VALUES " +
				strings.Join(values, ", "))
		}
	}
}

func (d database) assertHasMany(n int) {
	assert.Zero(d.t, d.oldRows())
	s := d.open()
	for first := 0; first <= n; first += 1000 {
		rows := compat.Must(s.List(d.t.Context(), compat.Default, store.ListQuery{Name: manyMethod, From: keyOf(first), Limit: 1000}))
		require.Len(d.t, rows, min(n-first, 1000))
		for i, row := range rows {
			require.Equal(d.t, keyOf(first+i), row.Key)
			require.True(d.t, strings.HasSuffix(row.Data, fmt.Sprintf(":%d}", first+i)) && !row.Due.IsZero(), row)
		}
	}
}

func TestManyInstances(t *testing.T) {
	on(t, allServers, func(t *testing.T, s *server) {
		d := s.restored(t)
		d.putMany(*instances)
		began := time.Now()
		migrator, logged := d.startMigrator()
		require.NoError(t, migrator.Wait(), logged)
		usage := migrator.ProcessState.SysUsage().(*syscall.Rusage)
		t.Logf("%d instances took %v, with at most %d MiB resident\n%s", *instances, time.Since(began), usage.Maxrss>>10, logged)
		assert.Contains(t, logged.String(), "has migrated its store")
		d.assertHasMany(*instances)
	})
}

func TestRivalProcessesOfWhichOneIsKilled(t *testing.T) {
	on(t, allServers, func(t *testing.T, s *server) {
		const n = 5000
		d := s.restored(t)
		d.putMany(n)
		if d.Engine == compat.SQLite {
			d.exec("PRAGMA journal_mode = WAL") // Otherwise the migrators would lock the count out.
		}
		all := d.oldRows()
		victim, _ := d.startMigrator()
		require.Eventually(t, func() bool { return d.oldRows() < all-n/10 }, waitLimit, pollInterval)
		var rivals []*exec.Cmd
		var logs []*strings.Builder
		for range 2 {
			rival, logged := d.startMigrator()
			rivals, logs = append(rivals, rival), append(logs, logged)
		}
		_ = victim.Process.Kill() // A fast machine may have let it finish.
		_ = victim.Wait()
		for i, rival := range rivals {
			require.NoError(t, rival.Wait(), logs[i])
		}
		d.assertHasMany(n)
	})
}
