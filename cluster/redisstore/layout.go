package redisstore

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// layout begins each script. A namespace has these keys. Below, a slash stands for NUL, which no text has.
//
//	rows      hash  ID → version/queue/due/claimedAt/holder/group/failed/owedSince/state, where an ID is name/key
//	data      hash  ID → data, apart so that a run does not rewrite it
//	ids       set   ID
//	failed    set   ID
//	owed      set   name/owedSince key
//	queues    set   queue/due ID
//	groups    set   queue/group/due ID
//	entries   hash  name/position → recorded/outcome/data, where a position is scheduled serial key
//	order     set   name/key/outcome/position, and the same with the key, the outcome or both left empty
//	recorded  set   recorded name/position
//
// The sets are sorted by their text, so each query is one range of one. All queues share a set,
// because a script must be given its keys, and the caller of a swap does not know the old queue.
const layout = `
local rows, data, ids, failed, owed, queues, groups, entries, order, recorded = unpack(KEYS)
local numberWidth = 19`

// keys gives what a script knows by the names in [layout].
func keys(namespace string) []string {
	all := []string{"rows", "data", "ids", "failed", "owed", "queues", "groups", "entries", "order", "recorded"}
	for i, name := range all {
		all[i] = key(namespace, name)
	}
	return all
}

// key gives one of a namespace's keys, which are all in one hash slot. The prefix within the
// braces keeps the hash tag from being empty.
func key(namespace, name string) string { return "{springtime:" + namespace + "}:v2:" + name }

const separator = "\x00"

func join(fields ...string) string { return strings.Join(fields, separator) }

// A sortable number has numberWidth characters. A negative one is a minus sign, and then how far it
// is above lowestNumber.
const (
	numberWidth  = 19
	lowestNumber = -1e18
)

// sortable writes a number so that its text sorts as it does. Scripts leave it as text, since Lua would round it.
func sortable(n int64) string {
	if n < 0 {
		return fmt.Sprintf("-%018d", max(n, lowestNumber)-lowestNumber)
	}
	return fmt.Sprintf("%019d", n)
}

func parseSortable(text string) int64 {
	digits, negative := strings.CutPrefix(text, "-")
	n, _ := strconv.ParseInt(digits, 10, 64) // Only this package writes them.
	if negative {
		return n + lowestNumber
	}
	return n
}

func stamp(t time.Time) string { return sortable(t.UnixMicro()) }

// optionalStamp is empty for the zero time.
func optionalStamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return stamp(t)
}

func parseStamp(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	return time.UnixMicro(parseSortable(text))
}

// clock gives a script the present as a stamp, and a way to add microseconds to it.
const clock = `
local time = redis.call('TIME')
local function after(micros) return string.format('%019.0f', time[1] * 1e6 + time[2] + micros) end
local now = after(0)`

// encodeRow gives a value for the hash rows.
func encodeRow(r store.Row) string {
	failed := ""
	if r.Failed {
		failed = "failed"
	}
	return join(strconv.FormatInt(r.Version, 10), r.Queue, optionalStamp(r.Due), optionalStamp(r.ClaimedAt), r.Holder,
		r.Group, failed, optionalStamp(r.OwedSince), r.State)
}

// decodeRows reads an ID, a value of the hash rows and the data for each row.
func decodeRows(answer []string) (rows []store.Row) {
	for i := 0; i < len(answer); i += 3 {
		name, key, _ := strings.Cut(answer[i], separator)
		fields := strings.SplitN(answer[i+1], separator, 9)
		version, _ := strconv.ParseInt(fields[0], 10, 64) // The script has matched the value.
		rows = append(rows, store.Row{
			ID: store.ID{Name: name, Key: key}, Version: version, Queue: fields[1], Due: parseStamp(fields[2]),
			ClaimedAt: parseStamp(fields[3]), Holder: fields[4], Group: fields[5], Failed: fields[6] != "",
			OwedSince: parseStamp(fields[7]), State: fields[8], Data: answer[i+2],
		})
	}
	return rows
}

// rowFunctions are how scripts read and write rows.
const rowFunctions = `
-- A row's listings are its members of the sets, or false. A value that is no row becomes the state
-- of one, for the scheduler to report.
local function parse(id, value)
  local version, queue, due, group, afterClaim, isFailed, since = string.match(value, '^(%d+)%z(%Z*)%z(%Z*)%z%Z*%z%Z*%z(%Z*)%z()(%Z*)%z(%Z*)%z')
  if not version then
    local row = parse(id, '1\0\0\0\0\0\0\0\0' .. value)
    row.damaged = true
    return row
  end
  return {
    id = id, value = value, version = version, afterClaim = afterClaim,
    inFailed = isFailed ~= '' and id,
    inOwed = since ~= '' and string.gsub(id, '%z', '%0' .. since, 1),
    inQueues = queue ~= '' and due ~= '' and queue .. '\0' .. due .. id,
    inGroups = group ~= '' and queue .. '\0' .. group .. '\0' .. due .. id,
  }
end

local function load(id)
  local value = redis.call('HGET', rows, id)
  return value and parse(id, value)
end

local function relist(set, old, new)
  if old == new then return end
  if old then redis.call('ZREM', set, old) end
  if new then redis.call('ZADD', set, 0, new) end
end

-- This replaces a row, but for its data. Either may be false, to add or to remove one.
local function save(old, new)
  relist(queues, old and old.inQueues, new and new.inQueues)
  relist(groups, old and old.inGroups, new and new.inGroups)
  relist(ids, old and old.id, new and new.id)
  relist(failed, old and old.inFailed, new and new.inFailed)
  relist(owed, old and old.inOwed, new and new.inOwed)
  if new then redis.call('HSET', rows, new.id, new.value) else redis.call('HDEL', rows, old.id) end
end

-- This adds a row to an answer, unless it is missing.
local function give(answer, row)
  if not row then return end
  local n = #answer
  answer[n + 1], answer[n + 2], answer[n + 3] = row.id, row.value, redis.call('HGET', data, row.id) or ''
end`
