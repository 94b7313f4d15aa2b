// Package simulate plays seeded histories of a cluster in synctest time: replicas come
// and go, operators control their tasks, and the store fails in many ways. It drives the
// public API alone, and package check judges what it records.
//
// To add a feature, give it a workload or steps, facts in [check.History], and rules in package check.
package simulate

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/springtime/springtime/test/harness"
	"github.com/springtime/springtime/test/simulate/check"
)

const (
	lease = 6 * time.Second
	// disorder is how long steps are taken, and recovery how long the fleet is then left in peace.
	disorder = 70 * time.Second
	recovery = 30 * time.Second
	// workers is enough for each task of a release to have one.
	workers = 4
)

// Play gives the history of a seed. It must be called in a synctest bubble.
//
// The seed fixes the tasks, the steps, their times, and the random numbers of the links and the
// schedulers. Only the order of goroutines that wake together may differ between plays.
func Play(name check.Workload, seed uint64) *check.History {
	w := newWorld(name, seed)
	w.begin()
	w.takeSteps()
	w.recover()
	w.end()
	return w.history
}

// A world is a fleet, its store, and all that has happened to them.
type world struct {
	workload
	seed  uint64
	dice  dice // for the script's goroutine alone
	epoch time.Time
	fleet *harness.Fleet
	store *harness.Memory
	// latency is the most that a call to the store takes each way while all is well.
	latency time.Duration
	// wipe empties the store.
	wipe func()
	// calm is closed when the disorder is over.
	calm chan struct{}
	// steps are the goroutines that carry out steps, and exits those that outlast a process.
	steps, exits sync.WaitGroup

	mu        sync.Mutex // Nothing waits while it is held.
	history   *check.History
	processes []*process
	releases  []release // The last is the one that the fleet should have.
	schedules []check.Schedule
	poison    *poisoning
}

func newWorld(name check.Workload, seed uint64) *world {
	w := &world{workload: workloadOf(name), seed: seed, dice: newDice(seed, 0), epoch: time.Now(), calm: make(chan struct{})}
	w.history = &check.History{Workload: name, Lease: lease}
	w.fleet, w.latency = harness.NewFleet(seed), oneOf(w.dice, time.Millisecond, 20*time.Millisecond)
	w.store = harness.NewMemory()
	w.store.OnSwap, w.wipe = w.readRecords, w.store.Snapshot()
	return w
}

func (w *world) now() time.Duration { return time.Since(w.epoch) }

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// wait sleeps for d, or until the disorder is over.
func (w *world) wait(d time.Duration) { harness.Sleep(d, w.calm) }

func (w *world) begin() {
	first := w.firstRelease(w)
	w.releases = []release{first}
	for _, task := range first {
		w.history.Tasks = append(w.history.Tasks, task.name)
	}
	for range oneOf(w.dice, 2, 3, 3, 4) {
		w.start(first)
		time.Sleep(w.dice.upTo(200 * time.Millisecond))
	}
	if w.traffic != nil {
		d := w.dice.fork()
		w.steps.Go(func() { w.sendTraffic(d) })
	}
}

// recover ends the disorder, enables and resumes every task, and leaves the fleet in peace.
func (w *world) recover() {
	close(w.calm)
	w.steps.Wait()
	last := w.publish(w.current().enabled())
	for _, p := range w.live() {
		p.reload(last)
	}
	for _, task := range w.history.Tasks {
		// A restore can bring back the pause of a one-time task that has ended on some processes.
		for _, p := range w.live() {
			if p.control(check.Control{Kind: check.Resume, Task: task}) {
				break
			}
		}
	}
	time.Sleep(recovery)
}

func (w *world) end() {
	w.history.End = w.now()
	for _, p := range w.live() {
		w.read(p)
	}
	for _, p := range w.live() {
		w.steps.Go(p.stop)
	}
	w.steps.Wait()
	w.exits.Wait()
	time.Sleep(2 * lease) // A bubble must outlast its goroutines, and the schedulers' last calls have timeouts.
}

// live gives the processes that have been neither killed nor told to stop.
func (w *world) live() (live []*process) {
	w.locked(func() {
		live = slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool { return p.Stopping != check.Forever })
	})
	return live
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// dice is one stream of a seed's random numbers. Each goroutine that needs some has its own.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) fork() dice { return newDice(d.Uint64(), d.Uint64()) }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// upTo gives whole microseconds, as a store keeps them.
func (d dice) upTo(limit time.Duration) time.Duration {
	return time.Duration(d.Int64N(limit.Microseconds())+1) * time.Microsecond
}

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
