package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster/store"
)

// swapFunction applies the swap whose arguments, from [appendSwap], begin at i. It tells whether it
// did, and where the next begins.
const swapFunction = clock + `
local function allows(row, replaces, before) return (row and row.version or '0') == replaces and (before == '' or now < before) end

local function endOf(i) return i + 7 + 2 * ARGV[i + 6] end

local function swap(i)
  local id, replaces, before, action, value, newData = unpack(ARGV, i, i + 5)
  local firstEntry, following = i + 7, endOf(i)
  local old = load(id)
  if not allows(old, replaces, before) then return false, following end

  save(old, action ~= 'remove' and parse(id, value))
  if action == 'write' and newData ~= '' then
    redis.call('HSET', data, id, newData)
  elseif old and action ~= 'keepData' then
    redis.call('HDEL', data, id)
  end
  for j = firstEntry, following - 1, 2 do record(ARGV[j], ARGV[j + 1]) end
  return true, following
end`

func appendSwap(args []string, w store.Swap) []string {
	action, value, data := "write", encodeRow(w.Row), w.Data
	switch {
	case w.Remove:
		action, value, data = "remove", "", ""
	case w.KeepData:
		action, data = "keepData", ""
	}
	args = append(args, join(w.Name, w.Key), strconv.FormatInt(w.Replaces, 10), optionalStamp(w.Before), action, value, data, strconv.Itoa(len(w.Entries)))
	for _, e := range w.Entries {
		args = appendEntry(args, w.Name, e)
	}
	return args
}

// appendEntry adds the field and the value that the function record takes.
func appendEntry(args []string, name string, e store.Entry) []string {
	return append(args, join(name, encodePosition(e.Position)), join(stamp(e.Recorded), e.Outcome, e.Data))
}

var swapScript = redis.NewScript(onceFunction + layout + rowFunctions + entryFunctions + swapFunction + `
return once(function()
  local answer, i = {}, 1
  while i <= #ARGV do
    local written, following = swap(i)
    answer[#answer + 1] = written and '1' or '0'
    i = following
  end
  return answer
end)`)

func (s *redisStore) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	return s.runSwaps(ctx, swapScript, namespace, swaps)
}

var swapPairsScript = redis.NewScript(onceFunction + layout + rowFunctions + entryFunctions + swapFunction + `
return once(function()
  local answer, first = {}, 1
  while first <= #ARGV do
    local second = endOf(first)
    local written = allows(load(ARGV[second]), ARGV[second + 1], ARGV[second + 2]) and swap(first) and swap(second)
    answer[#answer + 1] = written and '1' or '0'
    first = endOf(second)
  end
  return answer
end)`)

func (s *redisStore) SwapPairs(ctx context.Context, namespace string, pairs [][2]store.Swap) ([]bool, error) {
	var swaps []store.Swap
	for _, pair := range pairs {
		swaps = append(swaps, pair[:]...)
	}
	return s.runSwaps(ctx, swapPairsScript, namespace, swaps)
}

func (s *redisStore) runSwaps(ctx context.Context, script *redis.Script, namespace string, swaps []store.Swap) ([]bool, error) {
	var args []string
	for _, w := range swaps {
		w.ClaimedAt, w.Holder = time.Time{}, ""
		args = appendSwap(args, w)
	}
	answer, err := s.runOnce(ctx, script, namespace, args...)
	if err != nil {
		return nil, err
	}
	written := make([]bool, len(answer))
	for i := range answer {
		written[i] = answer[i] == "1"
	}
	return written, nil
}

var errTransaction = fmt.Errorf("redisstore: %w: Redis cannot join a database's transaction; leave the option out, or keep instances in that database", errors.ErrUnsupported)

func (s *redisStore) Put(ctx context.Context, namespace string, tx store.Tx, swaps []store.Swap) ([]bool, error) {
	if tx != nil {
		return nil, errTransaction
	}
	return s.Swap(ctx, namespace, swaps)
}

var getScript = redis.NewScript(layout + clock + rowFunctions + `
local answer = {now}
for _, id in ipairs(ARGV) do give(answer, load(id)) end
return answer`)

func (s *redisStore) Get(ctx context.Context, namespace string, tx store.Tx, ids []store.ID) (time.Time, []store.Row, error) {
	if tx != nil {
		return time.Time{}, nil, errTransaction
	}
	args := make([]string, len(ids))
	for i, id := range ids {
		args[i] = join(id.Name, id.Key)
	}
	answer, err := s.run(ctx, getScript, keys(namespace), args...)
	if err != nil {
		return time.Time{}, nil, err
	}
	return parseStamp(answer[0]), decodeRows(answer[1:]), nil
}

// The byte 255 is in no UTF-8, so it ends the range of all that has a prefix.
var listScript = redis.NewScript(layout + rowFunctions + `
local name, from, onlyFailed, limit = unpack(ARGV)
local set, prefix, answer = onlyFailed == 'true' and failed or ids, name .. '\0', {}
for _, id in ipairs(redis.call('ZRANGEBYLEX', set, '[' .. prefix .. from, '(' .. prefix .. '\255', 'LIMIT', 0, limit)) do
  give(answer, load(id))
end
return answer`)

func (s *redisStore) List(ctx context.Context, namespace string, q store.ListQuery) ([]store.Row, error) {
	answer, err := s.run(ctx, listScript, keys(namespace), q.Name, q.From, strconv.FormatBool(q.Failed), strconv.Itoa(q.Limit))
	return decodeRows(answer), err
}

var owedScript = redis.NewScript(layout + earliestFunction + `
return {earliest(owed, ARGV[1], '')}`)

func (s *redisStore) Owed(ctx context.Context, namespace, name string) (time.Time, error) {
	answer, err := s.run(ctx, owedScript, keys(namespace), name)
	if err != nil {
		return time.Time{}, err
	}
	return parseStamp(answer[0]), nil
}
