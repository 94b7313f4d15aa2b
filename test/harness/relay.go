package harness

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// A relay is a store that hands every call to one function, which makes it on another store or fails.
// It may make a call after its caller has given up, so each has copies of its arguments.
type relay func(context.Context, call) error

type call struct {
	method  string
	writes  bool
	request func(context.Context, store.Store) error
}

const (
	reads  = false
	writes = true
)

func send[Reply any](ctx context.Context, r relay, method string, writes bool, request func(context.Context, store.Store) (Reply, error)) (Reply, error) {
	var reply, none Reply
	err := r(ctx, call{method, writes, func(ctx context.Context, s store.Store) (err error) {
		reply, err = request(ctx, s)
		return err
	}})
	if err != nil {
		return none, err
	}
	return reply, nil
}

// A timed reply has a reading of the store's clock.
type timed[T any] struct {
	now   time.Time
	items []T
}

func (r relay) Peek(ctx context.Context, namespace string, queues []string) (time.Time, []time.Time, error) {
	queues = slices.Clone(queues)
	reply, err := send(ctx, r, "Peek", reads, func(ctx context.Context, s store.Store) (timed[time.Time], error) {
		now, first, err := s.Peek(ctx, namespace, queues)
		return timed[time.Time]{now, first}, err
	})
	return reply.now, reply.items, err
}

func (r relay) Claim(ctx context.Context, namespace string, request store.ClaimRequest) (store.Claimed, error) {
	request.Groups = slices.Clone(request.Groups)
	return send(ctx, r, "Claim", writes, func(ctx context.Context, s store.Store) (store.Claimed, error) {
		return s.Claim(ctx, namespace, request)
	})
}

func (r relay) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	swaps = slices.Clone(swaps)
	return send(ctx, r, "Swap", writes, func(ctx context.Context, s store.Store) ([]bool, error) {
		return s.Swap(ctx, namespace, swaps)
	})
}

func (r relay) Put(ctx context.Context, namespace string, tx store.Tx, swaps []store.Swap) ([]bool, error) {
	swaps = slices.Clone(swaps)
	return send(ctx, r, "Put", writes, func(ctx context.Context, s store.Store) ([]bool, error) {
		return s.Put(ctx, namespace, tx, swaps)
	})
}

func (r relay) Get(ctx context.Context, namespace string, tx store.Tx, ids []store.ID) (time.Time, []store.Row, error) {
	ids = slices.Clone(ids)
	reply, err := send(ctx, r, "Get", reads, func(ctx context.Context, s store.Store) (timed[store.Row], error) {
		now, rows, err := s.Get(ctx, namespace, tx, ids)
		return timed[store.Row]{now, rows}, err
	})
	return reply.now, reply.items, err
}

func (r relay) List(ctx context.Context, namespace string, query store.ListQuery) ([]store.Row, error) {
	return send(ctx, r, "List", reads, func(ctx context.Context, s store.Store) ([]store.Row, error) {
		return s.List(ctx, namespace, query)
	})
}

func (r relay) Queued(ctx context.Context, namespace string, query store.QueueQuery) ([]store.Row, error) {
	return send(ctx, r, "Queued", reads, func(ctx context.Context, s store.Store) ([]store.Row, error) {
		return s.Queued(ctx, namespace, query)
	})
}

func (r relay) Owed(ctx context.Context, namespace, name string) (time.Time, error) {
	return send(ctx, r, "Owed", reads, func(ctx context.Context, s store.Store) (time.Time, error) {
		return s.Owed(ctx, namespace, name)
	})
}

func (r relay) History(ctx context.Context, namespace string, query store.HistoryQuery) ([]store.Entry, error) {
	return send(ctx, r, "History", reads, func(ctx context.Context, s store.Store) ([]store.Entry, error) {
		return s.History(ctx, namespace, query)
	})
}

func (r relay) Prune(ctx context.Context, namespace string, before time.Time, limit int) (int, error) {
	return send(ctx, r, "Prune", writes, func(ctx context.Context, s store.Store) (int, error) {
		return s.Prune(ctx, namespace, before, limit)
	})
}

func (r relay) Erase(ctx context.Context, namespace, name, prefix string, limit int) (int, error) {
	return send(ctx, r, "Erase", writes, func(ctx context.Context, s store.Store) (int, error) {
		return s.Erase(ctx, namespace, name, prefix, limit)
	})
}

func (r relay) SwapPairs(ctx context.Context, namespace string, pairs [][2]store.Swap) ([]bool, error) {
	pairs = slices.Clone(pairs)
	return send(ctx, r, "SwapPairs", writes, func(ctx context.Context, s store.Store) ([]bool, error) {
		return s.SwapPairs(ctx, namespace, pairs)
	})
}

func (r relay) Queues(ctx context.Context, namespace, after string, limit int) ([]string, error) {
	return send(ctx, r, "Queues", reads, func(ctx context.Context, s store.Store) ([]string, error) {
		return s.Queues(ctx, namespace, after, limit)
	})
}

func (r relay) Groups(ctx context.Context, namespace string, query store.GroupQuery) ([]string, error) {
	return send(ctx, r, "Groups", reads, func(ctx context.Context, s store.Store) ([]string, error) {
		return s.Groups(ctx, namespace, query)
	})
}

func (r relay) Count(ctx context.Context, namespace string, query store.CountQuery) (int, error) {
	query.Groups = slices.Clone(query.Groups)
	return send(ctx, r, "Count", reads, func(ctx context.Context, s store.Store) (int, error) {
		return s.Count(ctx, namespace, query)
	})
}
