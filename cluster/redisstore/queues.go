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

// queuedFunction gives rows of a queue, earliest first. The group, the latest due time and the name may be empty.
// It drops a member whose row was removed by hand or evicted, which would otherwise stay due for ever.
const queuedFunction = `
local function queued(queue, group, latest, name, limit)
  local set, listing, prefix, found = queues, 'inQueues', queue .. '\0', {}
  if group ~= '' then set, listing, prefix = groups, 'inGroups', prefix .. group .. '\0' end
  local from, to = '[' .. prefix, '(' .. prefix .. latest .. '\255'
  local pageSize = name == '' and limit or 1000
  while #found < limit do
    local page = redis.call('ZRANGEBYLEX', set, from, to, 'LIMIT', 0, pageSize)
    for _, member in ipairs(page) do
      local id = string.sub(member, #prefix + numberWidth + 1)
      if #found < limit and (name == '' or string.match(id, '^%Z*') == name) then
        local row = load(id)
        if row and (row[listing] == member or row.damaged) then
          row[listing] = member
          found[#found + 1] = row
        else
          redis.call('ZREM', set, member)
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
for _, row in ipairs(queued(ARGV[1], '', ARGV[2], ARGV[3], tonumber(ARGV[4]))) do give(answer, row) end
return answer`)

func (s *redisStore) Queued(ctx context.Context, namespace string, q store.QueueQuery) ([]store.Row, error) {
	answer, err := s.run(ctx, queuedScript, keys(namespace), q.Queue, optionalStamp(q.Until), q.Name, strconv.Itoa(q.Limit))
	return decodeRows(answer), err
}

// headingsFunction names the queues, or the groups under a queue's prefix, and skips from each to the next.
const headingsFunction = `
local function headings(set, prefix, latest, limit)
  local answer = {}
  while #answer < tonumber(limit) do
    local member = redis.call('ZRANGEBYLEX', set, '[' .. prefix .. latest .. '\1', '(' .. prefix .. '\255', 'LIMIT', 0, 1)[1]
    if not member then break end
    latest = string.match(member, '^%Z*', #prefix + 1)
    answer[#answer + 1] = latest
  end
  return answer
end`

var queuesScript = redis.NewScript(layout + headingsFunction + `
return headings(queues, '', ARGV[1], ARGV[2])`)

func (s *redisStore) Queues(ctx context.Context, namespace, after string, limit int) ([]string, error) {
	return s.run(ctx, queuesScript, keys(namespace), after, strconv.Itoa(limit))
}

var groupsScript = redis.NewScript(layout + headingsFunction + `
return headings(groups, ARGV[1] .. '\0', ARGV[2], ARGV[3])`)

func (s *redisStore) Groups(ctx context.Context, namespace string, q store.GroupQuery) ([]string, error) {
	return s.run(ctx, groupsScript, keys(namespace), q.Queue, q.After, strconv.Itoa(q.Limit))
}

// ZLEXCOUNT would be cheaper, but an ACL that lists the store's commands would refuse it.
var countScript = redis.NewScript(layout + clock + `
local queue, name, later, limit = unpack(ARGV, 1, 4)
local count, from, latest = 0, '', now
local function add(set, heading)
  local prefix = heading .. '\0'
  count = count + #redis.call('ZRANGEBYLEX', set, '[' .. prefix .. from, '(' .. prefix .. latest .. '\255', 'LIMIT', 0, limit - count)
end
if later == 'true' then from, latest = after(1), '' end
if queue == '' then
  from, latest = '', ''
  add(failed, name)
elseif #ARGV == 4 then
  add(queues, queue)
else
  for i = 5, #ARGV do add(groups, queue .. '\0' .. ARGV[i]) end
end
return {tostring(count)}`)

func (s *redisStore) Count(ctx context.Context, namespace string, q store.CountQuery) (int, error) {
	args := append([]string{q.Queue, q.FailedOf, strconv.FormatBool(q.Later), strconv.Itoa(q.Limit)}, q.Groups...)
	return number(s.run(ctx, countScript, keys(namespace), args...))
}

// The arguments end with groups and their limits, where the empty group stands for the whole queue.
// The receipt has only the IDs, since rows may be large. A repeat leaves out those that someone has written since.
var claimScript = redis.NewScript(onceFunction + layout + clock + rowFunctions + earliestFunction + queuedFunction + `
local queue, version, holder, lease, running = unpack(ARGV, 1, 5)
local claimed = once(function()
  local claim, taken = table.concat({version, running, after(lease), now, holder, '', ''}, '\0'), {}
  for i = 6, #ARGV, 2 do
    for _, row in ipairs(queued(queue, ARGV[i], now, '', tonumber(ARGV[i + 1]))) do
      save(row, parse(row.id, claim .. string.sub(row.value, row.afterClaim)))
      taken[#taken + 1] = row.id
    end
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
	args := []string{r.Queue, strconv.FormatInt(r.Version, 10), r.Holder, strconv.FormatInt(r.Lease.Microseconds(), 10), store.Running}
	if len(r.Groups) == 0 {
		args = append(args, "", strconv.Itoa(r.Limit))
	}
	for _, g := range r.Groups {
		args = append(args, g.Group, strconv.Itoa(g.Limit))
	}
	answer, err := s.runOnce(ctx, claimScript, namespace, args...)
	if err != nil {
		return store.Claimed{}, err
	}
	return store.Claimed{Next: parseStamp(answer[0]), Rows: decodeRows(answer[1:])}, nil
}
