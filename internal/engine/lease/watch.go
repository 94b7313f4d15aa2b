package lease

import (
	"sync"
	"time"
)

// A Watch says when another process's silence means that it is dead. While the store takes
// no writes every holder is silent, so silence counts only once this process has been able
// to write for long enough that the others will have done so too.
//
// Its process must write at least once in each [Timing.RenewEvery].
type Watch struct {
	Timing Timing

	mu          sync.Mutex
	since, last time.Time // the first and the latest write of the current unbroken series
}

// Wrote notes that the store has just confirmed a write that was sent at that time. The answer
// may have been held up until long after, so it proves nothing about the time between.
func (w *Watch) Wrote(sent time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if w.broken(now) {
		w.since = now
	}
	if sent.After(w.last) {
		w.last = sent
	}
}

// Restart begins the count again, as when the store's clock has jumped past every lease.
func (w *Watch) Restart() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Now()
}

// SilenceCounts reports that a process whose lease has run out may be taken for dead.
func (w *Watch) SilenceCounts() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A holder's call may hang until its timeout before it is made again.
	patience := min(time.Duration(w.Timing), w.Timing.CallTimeout()+w.Timing.PollEvery())
	return !w.broken(time.Now()) && time.Since(w.since) >= patience
}

// broken reports a gap in which a lease could have run out. That takes two thirds of one.
func (w *Watch) broken(now time.Time) bool { return now.Sub(w.last) > time.Duration(w.Timing)*3/5 }
