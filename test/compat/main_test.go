package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/servers"
)

// Waits are for conditions, so their limit only has to outlast a busy machine.
const (
	waitLimit    = 2 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// A fixture is what one release stored on one engine.
type fixture struct {
	Reports
	engine Engine
	dump   string
	// empty makes a new database of the engine.
	empty func(*testing.T) *Database
}

func (f fixture) restored(t *testing.T) *Database {
	d := f.empty(t)
	d.Restore(t.Context(), f.dump)
	return d
}

func TestStoredRows(t *testing.T) {
	t.Parallel()
	postgres, redis := shared(t, servers.Postgres), shared(t, servers.Redis)
	places := map[Engine]func(*testing.T) string{Postgres: postgres, River: postgres, Redis: redis, SQLite: (*testing.T).TempDir}
	for _, engine := range Engines() {
		numbers := make(chan int, 16)
		for i := range cap(numbers) {
			numbers <- i
		}
		empty := func(t *testing.T) *Database {
			d := NewDatabase(t.Context(), engine, places[engine](t), <-numbers)
			t.Cleanup(d.Close)
			return d
		}
		dumps := Must(filepath.Glob(filepath.Join("testdata", "*", engine.DumpFile())))
		require.NotEmpty(t, dumps, engine)
		for _, dump := range dumps {
			release := filepath.Dir(dump)
			f := fixture{engine: engine, dump: string(Must(os.ReadFile(dump))), empty: empty}
			require.NoError(t, json.Unmarshal(Must(os.ReadFile(filepath.Join(release, engine.ReportsFile()))), &f.Reports))
			require.True(t, time.Now().After(f.Dumped), "this machine's clock is earlier than the dump of %v", f.Dumped)
			t.Run(filepath.Base(release)+"/"+string(engine), func(t *testing.T) {
				t.Parallel()
				t.Run("opens and carries on", f.opensAndCarriesOn)
				t.Run("keeps the text of schedules", f.keepsTheTextOfSchedules)
			})
		}
	}
}

// shared starts a server for the first subtest that asks for its URL.
func shared(owner *testing.T, start func() (*servers.Server, error)) func(*testing.T) string {
	once := sync.OnceValues(func() (*servers.Server, error) {
		s, err := start()
		if err == nil {
			owner.Cleanup(s.Close)
		}
		return s, err
	})
	return func(t *testing.T) string {
		s, err := once()
		servers.Need(t, err)
		return s.URL
	}
}
