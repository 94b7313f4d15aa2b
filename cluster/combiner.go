package cluster

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
)

// maxRows bounds the rows of one call to the store.
const maxRows = 1000

// A combiner turns concurrent calls into few: whatever arrives while one group is being
// handled goes in the next. A lone call waits for nothing, unless it asks to.
type combiner[T any] struct {
	mu     sync.Mutex
	open   *group[T]     // still takes items
	latest chan struct{} // closed once the last group to be opened is handled
	// announced counts the items that are about to come.
	announced int
}

type group[T any] struct {
	items   []T
	handled chan struct{}
	// ready ends the group's wait for more items, if it has one. It is signalled once the group
	// is urgent and all that were announced have come.
	ready  chan struct{}
	urgent bool
}

// do returns once item has been handled, by this caller's handle or another's. No two
// groups are handled at once.
func (c *combiner[T]) do(item T, handle func([]T)) { c.doWithin(0, item, handle) }

// doWithin is do for an item that may wait that long for others. One that may not makes
// the group urgent.
func (c *combiner[T]) doWithin(patience time.Duration, item T, handle func([]T)) {
	c.mu.Lock()
	if g := c.open; g != nil && len(g.items) < maxRows {
		g.items = append(g.items, item)
		g.urgent = g.urgent || patience == 0 || len(g.items) == maxRows
		c.signalIfReady()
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
	runtime.Gosched() // callers that are ready join this group
	c.mu.Lock()
	if c.open == g {
		c.open = nil
	}
	c.mu.Unlock()
	handle(g.items)
}

// announce has a group that is waiting also wait for an item that is being prepared. Call arrive
// just before that comes, or once it never will; further calls do nothing.
func (c *combiner[T]) announce() (arrive func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.announced++
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.announced--
		c.signalIfReady()
	})
}

// signalIfReady is called with the lock held.
func (c *combiner[T]) signalIfReady() {
	if g := c.open; g != nil && g.urgent && c.announced == 0 {
		signal(g.ready)
	}
}
