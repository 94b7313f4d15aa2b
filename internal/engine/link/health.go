package link

import (
	"sync"
	"time"
)

// RemindEvery is how often trouble that goes on is reported.
const RemindEvery = time.Minute

type callKind int

const (
	reading callKind = iota
	writing
)

// health is how the latest calls to the store went. Reads and writes are kept apart, since a
// store in a failover may answer only the first.
type health struct {
	mu     sync.Mutex
	latest [2]struct {
		err error
		at  time.Time
	}
	failedAt, reportedAt time.Time
}

// note takes in the result of a call. It reports the start of an outage, and then one failure a minute.
func (l *Link) note(kind callKind, err error) error {
	if err != nil {
		err = outage{err}
	}
	h, now := &l.health, time.Now()
	h.mu.Lock()
	h.latest[kind].err, h.latest[kind].at = err, now
	news := err != nil && (now.Sub(h.failedAt) > l.betweenTries() || now.Sub(h.reportedAt) > RemindEvery)
	if err != nil {
		h.failedAt = now
	}
	if news {
		h.reportedAt = now
	}
	h.mu.Unlock()
	if news && !l.Failed(err) {
		h.mu.Lock()
		h.reportedAt = time.Time{} // Nobody heard, so the next failure is news too.
		h.mu.Unlock()
	}
	return err
}

// FailWrites counts an error as a failure of the store to take a write.
func (l *Link) FailWrites(err error) { _ = l.note(writing, err) }

// ReadFailure gives the error of the latest read, unless that is too old to tell.
func (l *Link) ReadFailure() error { return l.failure(reading) }

// WriteFailure gives the error of the latest write, unless that is too old to tell.
func (l *Link) WriteFailure() error { return l.failure(writing) }

func (l *Link) failure(kind callKind) error {
	l.health.mu.Lock()
	defer l.health.mu.Unlock()
	if latest := l.health.latest[kind]; time.Since(latest.at) <= l.betweenTries() {
		return latest.err
	}
	return nil
}

// betweenTries is the longest time between two failures of one outage.
func (l *Link) betweenTries() time.Duration { return l.Timing.PollEvery() + l.Timing.CallTimeout() }
