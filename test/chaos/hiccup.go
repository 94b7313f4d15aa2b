package main

import (
	"context"
	"sync"
	"time"
)

// watchMachine notes each time that the parent oversleeps by more than the rules allow a
// worker. The workers share its machine and its proxies, so that is a crash of them all.
func (f *fleet) watchMachine() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for last := time.Now(); ctx.Err() == nil; {
			pause(ctx, pollInterval)
			now := time.Now()
			if now.Sub(last) > inTransit {
				f.log.note(entry{At: last, Until: now, Kind: hiccup})
			}
			last = now
		}
	})
	return func() { cancel(); watching.Wait() }
}

// stoodStill gives the length of the hiccups that reach into a span.
func (h *history) stoodStill(from, to time.Time) (total time.Duration) {
	for _, f := range h.faults {
		if f.Kind == hiccup && f.Until.After(from) && f.At.Before(to) {
			total += f.Until.Sub(f.At)
		}
	}
	return total
}

// putOff moves a deadline by each hiccup before it, and by the lease that the hiccup may have cost.
func (h *history) putOff(from, deadline time.Time) time.Time {
	for _, f := range h.faults {
		if f.Kind == hiccup && f.Until.After(from) && f.At.Before(deadline) {
			deadline = deadline.Add(f.Until.Sub(f.At) + lease)
		}
	}
	return deadline
}
