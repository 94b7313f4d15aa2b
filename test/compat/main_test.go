package compat

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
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
	// first marks the release 27d1dae, which had no [Details], and no controls or history on River.
	first bool
	dump  string
}

func readFixtures(t *testing.T, engine Engine) map[string]fixture {
	fixtures := map[string]fixture{}
	for _, dump := range Must(filepath.Glob(filepath.Join("testdata", "*", engine.DumpFile()))) {
		folder := filepath.Dir(dump)
		release := filepath.Base(folder)
		f := fixture{engine: engine, first: release == "27d1dae", dump: string(Must(os.ReadFile(dump)))}
		require.NoError(t, json.Unmarshal(Must(os.ReadFile(filepath.Join(folder, engine.ReportsFile()))), &f.Reports))
		require.True(t, time.Now().After(f.Dumped), "this machine's clock is earlier than the dump of %v", f.Dumped)
		fixtures[release] = f
	}
	require.NotEmpty(t, fixtures, engine)
	return fixtures
}

func TestStoredRows(t *testing.T) {
	t.Parallel()
	postgres := shared(t, servers.Postgres)
	for _, server := range []struct {
		name   string
		engine Engine
		place  func(*testing.T) string
	}{
		{"postgres", Postgres, postgres},
		{"mysql", MySQL, shared(t, servers.MySQL)},
		{"mariadb", MySQL, shared(t, servers.MariaDB)},
		{"sqlite", SQLite, (*testing.T).TempDir},
		{"redis", Redis, shared(t, servers.Redis)},
		{"river", River, postgres},
	} {
		fixtures := readFixtures(t, server.engine)
		for number, release := range slices.Sorted(maps.Keys(fixtures)) {
			t.Run(release+"/"+server.name, func(t *testing.T) {
				t.Parallel()
				d := NewDatabase(t.Context(), server.engine, server.place(t), number)
				t.Cleanup(d.Close)
				fixtures[release].opensAndCarriesOn(t, d)
			})
		}
	}
}

// The dumps are opened as they were written, with no time changed. What each task must
// do follows from whether its stored time has passed, so the test holds on any later day.
func (f fixture) opensAndCarriesOn(t *testing.T, d *Database) {
	d.Restore(t.Context(), f.dump)
	tasks := startService(t, d, Default, f.Tasks)
	services := []*service{tasks}
	if f.Billing != nil {
		services = append(services, startService(t, d, Billing, f.Billing))
	}
	for _, s := range services {
		f.reportsTheSame(t, s)
	}
	for _, s := range services {
		s.work()
	}
	f.checkTasks(t, tasks)
	if f.Billing != nil {
		checkBilling(t, services[1])
	}

	// What has been run must not be owed again when the store is next opened.
	for _, s := range services {
		s.restart(t, d)
	}
	tasks.awaitRuns(t, EverySecond, len(tasks.runsOf(EverySecond))+4)
	for _, s := range services {
		s.Stop()
		s.assertNoRepeats(t)
	}
	if f.Billing != nil {
		assertRanOnly(t, services[1], slices.Concat(owedAtOnce(f.Billing), owedOnResume()))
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
