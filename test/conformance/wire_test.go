package conformance

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

var errCut = errors.New("the wire is cut")

// A wire is a replica's way to its store. It lies beneath the store's code, which
// therefore keeps whatever optional methods it has.
type wire struct {
	// lag is how long each call of a store in this process takes, in nanoseconds. A server has its own.
	lag atomic.Int64

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

// cut breaks the replica's connections and refuses new ones. To the other replicas
// that is a crash, unless their wires are cut too.
func (w *wire) cut() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.down = true
	for _, conn := range w.conns {
		conn.Close()
	}
	w.conns = nil
}

func (w *wire) mend() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.down = false
}

func (w *wire) isCut() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.down
}

// cross is the way to a store in this process.
func (w *wire) cross() error {
	time.Sleep(time.Duration(w.lag.Load()))
	if w.isCut() {
		return errCut
	}
	return nil
}

func (w *wire) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.down {
		return nil, errCut
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err == nil {
		w.conns = append(w.conns, conn)
	}
	return conn, err
}
