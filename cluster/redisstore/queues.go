package redisstore

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster/store"
)

// earliestFunction gives the first stamp under a queue or name that is not before from, or empty text.
const earliestFunction = `
local function earliest(set, heading, from)
  local prefix = heading .. '\0'
  local member = redis.call('ZRANGEBYLEX', set, '[' .. prefix .. from, '(' .. prefix .. '\255', 'LIMIT', 0, 1)[1]
  return member and string.sub(member, #prefix + 1, #prefix + numberWidth) or ''
end`

var peekScript = redis.NewScript(layout + clock + earliestFunction + `
local answer = {now}
for i, queue in ipairs(ARGV) do answer[i + 1] = earliest(queues, queue, '') end
return answer`)

func (s *redisStore) Peek(ctx context.Context, namespace string, queues []string) (time.Time, []time.Time, error) {
	answer, err := s.run(ctx, peekScript, keys(namespace), queues...)
	if err != nil {
		return time.Time{}, nil, err
	}
	times := make([]time.Time, len(answer))
	for i := range answer {
		times[i] = parseStamp(answer[i])
	}
	return times[0], times[1:], nil
}

// queuedFunction gives rows of a queue, earliest first. The latest due time and the name may be empty.
// It drops a member whose row was removed by hand or evicted, which would otherwise stay due for ever.
const queuedFunction = `
local function queued(queue, latest, name, limit)
  local prefix, found = queue .. '\0', {}
  local from, to = '[' .. prefix, '(' .. prefix .. latest .. '\255'
  local pageSize = name == '' and limit or 1000
  while #found < limit do
    local page = redis.call('ZRANGEBYLEX', queues, from, to, 'LIMIT', 0, pageSize)
    for _, member in ipairs(page) do
      local id = string.sub(member, #prefix + numberWidth + 1)
      if #found < limit and (name == '' or string.match(id, '^%Z*') == name) then
        local row = load(id)
        if row and (row.inQueues == member or row.damaged) then
          row.inQueues = member
          found[#found + 1] = row
        else
          redis.call('ZREM', queues, member)
        end
      end
    end
    if #page < pageSize then break end
    from = '(' .. page[#page]
  end
  return found
end`

var queuedScript = redis.NewScript(layout + rowFunctions + queuedFunction + `
local answer = {}
for _, row in ipairs(queued(ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]))) do give(answer, row) end
return answer`)

func (s *redisStore) Queued(ctx context.Context, namespace string, q store.QueueQuery) ([]store.Row, error) {
	answer, err := s.run(ctx, queuedScript, keys(namespace), q.Queue, optionalStamp(q.Until), q.Name, strconv.Itoa(q.Limit))
	return decodeRows(answer), err
}

var queuesScript = redis.NewScript(layout + `
local answer, latest = {}, ARGV[1]
while #answer < tonumber(ARGV[2]) do
  local member = redis.call('ZRANGEBYLEX', queues, '[' .. latest .. '\1', '+', 'LIMIT', 0, 1)[1]
  if not member then break end
  latest = string.match(member, '^%Z*')
  answer[#answer + 1] = latest
end
return answer`)

func (s *redisStore) Queues(ctx context.Context, namespace, after string, limit int) ([]string, error) {
	return s.run(ctx, queuesScript, keys(namespace), after, strconv.Itoa(limit))
}

// ZLEXCOUNT would be cheaper, but an ACL that lists the store's commands would refuse it.
var countScript = redis.NewScript(layout + clock + `
local queue, name, limit = unpack(ARGV)
local set, prefix, latest = failed, name .. '\0', ''
if queue ~= '' then set, prefix, latest = queues, queue .. '\0', now end
return {tostring(#redis.call('ZRANGEBYLEX', set, '[' .. prefix, '(' .. prefix .. latest .. '\255', 'LIMIT', 0, limit))}`)

func (s *redisStore) Count(ctx context.Context, namespace string, q store.CountQuery) (int, error) {
	return number(s.run(ctx, countScript, keys(namespace), q.Queue, q.FailedOf, strconv.Itoa(q.Limit)))
}

// The receipt has only the IDs, since rows may be large. A repeat leaves out those that someone has written since.
var claimScript = redis.NewScript(onceFunction + layout + clock + rowFunctions + earliestFunction + queuedFunction + `
local queue, limit, version, holder, lease, running = unpack(ARGV)
local claimed = once(function()
  local claim, taken = table.concat({version, running, after(lease), now, holder, ''}, '\0'), {}
  for i, row in ipairs(queued(queue, now, '', tonumber(limit))) do
    save(row, parse(row.id, claim .. string.sub(row.value, row.afterClaim)))
    taken[i] = row.id
  end
  return taken
end)

local answer = {earliest(queues, queue, after(1))}
for _, id in ipairs(claimed) do
  local row = load(id)
  if row and row.version == version then give(answer, row) end
end
return answer`)

// Claim has no use for the request's From, since a claim leaves nothing behind in a sorted set.
func (s *redisStore) Claim(ctx context.Context, namespace string, r store.ClaimRequest) (store.Claimed, error) {
	answer, err := s.runOnce(ctx, claimScript, namespace,
		r.Queue, strconv.Itoa(r.Limit), strconv.FormatInt(r.Version, 10), r.Holder, strconv.FormatInt(r.Lease.Microseconds(), 10), store.Running)
	if err != nil {
		return store.Claimed{}, err
	}
	return store.Claimed{Next: parseStamp(answer[0]), Rows: decodeRows(answer[1:])}, nil
}
