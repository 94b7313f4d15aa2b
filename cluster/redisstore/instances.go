package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster"
)

var _ cluster.InstanceStore = (*store)(nil)

// instanceKeys gives what a script knows by the names in [instanceRows]. The method comes last
// in each, so that no two methods share one.
func instanceKeys(namespace, method string) []string {
	all := []string{"rows", "keys", "failed", "due0", "due1", "due2", "due3"}
	for i, name := range all {
		all[i] = key(namespace, "instances:"+name+":"+method)
	}
	return all
}

const clock = `
local time = redis.call('TIME')
local now = time[1] .. string.format('%06d', time[2])
local function after(micros) return string.format('%.0f', now + micros) end`

// The hash rows has a JSON object of strings for each key. The sets keys and failed have the keys
// in byte order, and each phase has a set of them by due time.
const instanceRows = clock + `
local rows, keys, failed = unpack(KEYS)
local waiting, claimed, givenUp = '0', '2', '3'
local function dues(phase) return KEYS[4 + phase] end

local function load(key)
  local ok, row = pcall(cjson.decode, redis.call('HGET', rows, key))
  return ok and type(row) == 'table' and row.phase and row or nil
end

-- This takes a row out of the sets of its phase, before it is changed.
local function unlist(key, row)
  redis.call('ZREM', dues(row.phase), key)
  if row.phase == givenUp then redis.call('ZREM', failed, key) end
end

local function save(key, row)
  redis.call('HSET', rows, key, cjson.encode(row))
  if row.due ~= '-' then redis.call('ZADD', dues(row.phase), row.due, key) end
  if row.phase == givenUp then redis.call('ZADD', failed, 0, key) end
end

local function remove(key)
  redis.call('HDEL', rows, key)
  redis.call('ZREM', keys, key)
end

local answer = {}
local function give(key, row)
  if not row then return end
  for _, text in ipairs({key, row.version, row.schedule, row.data, row.generation, row.since, row.phase, row.due, row.state,
    row.claim or '', row.holder or '', row.claimStart or '', row.claimGeneration or ''}) do answer[#answer + 1] = text end
end`

// instanceFields is how many texts give adds for a row.
const instanceFields = 13

