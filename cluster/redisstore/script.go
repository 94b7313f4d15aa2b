package redisstore

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Every call is a script, even one that only reads: a Cluster client with ReadOnly would send
// a plain read to a replica, which may be behind. Numbers stay strings in the scripts, since
// Lua would round them.

// key gives one of a namespace's keys, which are all in one hash slot. The prefix within the
// braces keeps the hash tag from being empty.
func key(namespace, name string) string { return "{springtime:" + namespace + "}:" + name }

func (s *store) run(ctx context.Context, script *redis.Script, keys, args []string) ([]string, error) {
	answer, err := script.Run(ctx, s.client, keys, args).StringSlice()
	if redis.HasErrorPrefix(err, "NOPERM") {
		return nil, fmt.Errorf("%w; allow this user the keys ~{springtime:*", err)
	}
	return answer, err
}

// once makes a script that writes safe against go-redis, which sends a command again when its
// reply is lost. The script leaves its answer as a receipt, and a repeat only reads that.
// Call it with [store.runOnce]. A receipt that may not expire is better than none.
func once(body string) *redis.Script {
	return redis.NewScript(`
local receipt, call = table.remove(KEYS), table.remove(ARGV)
local last = redis.call('HGET', receipt, 'call')
if last == call then return cjson.decode(redis.call('HGET', receipt, 'answer')) end
if last and tonumber(last) > tonumber(call) then return redis.error_reply('ERR the caller has given this call up') end
local answer = (function() ` + body + ` end)()
redis.call('HSET', receipt, 'call', call, 'answer', cjson.encode(answer))
redis.pcall('EXPIRE', receipt, 600)
return answer`)
}

// A caller makes one call at a time, so that it needs only one receipt.
type caller struct {
	id    string
	calls int
}

// callers are those that are between calls.
type callers struct {
	mu   sync.Mutex
	idle []caller
}

func (c *callers) take() caller {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return caller{id: rand.Text()}
	}
	last := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	return last
}

func (c *callers) put(idle caller) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, idle)
}

func (s *store) runOnce(ctx context.Context, script *redis.Script, namespace string, keys, args []string) ([]string, error) {
	c := s.callers.take()
	c.calls++
	defer s.callers.put(c)
	return s.run(ctx, script, append(keys, key(namespace, "receipt:"+c.id)), append(args, strconv.Itoa(c.calls)))
}
