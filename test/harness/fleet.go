// Package harness has what the tests need to play a fleet in one process: replicas that reach a
// shared store over a link that can fail, a store in memory whose clock can be set, and a log of
// what the replicas ran.
//
//	fleet, memory := harness.NewFleet(seed), harness.NewMemory()
//	a := fleet.Add("A")
//	scheduler, err := a.NewScheduler(memory)
//	a.Suffer(harness.Hung, time.Minute)
//
// To restart a replica, kill it or shut its scheduler down, and add another. Everything works in
// testing/synctest time.
package harness

import (
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/hidden"
)

// A Fleet is the replicas of one service. Its faults trouble them all, and those that come later too.
type Fleet struct {
	Faults
	seed  uint64
	added atomic.Uint64
}

// NewFleet makes a fleet whose links and schedulers take all their chances from the seed.
func NewFleet(seed uint64) *Fleet { return &Fleet{seed: seed} }

// A Replica is one life of a process.
//
// Goroutines cannot be killed or frozen, so a replica is cut off at its edges: once it is dead
// nothing that it does is stored, and while it is frozen its calls to the store do not return.
type Replica struct {
	Name string
	Faults
	fleet *Fleet
	dead  chan struct{}

	mu        sync.Mutex // Nothing waits while it is held.
	random    *rand.Rand
	skew      time.Duration
	latency   time.Duration
	calls     map[string]int
	nextWrite chan struct{}
	conns     []net.Conn
}

// Add makes a replica.
func (f *Fleet) Add(name string) *Replica {
	// The count is inverted so that a test can use the seed's first streams for itself.
	random := rand.New(rand.NewPCG(f.seed, ^f.added.Add(1)))
	return &Replica{Name: name, fleet: f, dead: make(chan struct{}), random: random, calls: map[string]int{}}
}

// NewScheduler starts a cluster scheduler that has the replica's name, clock and link to the store.
func (r *Replica) NewScheduler(s store.Store, opts ...cluster.Option) (*cluster.Scheduler, error) {
	r.mu.Lock()
	source := rand.NewPCG(r.random.Uint64(), r.random.Uint64())
	r.mu.Unlock()
	own := []cluster.Option{cluster.WithReplica(r.Name), cluster.WithWallClock(r.Now)}
	scheduler, err := cluster.NewScheduler(r.Link(s), append(own, opts...)...)
	if err == nil {
		(*hidden.Of(scheduler)).Random.Source = source
	}
	return scheduler, err
}

// Now reads the replica's clock.
func (r *Replica) Now() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Now().Add(r.skew)
}

// StepClock sets the replica's clock forward or back.
func (r *Replica) StepClock(by time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.skew += by
}

// Kill ends the replica for good. Its scheduler must still be shut down, to end its goroutines.
func (r *Replica) Kill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.IsDead() {
		close(r.dead)
	}
}

// Dead is closed by Kill.
func (r *Replica) Dead() <-chan struct{} { return r.dead }

// IsDead reports whether the replica has been killed.
func (r *Replica) IsDead() bool {
	select {
	case <-r.dead:
		return true
	default:
		return false
	}
}

// Awake returns once the replica is not frozen. A run that should freeze with it calls this.
func (r *Replica) Awake() {
	for left := r.left(Frozen); left > 0; left = r.left(Frozen) {
		if !Sleep(left, r.dead) {
			return
		}
	}
}

// left gives for how much longer the replica has a fault, of its own or of the whole fleet.
func (r *Replica) left(fault Fault) time.Duration {
	return max(r.Faults.left(fault), r.fleet.left(fault))
}

// Sleep waits for d, and reports whether it did so without being woken.
func Sleep(d time.Duration, wake <-chan struct{}) bool {
	if d <= 0 {
		return true
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-wake:
		return false
	}
}
