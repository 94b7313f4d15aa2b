package cluster

import (
	"runtime"
	"sync"
)

// maxRows bounds the rows of one call to the store.
const maxRows = 1000

// A combiner turns concurrent calls into few: whatever arrives while one group is being
// handled goes in the next. A lone call waits for nothing.
type combiner[T any] struct {
	mu     sync.Mutex
	open   *group[T]     // still takes items
	latest chan struct{} // closed once the last group to be opened is handled
}

type group[T any] struct {
	items   []T
	handled chan struct{}
}

// do returns once item has been handled, by this caller's handle or another's. No two
// groups are handled at once.
func (c *combiner[T]) do(item T, handle func([]T)) {
	c.mu.Lock()
	if g := c.open; g != nil && len(g.items) < maxRows {
		g.items = append(g.items, item)
		c.mu.Unlock()
		<-g.handled
		return
	}
	g, previous := &group[T]{items: []T{item}, handled: make(chan struct{})}, c.latest
	c.open, c.latest = g, g.handled
	c.mu.Unlock()
	defer close(g.handled)

	if previous != nil {
		<-previous
	}
	runtime.Gosched() // callers that are ready join this group
	c.mu.Lock()
	if c.open == g {
		c.open = nil
	}
	c.mu.Unlock()
	handle(g.items)
}
