package redisstore

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/internal/annex"
)

// keys gives what a script knows by the names in [keyNames].
func keys(namespace string) []string {
	all := []string{"rows", "due", "annexes", "history", "history:order", "history:recorded"}
	for i, name := range all {
		all[i] = key(namespace, name)
	}
	return all
}

// The hash rows has "version due data" for each name, and the set dues has the names by due
// time. The hash annexes is by name too. The others are described in history.go.
const keyNames = `
local rows, dues, annexes, history, order, recorded = unpack(KEYS)`

// never stands for the zero time.
const never = "-"

func micros(t time.Time) string {
	if t.IsZero() {
		return never
	}
	return strconv.FormatInt(t.UnixMicro(), 10)
}

func instant(micros string) time.Time {
	n, err := strconv.ParseInt(micros, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMicro(n)
}

func parse(name, value string) cluster.Row {
	version, rest, _ := strings.Cut(value, " ")
	due, data, _ := strings.Cut(rest, " ")
	row := cluster.Row{Name: name, Due: instant(due), Data: data}
	if row.Version, _ = strconv.ParseInt(version, 10, 64); row.Version == 0 {
		row.Version, row.Data = 1, value // for the scheduler to report as damaged
	}
	return row
}

var pollScript = redis.NewScript(keyNames + `
local time = redis.call('TIME')
local now = time[1] .. string.format('%06d', time[2])
local limit, of, index, behind, skip = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4]), {}
for i = 5, #ARGV do skip[ARGV[i]] = true end

-- The version is divided in two parts, each of which Lua holds exactly.
local function own(row)
  local version = string.match(row, '^%d+') or '1'
  return ((tonumber(string.sub(version, 1, -10)) or 0) % of * 1e9 + tonumber(string.sub(version, -9))) % of == index
end

-- This visits the rows in a range of due times, until visit returns true. It drops a name that has no row.
local function scan(from, to, page, visit)
  local offset = 0
  repeat
    local found = redis.call('ZRANGEBYSCORE', dues, from, to, 'WITHSCORES', 'LIMIT', offset, page)
    for i = 1, #found, 2 do
      local row = redis.call('HGET', rows, found[i])
      if not row then
        redis.call('ZREM', dues, found[i])
      elseif visit(found[i], tonumber(found[i + 1]), row) then
        return
      else
        offset = offset + 1
      end
    end
    local last = #found < 2 * page
    page = 2 * page
  until last
end

local answer = {now, '-'}
if limit > 0 then
  scan('-inf', now, limit * of, function(name, due, row)
    if skip[name] or not (behind and due <= behind or own(row)) then return false end
    answer[#answer + 1] = name
    answer[#answer + 1] = row
    return #answer == 2 + 2 * limit
  end)
end
scan('(' .. now, of == 1 and '+inf' or string.format('%.0f', now + 2e6), of, function(_, due, row)
  if own(row) then answer[2] = string.format('%.0f', due) end
  return answer[2] ~= '-'
end)
return answer`)

func (s *store) Poll(ctx context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	return s.PollShare(ctx, namespace, limit, skip, cluster.Share{Of: 1})
}

func (s *store) PollShare(ctx context.Context, namespace string, limit int, skip []string, share cluster.Share) (cluster.Poll, error) {
	args := []string{strconv.Itoa(limit), strconv.FormatInt(share.Of, 10), strconv.FormatInt(share.Index, 10), micros(share.Behind)}
	answer, err := s.run(ctx, pollScript, keys(namespace), append(args, skip...))
	if err != nil {
		return cluster.Poll{}, err
	}
	p := cluster.Poll{Now: instant(answer[0]), Next: instant(answer[1])}
	for i := 2; i < len(answer); i += 2 {
		p.Rows = append(p.Rows, parse(answer[i], answer[i+1]))
	}
	return p, nil
}

// The answer has a row and an annex for each name, and empty text for what is missing.
var loadScript = redis.NewScript(keyNames + `
local answer = {}
for i, name in ipairs(ARGV) do
  answer[2 * i - 1] = redis.call('HGET', rows, name) or ''
  answer[2 * i] = annexes and redis.call('HGET', annexes, name) or ''
end
return answer`)

func (s *store) Load(ctx context.Context, namespace string, names []string) (rows []cluster.Row, err error) {
	annexed, err := s.load(ctx, keys(namespace)[:1], names)
	for _, row := range annexed {
		rows = append(rows, row.Row)
	}
	return rows, err
}

func (s *store) LoadAnnexed(ctx context.Context, namespace string, names []string) ([]cluster.AnnexedRow, error) {
	return s.load(ctx, keys(namespace), names)
}

func (s *store) load(ctx context.Context, keys, names []string) (rows []cluster.AnnexedRow, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	answer, err := s.run(ctx, loadScript, keys, names)
	for i := 0; i < len(answer); i += 2 {
		if answer[i] != "" {
			rows = append(rows, cluster.AnnexedRow{Row: parse(names[i/2], answer[i]), Annex: answer[i+1]})
		}
	}
	return rows, err
}

// Each swap is seven arguments, and four more for each of its entries. Its annex follows
// a "=", unless it stays as it is.
var swapScript = once(keyNames + recordFunction + `
local written, i = {}, 1
while i <= #ARGV do
  local name, replaces, version, due, data, annex, entries = unpack(ARGV, i, i + 6)
  local row = redis.call('HGET', rows, name)
  local stored = row and string.match(row, '^%d+')
  local ok = not row or stored == replaces or stored == version
  if ok then
    redis.call('HSET', rows, name, version .. ' ' .. due .. ' ' .. data)
    if due == '-' then redis.call('ZREM', dues, name) else redis.call('ZADD', dues, due, name) end
    if annex == '=' then
      redis.call('HDEL', annexes, name)
    elseif annex ~= '' then
      redis.call('HSET', annexes, name, string.sub(annex, 2))
    end
    for j = 1, entries do record(unpack(ARGV, i + 3 + 4 * j, i + 6 + 4 * j)) end
  end
  written[#written + 1] = ok and '1' or '0'
  i = i + 7 + 4 * entries
end
return written`)

func (s *store) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	return s.SwapAnnexed(ctx, namespace, annex.None(swaps))
}

func (s *store) SwapAnnexed(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap) ([]bool, error) {
	args := make([]string, 0, 7*len(swaps)+1)
	for _, w := range swaps {
		annexArg := ""
		if w.Annex != nil {
			annexArg = "=" + *w.Annex
		}
		args = append(args, w.Name, strconv.FormatInt(w.Replaces, 10), strconv.FormatInt(w.Version, 10), micros(w.Due), w.Data, annexArg, strconv.Itoa(len(w.Entries)))
		for _, e := range w.Entries {
			args = append(args, place(w.Name, e.Scheduled, e.ID), strconv.FormatInt(e.Recorded.UnixMicro(), 10), e.Outcome, e.Data)
		}
	}
	answer, err := s.runOnce(ctx, swapScript, namespace, keys(namespace), args)
	written := make([]bool, len(answer))
	for i := range answer {
		written[i] = answer[i] == "1"
	}
	return written, err
}

var deleteScript = once(keyNames + `
redis.call('ZREM', dues, ARGV[1])
redis.call('HDEL', rows, ARGV[1])
redis.call('HDEL', annexes, ARGV[1])
return {}`)

func (s *store) Delete(ctx context.Context, namespace, name string) error {
	_, err := s.runOnce(ctx, deleteScript, namespace, keys(namespace), []string{name})
	return err
}
