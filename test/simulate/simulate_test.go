package simulate_test

import (
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"runtime"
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
	only  = flag.String("workload", "", "the workload for every seed, in place of the one that its number gives")
	trace = flag.Duration("trace", 20*time.Second, "how much of the history to print before a violation")
)

func TestSeeds(t *testing.T) {
	debug.SetGCPercent(400) // The histories leave much garbage, and little else.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	workloads := []check.Workload{
		check.Tasks, check.Batches, check.Tasks, check.Instances, check.Tasks,
		check.Chains, check.Instances, check.Renames, check.Instances, check.Orphans,
		check.Tasks, check.Batches, check.Limits, check.Instances, check.Resumes,
		check.Chains, check.Limits, check.Renames, check.Resumes, check.Limits,
	}
	for seed := *first; seed < *first+*seeds; seed++ {
		play(t, cmp.Or(check.Workload(*only), workloads[seed%uint64(len(workloads))]), seed)
	}
}

// In about one play of five, this seed freezes a replica that has read a checkpoint, until its claim stands for the next occurrence.
func TestAClaimThatMovesToOtherWorkLeavesItsCheckpointBehind(t *testing.T) {
	procs := runtime.GOMAXPROCS(1) // On more, that order is rare.
	t.Cleanup(func() { runtime.GOMAXPROCS(procs) })
	for range 30 {
		play(t, check.Resumes, 7814)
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
			t.Errorf("seed %d, the first of %d violations:\n%v\nRepeat it with: make simulate FIRST=%[1]d SEEDS=1 ARGS='-count=20 -workload %[5]s'\n%[4]s",
				seed, len(violations), v, history.Trace(v.Task, check.Span{From: v.At - *trace, To: v.At + *trace/2}), workload)
		}
	})
}