func decimal[N ~int | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func integer(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // The scripts give nothing for a claim that a row has never had.
	return n
}

func parseInstances(answer []string, err error) (rows []cluster.InstanceRow, _ error) {
	for f := range slices.Chunk(answer, instanceFields) {
		rows = append(rows, cluster.InstanceRow{
			Key: f[0], Version: integer(f[1]), Schedule: f[2], Data: f[3], Generation: integer(f[4]), Since: instant(f[5]),
			Phase: cluster.InstancePhase(integer(f[6])), Due: instant(f[7]), State: f[8],
			Claim: cluster.InstanceClaim{ID: integer(f[9]), Holder: f[10], Start: instant(f[11]), Generation: integer(f[12])},
		})
	}
	return rows, err
}

func (s *store) PrepareInstances(ctx context.Context) error {
	return s.checkAllowed(ctx, "zrangebylex KEY - +")
}

var putScript = once(instanceRows + `
local key, version, schedule, data, recurring, ifAbsent, due, delay = unpack(ARGV)
local row = load(key)
local exists = row and row.schedule ~= ''
if exists and ifAbsent == 'true' or not exists and schedule == '' then return {'false'} end
if row then unlist(key, row) else row = {state = ''} end
if schedule == '' and row.phase ~= claimed then
  remove(key)
  return {'true'}
end
if recurring ~= 'true' or row.schedule ~= schedule then
  row.generation, row.since = version, now
  if row.phase ~= claimed then row.phase, row.due = waiting, due == '-' and after(delay) or due end
end
if schedule == '' then row.state = '' end
row.version, row.schedule, row.data = version, schedule, data
redis.call('ZADD', keys, 0, key)
save(key, row)
return {'true'}`)

func (s *store) PutInstance(ctx context.Context, namespace, method string, put cluster.InstancePut) (bool, error) {
	if put.Tx != nil {
		return false, fmt.Errorf("redisstore: %w: Redis cannot join a database's transaction; leave the option out, or keep instances in that database", errors.ErrUnsupported)
	}
	answer, err := s.runOnce(ctx, putScript, namespace, instanceKeys(namespace, method), []string{
		put.Key, decimal(put.Version), put.Schedule, put.Data, strconv.FormatBool(put.Recurring), strconv.FormatBool(put.IfAbsent),
		micros(put.Due), decimal((put.Delay + time.Microsecond - 1).Microseconds()),
	})
	return slices.Contains(answer, "true"), err
}

// peekScript takes the four sets of due times of each method.
var peekScript = redis.NewScript(clock + `
local answer = {now}
local function first(set, from)
  local due = redis.call('ZRANGEBYSCORE', set, from, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2]
  answer[#answer + 1] = due and string.format('%.0f', due) or '-'
end
for i, set in ipairs(KEYS) do
  if i % 4 == 1 then first(set, '(' .. now) end
  first(set, '-inf')
end
return answer`)

func (s *store) PeekInstances(ctx context.Context, namespace string, methods []string) (now time.Time, peeks []cluster.InstancePeek, _ error) {
	var sets []string
	for _, method := range methods {
		sets = append(sets, instanceKeys(namespace, method)[3:]...)
	}
	answer, err := s.run(ctx, peekScript, sets, nil)
	if err != nil {
		return now, nil, err
	}
	for times := range slices.Chunk(answer[1:], 5) {
		peeks = append(peeks, cluster.InstancePeek{
			Next: instant(times[0]), Waiting: instant(times[1]), Asked: instant(times[2]), Claimed: instant(times[3]), Failed: instant(times[4]),
		})
	}
	return instant(answer[0]), peeks, nil
}

var claimScript = once(instanceRows + `
local from, limit, id, holder, lease = unpack(ARGV)
for _, key in ipairs(redis.call('ZRANGEBYSCORE', dues(from), '-inf', now, 'LIMIT', 0, limit)) do
  local row = load(key)
  unlist(key, {phase = from})
  if row then
    row.version, row.phase, row.due = id, claimed, after(lease)
    row.claim, row.holder, row.claimStart, row.claimGeneration = id, holder, now, row.generation
    save(key, row)
    give(key, row)
  end
end
return answer`)

func (s *store) ClaimInstances(ctx context.Context, namespace, method string, want cluster.InstanceClaimRequest) ([]cluster.InstanceRow, error) {
	return parseInstances(s.runOnce(ctx, claimScript, namespace, instanceKeys(namespace, method),
		[]string{decimal(want.Phase), decimal(want.Limit), decimal(want.ID), want.Holder, decimal(want.Lease.Microseconds())}))
}

var listScript = redis.NewScript(instanceRows + `
local set = ARGV[2] == 'true' and failed or keys
for _, key in ipairs(redis.call('ZRANGEBYLEX', set, '[' .. ARGV[1], '+', 'LIMIT', 0, ARGV[3])) do give(key, load(key)) end
return answer`)

func (s *store) ListInstances(ctx context.Context, namespace, method, from string, failed bool, limit int) ([]cluster.InstanceRow, error) {
	return parseInstances(s.run(ctx, listScript, instanceKeys(namespace, method), []string{from, strconv.FormatBool(failed), decimal(limit)}))
}

var claimedScript = redis.NewScript(instanceRows + `
for _, key in ipairs(redis.call('ZRANGEBYSCORE', dues(claimed), '-inf', '+inf')) do give(key, load(key)) end
return answer`)

func (s *store) ClaimedInstances(ctx context.Context, namespace, method string) ([]cluster.InstanceRow, error) {
	return parseInstances(s.run(ctx, claimedScript, instanceKeys(namespace, method), nil))
}

var swapInstancesScript = once(instanceRows + `
for i = 1, #ARGV, 7 do
  local key, replaces, removes, version, phase, due, state = unpack(ARGV, i, i + 6)
  local row = load(key)
  if row and row.version == replaces then
    unlist(key, row)
    row.version, row.phase, row.due, row.state = version, phase, due, state
    if removes == 'true' then remove(key) else save(key, row) end
    answer[#answer + 1] = key
  end
end
return answer`)

func (s *store) SwapInstances(ctx context.Context, namespace, method string, swaps []cluster.InstanceSwap) ([]string, error) {
	args := make([]string, 0, 7*len(swaps))
	for _, w := range swaps {
		args = append(args, w.Key, decimal(w.Replaces), strconv.FormatBool(w.Remove), decimal(w.Version), decimal(w.Phase), micros(w.Due), w.State)
	}
	return s.runOnce(ctx, swapInstancesScript, namespace, instanceKeys(namespace, method), args)
}
