package simulate_test

import (
	"flag"
	"fmt"
	"log/slog"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"

	"github.com/springtime/springtime/test/simulate"
	"github.com/springtime/springtime/test/simulate/check"
)

var (
	seeds = flag.Uint64("seeds", 100, "how many seeds to play")
	first = flag.Uint64("first", 1, "the first seed")
	trace = flag.Duration("trace", 20*time.Second, "how much of the history to print before a violation")
)

func TestSeeds(t *testing.T) {
	debug.SetGCPercent(400) // The histories leave much garbage, and little else.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	workloads := []check.Workload{
		check.Tasks, check.Batches, check.Tasks, check.Instances, check.Tasks,
		check.Chains, check.Instances, check.Renames, check.Instances, check.Orphans,
	}
	for seed := *first; seed < *first+*seeds; seed++ {
		play(t, workloads[seed%uint64(len(workloads))], seed)
		play(t, check.Limits, seed)
		if seed%2 == 0 {
			play(t, check.Resumes, seed)
		}
	}
}

func play(t *testing.T, workload check.Workload, seed uint64) {
	t.Run(fmt.Sprint(workload, "/", seed), func(t *testing.T) {
		t.Parallel()
		// Simulated time stands still while a goroutine spins or waits for a mutex.
		defer time.AfterFunc(5*time.Minute, func() { panic(fmt.Sprintf("seed %d hangs", seed)) }).Stop()
		var history *check.History
		synctest.Test(t, func(*testing.T) { history = simulate.Play(workload, seed) })
		if violations := history.Violations(); len(violations) > 0 {
			v := violations[0]
			t.Errorf("seed %d, the first of %d violations:\n%v\nRepeat it with: make simulate FIRST=%[1]d SEEDS=1 ARGS=-count=20\n%[4]s",
				seed, len(violations), v, history.Trace(v.Task, check.Span{From: v.At - *trace, To: v.At + *trace/2}))
		}
	})
}
