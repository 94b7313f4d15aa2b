package redisstore

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster"
)

// A namespace's long history is three keys:
//
//   - The hash history has "recorded outcome data" at each entry's place.
//   - The set order, which is sorted by its text, has each place twice: after a colon, and
//     after the outcome and a colon. Any page is one range of it.
//   - The set recorded has the places by the time of recording, for pruning.

// place identifies an entry by text that sorts as its time and ID do.
func place(name string, scheduled time.Time, id int64) string {
	return fmt.Sprintf("%s\x00%016x%016x", name, uint64(scheduled.UnixMicro())^signBit, uint64(id)^signBit)
}

const signBit = 1 << 63

const recordFunction = `
local function record(place, time, outcome, data)
  if redis.call('HGET', history, place) then return end
  redis.call('HSET', history, place, time .. ' ' .. outcome .. ' ' .. data)
  redis.call('ZADD', order, 0, ':' .. place, 0, outcome .. ':' .. place)
  redis.call('ZADD', recorded, time, place)
end`

// PrepareBatches has no keys to make, but the history needs one more command.
func (s *store) PrepareBatches(ctx context.Context) error {
	return s.checkAllowed(ctx, "zrevrangebylex KEY + -")
}

var readHistoryScript = redis.NewScript(keyNames + `
local prefix, page = ARGV[1] .. ':', {}
for _, member in ipairs(redis.call('ZREVRANGEBYLEX', order, '(' .. prefix .. ARGV[2], '[' .. prefix .. ARGV[3], 'LIMIT', 0, ARGV[4])) do
  local entry = redis.call('HGET', history, string.sub(member, #prefix + 1))
  if entry then page[#page + 1] = string.sub(member, -32) .. entry end
end
return page`)

func (s *store) ReadHistory(ctx context.Context, namespace string, want cluster.HistoryEntryQuery) (page []cluster.HistoryEntry, err error) {
	answer, err := s.run(ctx, readHistoryScript, keys(namespace),
		[]string{want.Outcome, place(want.Name, want.Before, want.BeforeID), place(want.Name, want.From, 0), strconv.Itoa(want.Limit)})
	for _, text := range answer {
		scheduled, _ := strconv.ParseUint(text[:16], 16, 64)
		id, _ := strconv.ParseUint(text[16:32], 16, 64)
		recorded, rest, _ := strings.Cut(text[32:], " ")
		outcome, data, _ := strings.Cut(rest, " ")
		page = append(page, cluster.HistoryEntry{
			Scheduled: time.UnixMicro(int64(scheduled ^ signBit)), ID: int64(id ^ signBit), Recorded: instant(recorded), Outcome: outcome, Data: data,
		})
	}
	return page, err
}

var pruneHistoryScript = once(keyNames + `
local old = redis.call('ZRANGEBYSCORE', recorded, '-inf', '(' .. ARGV[1], 'LIMIT', 0, ARGV[2])
for _, place in ipairs(old) do
  local outcome = string.match(redis.call('HGET', history, place) or '', ' (%S*)') or ''
  redis.call('ZREM', order, ':' .. place, outcome .. ':' .. place)
  redis.call('ZREM', recorded, place)
  redis.call('HDEL', history, place)
end
return {tostring(#old)}`)

func (s *store) PruneHistory(ctx context.Context, namespace string, before time.Time, limit int) (int, error) {
	answer, err := s.runOnce(ctx, pruneHistoryScript, namespace, keys(namespace), []string{strconv.FormatInt(before.UnixMicro(), 10), strconv.Itoa(limit)})
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(answer[0])
}
