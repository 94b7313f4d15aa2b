package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster"
)

const (
	format    = 1
	formatKey = "springtime:format"
)

type store struct {
	client  redis.UniversalClient
	callers callers
}

var (
	_ cluster.ShareStore = (*store)(nil)
	_ cluster.BatchStore = (*store)(nil)
)

// New gives a store over a client of one server, of Sentinel or of Redis Cluster. It refuses
// a Ring of several servers, and a user whose ACL lacks a command that the store needs.
func New(ctx context.Context, client redis.UniversalClient) (cluster.Store, error) {
	if client == nil {
		return nil, errors.New("redisstore: the client is nil; pass one from redis.NewClient")
	}
	if ring, ok := client.(interface{ Options() *redis.RingOptions }); ok && len(ring.Options().Addrs) > 1 {
		return nil, errors.New("redisstore: a Ring turns to an empty server when one is down, and every task would start afresh; " +
			"pass a client of the one server that is to keep the tasks, of Sentinel or of Redis Cluster")
	}
	// Scripts are sent by their digest, and in full when the server has forgotten them. Sending
	// this one in full shows that the user may.
	stored, err := client.Eval(ctx, `redis.call('SETNX', KEYS[1], ARGV[1]) return redis.call('GET', KEYS[1])`, []string{formatKey}, format).Int()
	switch {
	case err != nil:
		return nil, fmt.Errorf("redisstore: %s: %w", formatKey, err)
	case stored > format:
		return nil, fmt.Errorf("redisstore: the keys have format %d, and this release reads up to %d; upgrade springtime", stored, format)
	}
	s := &store{client: client}
	if err := s.checkAllowed(ctx, "time", "hget KEY 0", "hset KEY 0 0", "hdel KEY 0", "zadd KEY 0 0", "zrem KEY 0", "zrangebyscore KEY 0 0"); err != nil {
		return nil, err
	}
	return s, nil
}

var deniedScript = redis.NewScript(`
local denied = {}
for _, command in ipairs(ARGV) do
  local words = {}
  for word in string.gmatch(command, '%S+') do words[#words + 1] = word == 'KEY' and KEYS[1] or word end
  local answer = redis.pcall(unpack(words))
  local failure = type(answer) == 'table' and answer.err or ''
  if string.find(failure, "can't run this") or string.find(failure, 'no permissions') then denied[#denied + 1] = words[1] end
end
return denied`)

// checkAllowed tries commands for hashes and sets, with the format's key in place of KEY.
// That is a string, so a command that is allowed changes nothing.
func (s *store) checkAllowed(ctx context.Context, commands ...string) error {
	denied, err := deniedScript.Run(ctx, s.client, []string{formatKey}, commands).StringSlice()
	switch {
	case err != nil:
		return fmt.Errorf("redisstore: %w", err)
	case len(denied) > 0:
		return fmt.Errorf("redisstore: this user may not run every command that the store needs; add +%s to its ACL", strings.Join(denied, " +"))
	}
	return nil
}
