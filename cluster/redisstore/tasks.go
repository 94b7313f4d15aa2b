package redisstore

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster"
)

// keys gives the hash, whose values are "version due data", and the set of names by due time.
func keys(namespace string) []string { return []string{key(namespace, "rows"), key(namespace, "due")} }

var pollScript = redis.NewScript(`
local time = redis.call('TIME')
local now = time[1] .. string.format('%06d', time[2])
local limit, skip = tonumber(ARGV[1]), {}
for i = 2, #ARGV do skip[ARGV[i]] = true end
local later = redis.call('ZRANGEBYSCORE', KEYS[2], '(' .. now, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)
local answer = {now, later[2] and string.format('%.0f', later[2]) or '-'}
for _, name in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', now, 'LIMIT', 0, limit + #ARGV - 1)) do
  if #answer == 2 + 2 * limit then break end
  local row = not skip[name] and redis.call('HGET', KEYS[1], name)
  if row then
    answer[#answer + 1] = name
    answer[#answer + 1] = row
  elseif not skip[name] then
    redis.call('ZREM', KEYS[2], name)
  end
end
return answer`)

var swapScript = once(`
local written = {}
for i = 1, #ARGV, 5 do
  local name, replaces, version, due, data = ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3], ARGV[i + 4]
  local row = redis.call('HGET', KEYS[1], name)
  local stored = row and string.match(row, '^%d+')
  local ok = not row or stored == replaces or stored == version
  if ok then
    redis.call('HSET', KEYS[1], name, version .. ' ' .. due .. ' ' .. data)
    if due == '-' then redis.call('ZREM', KEYS[2], name) else redis.call('ZADD', KEYS[2], due, name) end
  end
  written[#written + 1] = ok and '1' or '0'
end
return written`)

// A missing row is an empty string.
var loadScript = redis.NewScript(`
local rows = {}
for i, name in ipairs(ARGV) do rows[i] = redis.call('HGET', KEYS[1], name) or '' end
return rows`)

var deleteScript = once(`
redis.call('ZREM', KEYS[2], ARGV[1])
redis.call('HDEL', KEYS[1], ARGV[1])
return {}`)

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

func (s *store) Poll(ctx context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	answer, err := s.run(ctx, pollScript, keys(namespace), append([]string{strconv.Itoa(limit)}, skip...))
	if err != nil {
		return cluster.Poll{}, err
	}
	p := cluster.Poll{Now: instant(answer[0]), Next: instant(answer[1])}
	for i := 2; i < len(answer); i += 2 {
		p.Rows = append(p.Rows, parse(answer[i], answer[i+1]))
	}
	return p, nil
}

func (s *store) Load(ctx context.Context, namespace string, names []string) (rows []cluster.Row, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	values, err := s.run(ctx, loadScript, keys(namespace), names)
	for i, value := range values {
		if value != "" {
			rows = append(rows, parse(names[i], value))
		}
	}
	return rows, err
}

func (s *store) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	args := make([]string, 0, 5*len(swaps))
	for _, w := range swaps {
		due := "-"
		if !w.Due.IsZero() {
			due = strconv.FormatInt(w.Due.UnixMicro(), 10)
		}
		args = append(args, w.Name, strconv.FormatInt(w.Replaces, 10), strconv.FormatInt(w.Version, 10), due, w.Data)
	}
	answer, err := s.runOnce(ctx, swapScript, namespace, keys(namespace), args)
	written := make([]bool, len(answer))
	for i := range answer {
		written[i] = answer[i] == "1"
	}
	return written, err
}

func (s *store) Delete(ctx context.Context, namespace, name string) error {
	_, err := s.runOnce(ctx, deleteScript, namespace, keys(namespace), []string{name})
	return err
}
