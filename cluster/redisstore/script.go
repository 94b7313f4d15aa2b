package redisstore

import (
	"context"
	"crypto/rand"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"
)

// run sends a script. Every call is one, even if it only reads: a Cluster client with ReadOnly would
// send a plain read to a replica, which may be behind.
func (s *redisStore) run(ctx context.Context, script *redis.Script, keys []string, args ...string) ([]string, error) {
	return await(ctx, func() *redis.Cmd { return script.Run(ctx, s.client, keys, args) })
}

// await gives the answer to a command, unless ctx ends first. By default go-redis waits for
// a reply until its own timeout, and no option makes it notice a cancellation.
func await(ctx context.Context, send func() *redis.Cmd) ([]string, error) {
	answered := make(chan *redis.Cmd, 1)
	go func() { answered <- send() }()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case cmd := <-answered:
		if err := cmd.Err(); err != nil {
			return nil, withACLFix(err)
		}
		return cmd.StringSlice()
	}
}

// onceFunction makes a script safe against go-redis, which sends a command again when its reply is
// lost. The function once calls write and keeps its list of texts in a receipt, and on a repeat only
// reads that. Send such a script with [redisStore.runOnce].
const onceFunction = `
local receipt, call = table.remove(KEYS), table.remove(ARGV)
local function once(write)
  local last = redis.call('HGET', receipt, 'call')
  if last == call then return cjson.decode(redis.call('HGET', receipt, 'answer')) end
  if last and tonumber(last) > tonumber(call) then error('the caller has given this call up') end
  local answer = write()
  redis.call('HSET', receipt, 'call', call, 'answer', cjson.encode(answer))
  redis.call('EXPIRE', receipt, 600)
  return answer
end`

func (s *redisStore) runOnce(ctx context.Context, script *redis.Script, namespace string, args ...string) ([]string, error) {
	c := s.callers.take()
	c.calls++
	defer s.callers.put(c)
	return s.run(ctx, script, append(keys(namespace), key(namespace, "receipt:"+c.id)), append(args, strconv.Itoa(c.calls))...)
}

// A caller waits for one call at a time, so that it needs only one receipt.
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
