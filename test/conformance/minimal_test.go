package conformance

import (
	"context"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/internal/memstore"
)

// openMinimal gives a store such as a user might write: it has only the four methods that
// every store must have.
func openMinimal(*fleet) connector {
	store := memstore.New(time.Now)
	return func(r *replica) (cluster.Store, error) { return minimal{store, &r.wire}, nil }
}

type minimal struct {
	store cluster.Store
	wire  *wire
}

func (m minimal) Poll(ctx context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	if err := m.wire.cross(); err != nil {
		return cluster.Poll{}, err
	}
	return m.store.Poll(ctx, namespace, limit, skip)
}

func (m minimal) Load(ctx context.Context, namespace string, names []string) ([]cluster.Row, error) {
	if err := m.wire.cross(); err != nil {
		return nil, err
	}
	return m.store.Load(ctx, namespace, names)
}

func (m minimal) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	if err := m.wire.cross(); err != nil {
		return nil, err
	}
	return m.store.Swap(ctx, namespace, swaps)
}

func (m minimal) Delete(ctx context.Context, namespace, name string) error {
	if err := m.wire.cross(); err != nil {
		return err
	}
	return m.store.Delete(ctx, namespace, name)
}
