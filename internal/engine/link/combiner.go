package link

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
)

// MaxRows bounds the rows of one call to the store.
const MaxRows = 1000

// A Combiner turns concurrent calls into few: whatever arrives while one group is being
// handled goes in the next. A lone call waits for nothing, unless it asks to.
type Combiner[T any] struct {
	mu     sync.Mutex
	open   *group[T]     // still takes items
	latest chan struct{} // closed once the last group to be opened is handled
}

type group[T any] struct {
	items   []T
	handled chan struct{}
	// ready ends the group's wait for more items, if it has one.
	ready chan struct{}
}

// Do returns once item has been handled, by this caller's handle or another's. No two
// groups are handled at once.
func (c *Combiner[T]) Do(item T, handle func([]T)) { c.DoWithin(0, item, handle) }

// DoWithin is Do for an item that may wait that long for others. One that may not ends the wait.
func (c *Combiner[T]) DoWithin(patience time.Duration, item T, handle func([]T)) {
	c.mu.Lock()
	if g := c.open; g != nil && len(g.items) < MaxRows {
		g.items = append(g.items, item)
		if patience == 0 || len(g.items) == MaxRows {
			lease.Signal(g.ready)
		}
		c.mu.Unlock()
		<-g.handled
		return
	}
	g, previous := &group[T]{items: []T{item}, handled: make(chan struct{})}, c.latest
	if patience > 0 {
		g.ready = make(chan struct{}, 1)
	}
	c.open, c.latest = g, g.handled
	c.mu.Unlock()
	defer close(g.handled)

	lease.Sleep(context.Background(), patience, g.ready)
	if previous != nil {
		<-previous
	}
	runtime.Gosched() // Callers that are ready join this group.
	c.mu.Lock()
	if c.open == g {
		c.open = nil
	}
	c.mu.Unlock()
	handle(g.items)
}
