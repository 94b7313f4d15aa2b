package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
)

// An Option adjusts [New].
type Option func(*redisStore)

// AcceptLoss lets the store keep instances on a Redis that evicts keys, or that has neither an
// append-only file nor a replica. Such a server may lose instances whose Put has returned. It is
// also for a service that keeps data safe in a way that INFO does not show.
func AcceptLoss() Option {
	return func(s *redisStore) { s.lossAccepted = true }
}

// CheckDurable implements [store.Volatile], by what the server said when the store was opened.
func (s *redisStore) CheckDurable() error {
	if s.loss == nil {
		return nil
	}
	return fmt.Errorf("redisstore: %w, or pass redisstore.AcceptLoss() to redisstore.New", s.loss)
}

var infoScript = redis.NewScript(`return {redis.call('INFO')}`)

// findLoss says why the server may lose what it has confirmed. It reads INFO, since hosted services take CONFIG away.
func (s *redisStore) findLoss(ctx context.Context) error {
	answer, err := s.run(ctx, infoScript, []string{formatKey})
	if err != nil {
		return fmt.Errorf("it is not known whether this Redis keeps what it is given (%w); add +info to the user's ACL", err)
	}
	info := map[string]string{}
	for line := range strings.Lines(answer[0]) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		info[name] = value
	}
	policy, replicas := info["maxmemory_policy"], info["connected_slaves"]
	switch {
	case strings.HasPrefix(policy, "allkeys-") && info["maxmemory"] != "0":
		return fmt.Errorf("this Redis has the maxmemory-policy %s, and would evict instances when it is full; set noeviction or a volatile-* policy", policy)
	case info["aof_enabled"] != "1" && (replicas == "" || replicas == "0"):
		return errors.New("this Redis has neither an append-only file nor a replica, and a crash would lose instances; set appendonly yes")
	}
	return nil
}
