package river_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestASlowClaimDoesNotShortenADelay(t *testing.T) {
	const delay = 500 * time.Millisecond
	f := newFleet(t)
	n := f.node()
	f.exec(`CREATE FUNCTION %[1]s.dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.3); RETURN NEW; END';
		CREATE TRIGGER dawdle BEFORE UPDATE ON %[1]s.springtime_river_task
		FOR EACH ROW WHEN (OLD.claim = '' AND NEW.claim <> '') EXECUTE FUNCTION %[1]s.dawdle()`, f.schema)
	n.schedule(scheduling.Task{Trigger: must(trigger.FixedDelay(delay)), Run: func(context.Context) error {
		time.Sleep(10 * time.Millisecond)
		return nil
	}})
	f.await("a run of the second occurrence", func() bool {
		runs := f.ran()
		return len(runs) > 1 && runs[len(runs)-1].Scheduled.After(runs[0].Scheduled)
	})
	runs := f.ran()
	assert.GreaterOrEqual(t, runs[len(runs)-1].Scheduled.Sub(runs[0].start), delay)
}
