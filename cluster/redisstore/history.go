package redisstore

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster/store"
)

func encodePosition(p store.Position) string { return stamp(p.Scheduled) + sortable(p.Serial) + p.Key }

func decodeEntry(position, value string) store.Entry {
	recorded, rest, _ := strings.Cut(value, separator)
	outcome, data, _ := strings.Cut(rest, separator)
	return store.Entry{
		Position: store.Position{
			Scheduled: parseStamp(position[:numberWidth]),
			Serial:    parseSortable(position[numberWidth : 2*numberWidth]),
			Key:       position[2*numberWidth:],
		},
		Recorded: parseStamp(recorded), Outcome: outcome, Data: data,
	}
}

// entryFunctions take a field of the hash entries, and its value.
const entryFunctions = `
-- These are the members of the set order: one for each filter that a query may have.
local function listings(field, value)
  local name, position = string.match(field, '^(%Z*)%z(.*)')
  local key, outcome = string.sub(position, 2 * numberWidth + 1), string.match(value, '%z(%Z*)') or ''
  local function under(k, o) return name .. '\0' .. k .. '\0' .. o .. '\0' .. position end
  return under('', ''), under('', outcome), under(key, ''), under(key, outcome)
end

local function record(field, value)
  if redis.call('HGET', entries, field) then return end
  local all, byOutcome, byKey, byBoth = listings(field, value)
  redis.call('HSET', entries, field, value)
  redis.call('ZADD', order, 0, all, 0, byOutcome, 0, byKey, 0, byBoth)
  redis.call('ZADD', recorded, 0, string.sub(value, 1, numberWidth) .. field)
end

local function erase(field)
  local value = redis.call('HGET', entries, field) or ''
  redis.call('ZREM', order, listings(field, value))
  redis.call('ZREM', recorded, string.sub(value, 1, numberWidth) .. field)
  redis.call('HDEL', entries, field)
end`

var historyScript = redis.NewScript(layout + `
local name, key, outcome, from, before, limit = unpack(ARGV)
local prefix, answer = name .. '\0' .. key .. '\0' .. outcome .. '\0', {}
for _, member in ipairs(redis.call('ZREVRANGEBYLEX', order, '(' .. prefix .. before, '[' .. prefix .. from, 'LIMIT', 0, limit)) do
  local position = string.sub(member, #prefix + 1)
  local value = redis.call('HGET', entries, name .. '\0' .. position)
  if value then
    answer[#answer + 1] = position
    answer[#answer + 1] = value
  end
end
return answer`)

func (s *redisStore) History(ctx context.Context, namespace string, q store.HistoryQuery) (entries []store.Entry, err error) {
	answer, err := s.run(ctx, historyScript, keys(namespace), q.Name, q.Key, q.Outcome, stamp(q.From), encodePosition(q.Before), strconv.Itoa(q.Limit))
	for i := 0; i < len(answer); i += 2 {
		entries = append(entries, decodeEntry(answer[i], answer[i+1]))
	}
	return entries, err
}

var pruneScript = redis.NewScript(onceFunction + layout + entryFunctions + `
return once(function()
  local old = redis.call('ZRANGEBYLEX', recorded, '-', '(' .. ARGV[1], 'LIMIT', 0, ARGV[2])
  for _, member in ipairs(old) do
    erase(string.sub(member, numberWidth + 1))
    redis.call('ZREM', recorded, member)
  end
  return {tostring(#old)}
end)`)

func (s *redisStore) Prune(ctx context.Context, namespace string, before time.Time, limit int) (int, error) {
	return number(s.runOnce(ctx, pruneScript, namespace, stamp(before), strconv.Itoa(limit)))
}

// An entry has several members in the range, so it takes one at a time.
var eraseScript = redis.NewScript(onceFunction + layout + entryFunctions + `
return once(function()
  local name, prefix, limit = ARGV[1] .. '\0', ARGV[2], tonumber(ARGV[3])
  local removed = 0
  while removed < limit do
    local member = redis.call('ZRANGEBYLEX', order, '[' .. name .. prefix, '(' .. name .. prefix .. '\255', 'LIMIT', 0, 1)[1]
    if not member then break end
    erase(name .. string.match(member, '%Z*$'))
    redis.call('ZREM', order, member)
    removed = removed + 1
  end
  return {tostring(removed)}
end)`)

func (s *redisStore) Erase(ctx context.Context, namespace, name, prefix string, limit int) (int, error) {
	return number(s.runOnce(ctx, eraseScript, namespace, name, prefix, strconv.Itoa(limit)))
}

// number reads the answer of a script that counts.
func number(answer []string, err error) (int, error) {
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(answer[0])
}
