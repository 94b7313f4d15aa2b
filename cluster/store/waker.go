package store

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// A Waker is a [Store] that carries signals between processes, so that work need not wait for the next
// peek. Peeks still find everything, so a signal may be lost, late or repeated.
type Waker interface {
	// Signal passes signals to the namespace's listeners. With a tx, they go out if and when that commits.
	Signal(ctx context.Context, namespace string, tx Tx, signals []Signal) error
	// Listen calls heard for each signal, until ctx ends or it can listen no longer, and then says why.
	// The error is [errors.ErrUnsupported] if trying again soon would not help. Heard does not block.
	Listen(ctx context.Context, namespace string, heard func(Signal)) error
}

// A Signal says that Queue has a new row with that Due.
type Signal struct {
	Queue string
	Due   time.Time
}

// String gives the signal in ASCII, for a store to send.
func (s Signal) String() string {
	return strconv.FormatInt(s.Due.UnixMicro(), 10) + " " + url.QueryEscape(s.Queue)
}

// ParseSignal reads what [Signal.String] gives. Anyone may have sent the text, so it may be no signal.
func ParseSignal(text string) (_ Signal, ok bool) {
	due, escaped, found := strings.Cut(text, " ")
	micros, badDue := strconv.ParseInt(due, 10, 64)
	queue, badQueue := url.QueryUnescape(escaped)
	return Signal{queue, time.UnixMicro(micros)}, found && badDue == nil && badQueue == nil
}
