package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/test/servers"
)

// This test has real processes, and takes a lease of real time.
func TestAWorkerIsKilledDuringTheInvoices(t *testing.T) {
	const tenants = 1000
	program := filepath.Join(t.TempDir(), "subscriptions")
	built, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(t, err, "%s", built)
	t.Setenv("SCHEDULING_ENABLED", "false") // This process plays the web's part.
	// The schedule's own next run is half a day away.
	t.Setenv("INVOICES_CRON", fmt.Sprintf("0 0 %d * * *", (time.Now().UTC().Hour()+12)%24))

	for name, source := range map[string]func(*testing.T) string{
		"sqlite":   func(t *testing.T) string { return newWorld(t).file },
		"postgres": func(t *testing.T) string { return servers.For(t, servers.Postgres).URL },
	} {
		t.Run(name, func(t *testing.T) {
			w := &world{file: source(t)}
			web := w.build(t)
			require.NoError(t, web.pp.Start(t.Context()))
			defer func() { assert.NoError(t, web.pp.Destroy(t.Context())) }()
			addActiveTenants(t, web.db, tenants)
			invoices := func() int { return count(t, web.db, "invoices") }

			// The first worker has the run to itself until the second comes.
			doomed := startWorker(t, program, w.file)
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				ctx, pp, now := t.Context(), web.pp, time.Now()
				err := pp.Registrar().Backfill(ctx, "Invoices.Issue", now.Add(-24*time.Hour), now, registrar.OnlyMissing())
				assert.NoError(c, err)
			}, 20*time.Second, 100*time.Millisecond)
			require.Eventually(t, func() bool { return invoices() > 0 }, time.Minute, time.Millisecond)
			startWorker(t, program, w.file)
			require.NoError(t, doomed.Kill())
			require.Less(t, invoices(), tenants)

			require.Eventually(t, func() bool { return invoices() == tenants }, 2*time.Minute, 100*time.Millisecond)
			assert.Equal(t, tenants, count(t, web.db, "tenants WHERE owed = 100"))
		})
	}
}

func startWorker(t *testing.T, program, source string) *os.Process {
	cmd := exec.Command(program, "-db", source, "worker")
	cmd.Env = append(os.Environ(), "SCHEDULING_ENABLED=true")
	cmd.Stderr = t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // It says that the process was killed.
	})
	return cmd.Process
}
