package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// at gives the instant some seconds into a made-up trial.
func at(seconds float64) time.Time {
	return time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(seconds * float64(time.Second)))
}

// A script writes the log of one task. Its times are seconds.
type script struct {
	entries []entry
	runs    int64
}

// begin notes a run that never ends, unless the entry that it gives is used to end it.
func (s *script) begin(worker int, scheduled, from float64) entry {
	s.runs++
	e := entry{At: at(from), Kind: began, Process: process{Worker: worker, Start: 1}, Run: s.runs, Task: "task", Scheduled: at(scheduled), Token: s.runs}
	s.entries = append(s.entries, e)
	return e
}

func (s *script) complete(worker int, scheduled, from, to float64) {
	e := s.begin(worker, scheduled, from)
	s.entries = append(s.entries, entry{At: at(to), Kind: ended, Process: e.Process, Run: e.Run, Completed: true})
}

func (s *script) cancel(worker int, scheduled, from, to float64) {
	e := s.begin(worker, scheduled, from)
	for _, k := range []kind{cancelled, ended} {
		s.entries = append(s.entries, entry{At: at(to), Kind: k, Process: e.Process, Run: e.Run})
	}
}

func (s *script) fault(k kind, worker int, from, to float64) {
	s.entries = append(s.entries, entry{At: at(from), Until: at(to), Kind: k, Process: process{Worker: worker, Start: 1}})
}

func (s *script) hiccup(from, to float64) {
	s.entries = append(s.entries, entry{At: at(from), Until: at(to), Kind: hiccup})
}

// outage notes a fault of the whole store, which a process reports.
func (s *script) outage(k kind, from, to float64) *entry {
	s.entries = append(s.entries, entry{At: at(from + 0.1), Kind: reported, Error: rowGone}, entry{At: at(from), Until: at(to), Kind: k})
	return &s.entries[len(s.entries)-1]
}

func (s *script) checker(task spec, wanted ...kind) *checker {
	// One entry at a time is the hardest way for a history to be built.
	h := newHistory()
	for part := range slices.Chunk(s.entries, 1) {
		h.add(part)
	}
	return &checker{history: h, workloads: []workload{specs{"task": task}}, fenced: true, wanted: wanted}
}

func rulesOf(found []violation) (broken []rule) {
	for _, v := range found {
		broken = append(broken, v.rule)
	}
	return broken
}

