package memstore

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

var _ store.Waker = (*Store)(nil)

type listener struct {
	namespace string
	heard     func(store.Signal)
}

// Signal implements [store.Waker]. It refuses a transaction.
func (s *Store) Signal(ctx context.Context, name string, tx store.Tx, signals []store.Signal) error {
	var listeners []*listener
	err := s.use(ctx, name, tx, func(*namespace, time.Time) { listeners = slices.Clone(s.listeners) })
	for _, l := range listeners {
		if l.namespace != name {
			continue
		}
		for _, signal := range signals {
			l.heard(signal)
		}
	}
	return err
}

// Listen implements [store.Waker].
func (s *Store) Listen(ctx context.Context, name string, heard func(store.Signal)) error {
	mine := &listener{name, heard}
	s.mu.Lock()
	s.listeners = append(s.listeners, mine)
	s.mu.Unlock()

	<-ctx.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = slices.DeleteFunc(s.listeners, func(l *listener) bool { return l == mine })
	return ctx.Err()
}
