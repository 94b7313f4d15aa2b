package cluster

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/scheduling"
)

// Health fails while the store cannot be read or refuses writes, and after Shutdown.
func (s *Scheduler) Health(ctx context.Context) error {
	s.mu.Lock()
	stopped := s.stopped
	s.mu.Unlock()
	if stopped {
		return fmt.Errorf("cluster: %w", scheduling.ErrShutdown)
	}
	err := await(ctx, func() error {
		_, _, err := s.client.poll(ctx, 0, nil, Share{})
		return err
	})
	if err = cmp.Or(err, s.client.health.failure(writing, s.client.timing)); err != nil {
		return fmt.Errorf("cluster: %w", err)
	}
	return nil
}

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

// note takes in the result of a call. It reports a failure that is news: the start of an
// outage, and then one a minute.
func (h *health) note(kind callKind, err error, timing lease.Timing) (news bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if h.latest[kind].err, h.latest[kind].at = err, now; err == nil {
		return false
	}
	news = now.Sub(h.failedAt) > betweenTries(timing) || now.Sub(h.reportedAt) > remindEvery
	if h.failedAt = now; news {
		h.reportedAt = now
	}
	return news
}

// unreport makes the next failure news, since nobody heard of the last.
func (h *health) unreport() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reportedAt = time.Time{}
}

// failure gives the error of the latest call of that kind, unless that is too old to tell.
func (h *health) failure(kind callKind, timing lease.Timing) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if latest := h.latest[kind]; time.Since(latest.at) <= betweenTries(timing) {
		return latest.err
	}
	return nil
}

// betweenTries is the longest time between two failures of one outage.
func betweenTries(timing lease.Timing) time.Duration {
	return timing.PollEvery() + timing.CallTimeout()
}
