package stores_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/scheduling"
)

func TestLeasesDoNotWaitBehindRunsForAConnection(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		const runs = 12
		db := d.connect(t)
		db.SetMaxOpenConns(4)
		f := newFleet(t, must(d.store(t.Context(), db)), 1, cluster.WithLease(briefLease), cluster.WithPoolSize(runs))
		held, release := f.hold()
		var tasks []scheduling.Controller
		for i := range runs {
			tasks = append(tasks, f.add(fmt.Sprint(i), atOnce(), scheduling.Policy{}, func(ctx context.Context) error {
				conn, err := db.Conn(ctx)
				if err != nil {
					return err
				}
				return errors.Join(held(ctx), conn.Close(), ctx.Err())
			}))
		}
		f.await("every run's start", func() bool { return f.started("") >= runs })
		time.Sleep(3 * briefLease)
		release()
		f.assertEachSucceededOnce(tasks)

		require.NoError(t, f.replicas[0].Shutdown(t.Context()))
		f.await("the store to give its connection back", func() bool { return db.Stats().InUse == 0 })
	}, "PostgreSQL", "MariaDB", "SQLite")
}

func TestAPoolOfOneConnectionIsShared(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		db := d.connect(t)
		db.SetMaxOpenConns(1)
		f := newFleet(t, must(d.store(t.Context(), db)), 1)
		f.add("ping", often(), scheduling.Policy{}, db.PingContext)
		f.awaitRuns("ping", 5)
	}, "PostgreSQL", "MariaDB", "SQLite")
}

func TestOpeningKeepsNoConnection(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		db := d.connect(t)
		db.SetMaxOpenConns(2)
		must(d.store(t.Context(), db))
		assert.Zero(t, db.Stats().InUse)
	}, "PostgreSQL", "MariaDB", "SQLite")
}

func TestAPutOutlivesItsIdleConnection(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		s := d.open(t)
		d.through("pgx").exec(t, `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
		written, err := s.Put(t.Context(), "default", nil, []store.Swap{dueInstance("a")})
		require.NoError(t, err)
		assert.Equal(t, []bool{true}, written)
	}, "pq")
}
