package storetest

import (
	"context"
	"errors"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

func signalsReachTheirNamespace(s subject) {
	sender, wakes := s.store.(store.Waker)
	listener, _ := s.replica().store.(store.Waker)
	if !wakes {
		s.Skip("the store is no Waker")
	}
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	heard, ended := make(chan store.Signal, plenty), make(chan error, 1)
	go func() { ended <- listener.Listen(ctx, s.namespace, func(signal store.Signal) { heard <- signal }) }()

	// Nothing tells when listening has begun, so they are sent until one is heard.
	want := []store.Signal{{Queue: "waiting:é ~'%+", Due: past(1)}, {Queue: "q", Due: past(2)}}
	for len(heard) == 0 {
		select {
		case err := <-ended:
			if errors.Is(err, errors.ErrUnsupported) {
				s.Skip("this connection cannot listen:", err)
			}
			require.FailNow(s, "Listen has returned", "%v", err)
		case <-time.After(20 * time.Millisecond):
		}
		elsewhere := sender.Signal(ctx, s.namespace+"x", nil, []store.Signal{{Queue: "elsewhere", Due: past(0)}})
		if err := errors.Join(elsewhere, sender.Signal(ctx, s.namespace, nil, want)); err != nil {
			require.ErrorIs(s, <-ended, errors.ErrUnsupported, "a store that can listen can signal: %v", err)
			s.Skip("this connection cannot signal:", err)
		}
	}
	signal := <-heard
	signal.Due = signal.Due.UTC()
	assert.Contains(s, want, signal)

	cancel()
	assert.ErrorIs(s, <-ended, context.Canceled)
}
