package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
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
	// Scripts are sent by their digest, and in full when the server has forgotten them.
	answer, err := openScript.Eval(ctx, client, []string{formatKey}, format).StringSlice()
	if err == nil {
		err = openScript.Run(ctx, client, []string{formatKey}, format).Err()
	}
	if err != nil {
		return nil, fmt.Errorf("redisstore: %s: %w", formatKey, err)
	}
	switch stored, err := strconv.Atoi(answer[0]); {
	case err != nil:
		return nil, fmt.Errorf("redisstore: %s: %w", formatKey, err)
	case stored > format:
		return nil, fmt.Errorf("redisstore: the keys have format %d, and this release reads up to %d; upgrade springtime", stored, format)
	case len(answer) > 1:
		return nil, fmt.Errorf("redisstore: this user may not run every command that the store needs; add +%s to its ACL", strings.Join(answer[1:], " +"))
	}
	return &store{client: client}, nil
}

// openScript gives the format, and then the commands that are denied. It tries each on the
// format's key, where one that is allowed changes nothing, because that is a string.
var openScript = redis.NewScript(`
local k = KEYS[1]
redis.call('SETNX', k, ARGV[1])
local answer = {redis.call('GET', k)}
for _, command in ipairs({{'time'}, {'hget', k, 0}, {'hset', k, 0, 0}, {'hdel', k, 0}, {'zadd', k, 0, 0}, {'zrem', k, 0}, {'zrangebyscore', k, 0, 0}}) do
  local failure = redis.pcall(unpack(command)).err
  if failure and not string.find(failure, 'WRONGTYPE') then answer[#answer + 1] = command[1] end
end
return answer`)
