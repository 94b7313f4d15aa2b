package conformance

import (
	"fmt"
	"strings"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

// patience is how long a case waits for what should happen.
const patience = time.Minute

// settle lets all that is due at this instant of virtual time happen.
func (f *fleet) settle() {
	if f.Virtual {
		synctest.Wait()
	}
}

func (f *fleet) sleep(d time.Duration) {
	time.Sleep(d)
	f.settle()
}

// until sleeps up to that long after the case began.
func (f *fleet) until(d time.Duration) { f.sleep(time.Until(f.at(d))) }

// linger leaves time for what should not happen: more than a poll of the store.
func (f *fleet) linger() { f.sleep(1300 * time.Millisecond) }

func (f *fleet) ok(err error) {
	f.Helper()
	require.NoError(f, err)
	f.settle()
}

type complaints struct{ strings.Builder }

func (c *complaints) Errorf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

// eventually repeats a check until it passes, and ends the case if it never does.
func (f *fleet) eventually(check func(*assert.Assertions)) {
	f.Helper()
	f.settle()
	for began := time.Now(); ; f.sleep(max(tick/5, time.Since(began)/20).Truncate(tick / 5)) {
		var failed complaints
		if check(assert.New(&failed)); failed.Len() == 0 {
			return
		}
		if time.Since(began) > patience {
			f.Fatalf("still, after %v:%s", patience, failed.String())
		}
	}
}

// awaitRuns waits until n attempts have begun, and gives those.
func (f *fleet) awaitRuns(n int) []run {
	f.Helper()
	return f.awaitRunsWhere(n, func(run) bool { return true })
}

func (f *fleet) awaitRunsWhere(n int, keep func(run) bool) []run {
	f.Helper()
	f.eventually(func(a *assert.Assertions) { a.GreaterOrEqual(len(f.runsWhere(keep)), n, "runs") })
	return f.runsWhere(keep)[:n]
}

func scheduledAfter(t time.Time) func(run) bool {
	return func(r run) bool { return r.Scheduled.After(t) }
}

func on(replica *replica) func(run) bool { return func(r run) bool { return r.On == replica.Replica } }

func named(name string) func(run) bool { return func(r run) bool { return r.Name == name } }

// awaitEvents waits for n events of a kind, and gives all that there are.
func (f *fleet) awaitEvents(n int, kind scheduling.EventKind) []scheduling.Event {
	f.Helper()
	f.eventually(func(a *assert.Assertions) { a.GreaterOrEqual(len(f.events(kind)), n, "%s events", kind) })
	return f.events(kind)
}

// awaitAccounted waits until each occurrence of a grid, from the first run up to now,
// has either run or been reported as dropped, and not both, and not twice.
func (f *fleet) awaitAccounted(period time.Duration) {
	f.Helper()
	first, last := f.awaitRuns(1)[0].Scheduled, time.Now()
	f.eventually(func(a *assert.Assertions) {
		fates := map[time.Duration]int{}
		for _, r := range f.runsWhere(func(r run) bool { return r.Attempt == 1 && !r.Manual }) {
			fates[r.Scheduled.Sub(first)]++
		}
		for _, e := range f.events(scheduling.EventDropped) {
			for i := range e.Count {
				fates[e.Scheduled.Sub(first)+time.Duration(i)*period]++
			}
		}
		for d := time.Duration(0); d <= last.Sub(first); d += period {
			if !a.Equal(1, fates[d], "runs and drops of the occurrence at %v", first.Add(d).Sub(f.began)) {
				return
			}
		}
	})
}

// assertAt checks an instant: exactly in virtual time, and else that it is not early.
// So want should be counted from a logical time, which no load can move.
func (f *fleet) assertAt(want, got time.Time, what string) {
	f.Helper()
	if f.Virtual {
		assert.WithinDuration(f, want, got, 0, what)
	} else {
		assert.GreaterOrEqual(f, got.Sub(want), -time.Millisecond, "%s is early", what)
	}
}

// assertGrid checks that runs follow each other by a period, with none lost, repeated or early.
func (f *fleet) assertGrid(runs []run, period time.Duration) {
	f.Helper()
	for i, r := range runs {
		require.Equal(f, time.Duration(i)*period, r.Scheduled.Sub(runs[0].Scheduled), "the logical time of run %d", i)
		require.False(f, r.Start.Before(r.Scheduled), "run %d began early", i)
	}
}

// assertNoneScheduledIn checks that no run is for an instant between from and to. In
// real time it leaves a margin, since a replica only estimates its store's clock.
func (f *fleet) assertNoneScheduledIn(from, to time.Time) {
	f.Helper()
	if !f.Virtual {
		from, to = from.Add(tick), to.Add(-tick)
	}
	for _, r := range f.runs() {
		require.False(f, r.Scheduled.After(from) && r.Scheduled.Before(to),
			"the occurrence at %v ran, and none from %v to %v should", r.Scheduled.Sub(f.began), from.Sub(f.began), to.Sub(f.began))
	}
}
