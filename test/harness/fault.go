package harness

import (
	"errors"
	"sync"
	"time"
)

// A Fault is a way in which the link between a replica and its store fails.
type Fault int

// The faults.
const (
	// Down refuses every request, and loses the replies that are on their way.
	Down Fault = iota
	// Hung applies no request, and answers none until it is over.
	Hung
	// ReadOnly refuses writes.
	ReadOnly
	// Unanswered applies writes, and loses their replies.
	Unanswered
	// Lossy loses some requests and some replies.
	Lossy
	// Slow delays each request or its reply, by up to [MaxDelay].
	Slow
	// Frozen holds the replica's calls, on their way out and on their way back.
	Frozen

	faultCount
)

// MaxDelay is the most by which a slow link delays a call.
const MaxDelay = 3 * time.Second

// The errors of a link.
var (
	ErrDown     = errors.New("connection refused")
	ErrReadOnly = errors.New("the store is read-only")
	ErrLost     = errors.New("connection reset")
)

// Faults are those that a replica or a fleet has at present.
type Faults struct {
	mu    sync.Mutex
	until [faultCount]time.Time
}

// Suffer begins a fault that lasts for d, unless it is there for longer already.
func (f *Faults) Suffer(fault Fault, d time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if until := time.Now().Add(d); until.After(f.until[fault]) {
		f.until[fault] = until
	}
}

// Mend ends every fault. A call that is already hung or frozen still waits its time out.
func (f *Faults) Mend() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.until[:])
}

func (f *Faults) left(fault Fault) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return max(time.Until(f.until[fault]), 0)
}
