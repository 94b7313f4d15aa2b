package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster/store"
)

const (
	format    = 2
	formatKey = "springtime:format"
)

type redisStore struct {
	client  redis.UniversalClient
	callers callers
	// loss is why the server may lose instances. It is nil if that is accepted.
	loss         error
	lossAccepted bool
}

// New gives a store over a client of one server, of Sentinel or of Redis Cluster. It refuses
// a Ring of several servers, and a user whose ACL lacks a command that the store needs.
// If the server may lose what it has confirmed, Start refuses instances on it; see [AcceptLoss].
func New(ctx context.Context, client redis.UniversalClient, opts ...Option) (store.Store, error) {
	if client == nil {
		return nil, errors.New("redisstore: the client is nil; pass one from redis.NewClient")
	}
	if ring, ok := client.(interface{ Options() *redis.RingOptions }); ok && len(ring.Options().Addrs) > 1 {
		return nil, errors.New("redisstore: a Ring turns to an empty server when one is down, and every task would start afresh; " +
			"pass a client of the one server that is to keep the tasks, of Sentinel or of Redis Cluster")
	}
	s := &redisStore{client: client}
	for _, opt := range opts {
		opt(s)
	}
	if err := s.open(ctx); err != nil {
		return nil, fmt.Errorf("redisstore: %w", err)
	}
	if !s.lossAccepted {
		s.loss = s.findLoss(ctx)
	}
	return s, nil
}

func (s *redisStore) open(ctx context.Context) error {
	stored, err := s.readFormat(ctx)
	if err != nil {
		return err
	}
	if stored > format {
		return fmt.Errorf("the keys have format %d, and this release reads up to %d; upgrade springtime", stored, format)
	}
	if err := s.checkAllowed(ctx, commands...); err != nil {
		return err
	}
	if stored < format {
		return s.migrate(ctx)
	}
	return nil
}

// This writes only to a new store, so that a replica can start on a server that is full.
const formatScript = `
if not redis.call('GET', KEYS[1]) then redis.call('SETNX', KEYS[1], ARGV[1]) end
return {redis.call('GET', KEYS[1])}`

// readFormat gives the stored format, which is this one if there was none. Other scripts are sent
// in full only when the server has forgotten them. Sending this one in full shows that the user may.
func (s *redisStore) readFormat(ctx context.Context) (int, error) {
	answer, err := await(ctx, func() *redis.Cmd { return s.client.Eval(ctx, formatScript, []string{formatKey}, format) })
	if err != nil {
		return 0, fmt.Errorf("%s: %w", formatKey, err)
	}
	if answer[0] == migrating {
		return 1, nil
	}
	stored, err := strconv.Atoi(answer[0])
	if err != nil {
		return 0, fmt.Errorf("%s holds %q, which is not the number of a format; give springtime a database in which nothing else uses that key", formatKey, answer[0])
	}
	return stored, nil
}
