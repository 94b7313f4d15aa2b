package drain

import "sync"

// A Group counts goroutines. Unlike with a [sync.WaitGroup], one may start while someone waits for the others.
type Group struct {
	mu      sync.Mutex
	running int
	idle    chan struct{}
}

// Go calls f on a goroutine of its own.
func (g *Group) Go(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running == 0 {
		g.idle = make(chan struct{})
	}
	g.running++
	go func() {
		defer g.done()
		f()
	}()
}

func (g *Group) done() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running--
	if g.running == 0 {
		close(g.idle)
	}
}

// Idle is closed once none is running.
func (g *Group) Idle() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.idle == nil {
		g.idle = make(chan struct{})
		close(g.idle)
	}
	return g.idle
}
