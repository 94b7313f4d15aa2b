package river_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/scheduling"
)

func TestConnectRefusals(t *testing.T) {
	f := newFleet(t)
	s := must(springriver.NewScheduler(river.NewWorkers()))
	unmigrated := must(river.NewClient(riverpgxv5.New(f.pool), &river.Config{Schema: "Elsewhere"}))
	assert.ErrorContains(t, s.Connect(t.Context(), unmigrated, f.pool), `no table "Elsewhere"."river_job"; run River's migrations`)
	assert.NoError(t, s.Connect(t.Context(), f.admin, f.pool))
	assert.ErrorContains(t, s.Connect(t.Context(), f.admin, f.pool), "twice")
	assert.NoError(t, s.Shutdown(t.Context()))
	assert.ErrorIs(t, s.Connect(t.Context(), f.admin, f.pool), scheduling.ErrShutdown)
}

func TestUnreadableRowIsRefused(t *testing.T) {
	f := newFleet(t)
	n := f.idleNode(&river.Config{})
	f.exec(`INSERT INTO %s.springtime_river_task (name, format, state) VALUES ('newer', 2, '[]'), ('damaged', 1, '[]')`, f.schema)
	for name, want := range map[string]string{"newer": "has format 2, and this version reads up to 1", "damaged": "delete the row"} {
		_, err := n.Schedule(scheduling.Task{Name: name, Run: succeed, Trigger: once()})
		assert.ErrorContains(t, err, fmt.Sprintf("task %q", name))
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, f.jobs())
}

func TestNewerJobIsLeftToOthers(t *testing.T) {
	f := newFleet(t)
	n := f.idleNode(&river.Config{})
	n.schedule(scheduling.Task{Trigger: once()})
	f.exec(`UPDATE %s.river_job SET args = args || '{"format": 2}'`, f.schema)
	n.start()
	f.await("a second fetch", func() bool { return len(f.jobs()[0].AttemptedBy) > 1 })
	assert.Empty(t, f.ran())
	assert.Empty(t, f.jobs()[0].Errors)
}

func TestDeletedRowStartsAfresh(t *testing.T) {
	f := newFleet(t)
	future := f.node().schedule(scheduling.Task{Trigger: every(time.Hour)})
	f.await("the first run", func() bool { return future.Status().Runs == 1 })
	f.exec(`DELETE FROM %s.springtime_river_task`, f.schema)
	runs := f.awaitRuns(2)
	assert.True(t, runs[1].Scheduled.After(runs[0].Scheduled))
	assert.ErrorContains(t, f.awaitEvent(scheduling.EventError).Err, "row was gone")
}