func TestRules(t *testing.T) {
	rate := spec{next: every(10 * time.Second)}
	skip := spec{next: rate.next, skip: true}
	// Each case tells what became of the occurrence at 10, between sound ones.
	for _, c := range []struct {
		name   string
		spec   spec
		middle func(*script)
		want   []rule
	}{
		{"clean", rate, func(s *script) { s.complete(1, 10, 10, 11) }, nil},
		{"late but clean", rate, func(s *script) { s.complete(1, 10, 18, 19) }, nil},

		{"never begun", rate, func(*script) {}, []rule{lost}},
		{"never begun, near a kill", rate, func(s *script) { s.fault(killed, 1, 10, 10) }, []rule{lost}},
		{"cancelled and not run again", rate, func(s *script) { s.cancel(1, 10, 10, 11) }, []rule{lost}},
		{"killed and not run again", rate, func(s *script) {
			s.begin(1, 10, 10)
			s.fault(killed, 1, 11, 11)
		}, []rule{lost}},
		{"completed only by a holder that was replaced", rate, func(s *script) {
			s.complete(1, 10, 10, 14)
			s.fault(frozen, 1, 11, 14)
			s.cancel(2, 10, 13, 15)
		}, []rule{lost}},

		{"claimed twice", rate, func(s *script) {
			s.complete(1, 10, 10, 12)
			s.complete(2, 10, 11, 13)
		}, []rule{overlap, repeated}},
		{"still running at the next", rate, func(s *script) { s.complete(1, 10, 10, 20.5) }, []rule{overlap}},
		{"cut off and cancelled too late", rate, func(s *script) {
			s.cancel(1, 10, 10, 13.5)
			s.fault(longCut, 1, 11, 14)
			s.complete(2, 10, 13, 15)
		}, []rule{overlap}},
		{"cut off and cancelled in time", rate, func(s *script) {
			s.cancel(1, 10, 10, 12.5)
			s.fault(longCut, 1, 11, 14)
			s.complete(2, 10, 13, 15)
		}, nil},
		{"taken from a frozen holder", rate, func(s *script) {
			s.cancel(1, 10, 10, 14)
			s.fault(frozen, 1, 11, 14)
			s.complete(2, 10, 13, 15)
		}, nil},

		{"repeated with no fault", rate, twice(func(*script) {}), []rule{repeated}},
		{"repeated after SIGTERM", rate, twice(func(s *script) { s.fault(terminated, 1, 10.5, 13) }), []rule{repeated}},
		{"repeated after a short cut", rate, twice(func(s *script) { s.fault(shortCut, 1, 10.9, 11.1) }), []rule{repeated}},
		{"repeated after another's kill", rate, twice(func(s *script) { s.fault(killed, 0, 10.5, 10.5) }), []rule{repeated}},
		{"repeated after a much later kill", rate, twice(func(s *script) { s.fault(killed, 1, 13, 13) }), []rule{repeated}},
		{"repeated as a kill took its result", rate, twice(func(s *script) { s.fault(killed, 1, 11.1, 11.1) }), nil},
		{"repeated after a kill", rate, killedAndRepeated, nil},
		{"repeated as a hiccup held up its result", rate, twice(func(s *script) { s.hiccup(11.1, 13) }), nil},
		{"repeated after a much later hiccup", rate, twice(func(s *script) { s.hiccup(12, 13) }), []rule{repeated}},
		{"never begun, near a hiccup", rate, func(s *script) { s.hiccup(9, 12) }, []rule{lost}},

		{"skip repeats", skip, killedAndRepeated, []rule{repeated}},
		{"skip loses one with no crash", skip, func(*script) {}, []rule{lost}},
		{"skip loses a claim to a kill", skip, func(s *script) { s.fault(killed, 1, 10, 10.1) }, nil},
		{"skip loses a run to a kill", skip, func(s *script) {
			s.begin(1, 10, 10)
			s.fault(killed, 1, 11, 11)
		}, nil},

		{"finished in an outage, and repeated", rate, twice(func(s *script) { s.outage(readOnly, 10.5, 13.5) }), []rule{repeated}},
		{"finished in an outage, and killed before it could say so", rate, twice(func(s *script) {
			s.outage(storeDown, 10.5, 13.5)
			s.fault(killed, 1, 13.6, 13.6)
		}), nil},
		{"cut off by an outage, and run again", rate, func(s *script) {
			s.cancel(1, 10, 10, 12)
			s.outage(promoted, 10.5, 13.5)
			s.complete(2, 10, 14, 15)
		}, nil},
		{"skip loses a claim to an outage", skip, func(s *script) { s.outage(readOnly, 9.9, 13) }, []rule{lost}},
		{"an outage that nobody reports", rate, func(s *script) {
			s.entries = append(s.entries, entry{At: at(9), Until: at(12), Kind: storeDown})
			s.complete(1, 10, 12, 13)
		}, []rule{silent}},
		{"slow to resume", rate, func(s *script) {
			s.outage(storeDown, 7, 10)
			s.complete(1, 10, 18.5, 19)
		}, []rule{stalled}},

		{"newer than the snapshot, and repeated", skip, twice(func(s *script) { s.outage(restored, 12, 13).LostFrom = at(9) }), nil},
		{"older than the snapshot, and repeated", rate, twice(func(s *script) { s.outage(restored, 13, 13.5).LostFrom = at(12) }), []rule{repeated}},
		{"lost in a failover", rate, func(s *script) { s.outage(failedOver, 12, 13).LostFrom = at(9) }, []rule{lost}},
		{"due while its row was gone", rate, func(s *script) { s.outage(wiped, 12.5, 12.5).LostFrom = at(12.5) }, nil},
		{"claimed while a wipe waited for its lock", rate, func(s *script) {
			s.outage(wiped, 9.4, 12.2).LostFrom = at(9.4)
			s.complete(1, 10, 11.5, 13)
			s.complete(2, 12.5, 12.5, 14)
		}, nil},
		{"killed, and wiped before it could be taken over", rate, killedAndWiped(12.5), nil},
		{"killed, and wiped when it should have been taken over", rate, killedAndWiped(15), []rule{lost}},
		{"overlapped as its claim was lost", rate, overlappedUntil(14), nil},
		{"overlapped long after its claim was lost", rate, overlappedUntil(15.5), []rule{overlap}},

		{"early", rate, func(s *script) { s.complete(1, 10, 9, 11) }, []rule{misplaced}},
		{"begun without the store", rate, func(s *script) {
			s.fault(hung, 1, 8, 12)
			s.complete(1, 10, 10, 11)
		}, []rule{unclaimed}},
		{"token reused", rate, func(s *script) {
			s.complete(1, 10, 10, 11)
			s.entries[len(s.entries)-2].Token--
		}, []rule{staleToken}},

		{"delay held", spec{delay: 9 * time.Second}, func(s *script) { s.complete(1, 10, 10, 11) }, nil},
		{"delay cut short", spec{delay: 9 * time.Second}, func(s *script) { s.complete(1, 10, 10, 12) }, []rule{shortDelay}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var s script
			s.complete(0, 0, 0, 1)
			c.middle(&s)
			s.complete(1, 20, 20, 21)
			s.complete(2, 30, 30, 31)
			found := s.checker(c.spec).violations()
			assert.Equal(t, c.want, rulesOf(found), "%v", found)
		})
	}
}

