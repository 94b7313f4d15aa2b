package harness

import (
	"context"
	"net"
	"time"
)

// untilMended is longer than any test, even in virtual time.
const untilMended = 100 * 365 * 24 * time.Hour

// Cut takes the replica's link down until Mend, and breaks the connections that Dial has made. To
// the other replicas that is a crash, unless they are cut off too.
func (r *Replica) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Suffer(Down, untilMended)
	for _, conn := range r.conns {
		conn.Close()
	}
	r.conns = nil
}

// IsCut reports whether the replica's link is down.
func (r *Replica) IsCut() bool { return r.left(Down) > 0 }

// Dial is for the client of a server, so that a cut reaches its driver too. River, which has no
// store to put a link around, is cut off by this alone.
func (r *Replica) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.IsCut() {
		conn.Close()
		return nil, ErrDown
	}
	r.conns = append(r.conns, conn)
	return conn, nil
}