// twice has the occurrence at 10 completed by worker 1, and again by worker 2.
func twice(between func(*script)) func(*script) {
	return func(s *script) {
		s.complete(1, 10, 10, 11)
		between(s)
		s.complete(2, 10, 14, 15)
	}
}

func overlappedUntil(cancelled float64) func(*script) {
	return func(s *script) {
		s.cancel(1, 10, 10, cancelled)
		s.outage(failedOver, 12, 13).LostFrom = at(9)
		s.complete(2, 10, 13.5, 16)
	}
}

func killedAndWiped(when float64) func(*script) {
	return func(s *script) {
		s.begin(1, 10, 10)
		s.fault(killed, 1, 11, 11)
		s.outage(wiped, when, when).LostFrom = at(when)
	}
}

func killedAndRepeated(s *script) {
	s.begin(1, 10, 10)
	s.fault(killed, 1, 11, 11)
	s.complete(2, 10, 13, 14)
}

// A trial in which little happened must not pass for a sound one.
func TestRulesOfTheWholeTrial(t *testing.T) {
	rate := spec{next: every(10 * time.Second)}
	by := func(workers ...int) *script {
		var s script
		for i, worker := range workers {
			due := float64(10 * i)
			s.complete(worker, due, due, due+1)
		}
		return &s
	}
	t.Run("an idle worker", func(t *testing.T) {
		assert.Equal(t, []rule{uneven}, rulesOf(by(0, 1, 0).checker(rate).violations()))
	})
	t.Run("a nearly idle worker", func(t *testing.T) {
		among := func(runs int) []rule {
			return rulesOf(by(append(slices.Repeat([]int{0, 1}, runs/2), 2)...).checker(rate).violations())
		}
		assert.Equal(t, []rule{uneven}, among(fairSample))
		assert.Empty(t, among(fairSample/2))
	})
	t.Run("a kill that met no run", func(t *testing.T) {
		s := by(0, 1, 2)
		s.fault(killed, 0, 5, 5)
		assert.Equal(t, []rule{noFault}, rulesOf(s.checker(rate, killed).violations()))
	})
	t.Run("no run after the last fault", func(t *testing.T) {
		s := by(0, 1, 2)
		s.entries = append(s.entries, entry{At: at(25), Kind: faultsOver})
		assert.Equal(t, []rule{lost}, rulesOf(s.checker(rate).violations()))
	})
	t.Run("a one-time task on each worker", func(t *testing.T) {
		assert.Equal(t, []rule{repeated, repeated}, rulesOf(by(0, 1, 2).checker(spec{}).violations()))
	})
}

func TestScheduleInForce(t *testing.T) {
	ranAt := func(seconds float64) []rule {
		var s script
		s.complete(0, seconds, seconds, seconds+0.1)
		s.entries[0].Task = changedTask
		s.entries = append(s.entries, entry{At: at(10), Until: at(20), Kind: deployed})
		c := s.checker(spec{})
		changedSchedule{}.check(c)
		return rulesOf(c.found)
	}
	assert.Empty(t, ranAt(22), "the old schedule, just after the deploy")
	assert.Empty(t, ranAt(31), "the new schedule")
	assert.Equal(t, []rule{misplaced}, ranAt(30), "the old schedule, long after the deploy")
}

func TestSummary(t *testing.T) {
	var s script
	s.complete(0, 0, 0, 1)
	killedAndRepeated(&s)
	var out strings.Builder
	s.checker(spec{next: every(10 * time.Second)}, killed).summarise(&out, nil)
	assert.Equal(t, `  faults    SIGKILL 1
  runs      3 for 2 occurrences of 1 tasks; by worker [1 1 1]
  repeats   SIGKILL 1
  given up  0, under onCrash skip
  takeover  2s at most, from a SIGKILL to the repeat
  violated  none
`, out.String())
}

func TestReaderWaitsForAWholeLine(t *testing.T) {
	r := reader{dir: t.TempDir(), offsets: map[string]int64{}}
	const lines = `{"Kind":"ready"}` + "\n" + `{"Kind":"faults-over"}` + "\n"
	read := func(text string) []entry {
		require.NoError(t, os.WriteFile(filepath.Join(r.dir, "a.jsonl"), []byte(text), 0o644))
		entries, err := r.read()
		require.NoError(t, err)
		return entries
	}
	assert.Equal(t, []entry{{Kind: ready}}, read(lines[:len(lines)-5]))
	assert.Equal(t, []entry{{Kind: faultsOver}}, read(lines))
}
