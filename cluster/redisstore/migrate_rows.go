package redisstore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/migration"
)

// oldLayout takes the last three keys of a script, which are those of [sourceKeys].
const oldLayout = `
local annexes, setAside, original = table.remove(KEYS), table.remove(KEYS), table.remove(KEYS)
local source = redis.call('TYPE', original).ok == 'hash' and original or setAside`

func sourceKeys(part migration.Part) []string {
	return append(hashKeys(part), oldKey(part.Namespace, "annexes"))
}

var loadOldScript = redis.NewScript(oldLayout + `
local answer = {}
for _, name in ipairs(ARGV) do
  local value = redis.call('HGET', source, name)
  if value then
    local n = #answer
    answer[n + 1], answer[n + 2], answer[n + 3] = name, value, redis.call('HGET', annexes, name) or ''
  end
end
return answer`)

func (o oldKeys) Load(ctx context.Context, namespace string, names []string) (tasks []migration.Task, _ error) {
	answer, err := o.s.run(ctx, loadOldScript, sourceKeys(migration.Part{Kind: migration.Tasks, Namespace: namespace}), names...)
	for row := range slices.Chunk(answer, 3) {
		// The value is "version due data". Any other is left whole, and reported as damaged.
		data := row[1]
		if fields := strings.SplitN(data, " ", 3); len(fields) == 3 && oldNumber(fields[0]) != 0 {
			data = fields[2]
		}
		tasks = append(tasks, migration.Task{Name: row[0], Data: data, Annex: row[2]})
	}
	return tasks, err
}

// The answer is each field and its value, and then the next cursor.
var readOldScript = redis.NewScript(oldLayout + `
local cursor, found = unpack(redis.call('HSCAN', source, ARGV[1], 'COUNT', ARGV[2]))
found[#found + 1] = cursor
return found`)

func (o oldKeys) Read(ctx context.Context, part migration.Part, from string, limit int) (migration.Page, error) {
	answer, err := o.s.run(ctx, readOldScript, sourceKeys(part), cmp.Or(from, "0"), strconv.Itoa(limit))
	if err != nil {
		return migration.Page{}, err
	}
	found, cursor := answer[:len(answer)-1], answer[len(answer)-1]
	page := migration.Page{Next: cursor, Last: cursor == "0"}
	var names []string
	for pair := range slices.Chunk(found, 2) {
		switch field, value := pair[0], pair[1]; part.Kind {
		case migration.Tasks:
			names = append(names, field)
		case migration.Instances:
			page.Instances = append(page.Instances, decodeOldInstance(field, value))
		case migration.History:
			// No query could find a field that is not a place, so it is left where it is.
			if entry := decodeOldEntry(field, value); oldPlace(entry) == field {
				page.Entries = append(page.Entries, entry)
			}
		}
	}
	if names != nil {
		page.Tasks, err = o.Load(ctx, part.Namespace, names)
	}
	return page, err
}

// The arguments are the numbers of old fields and of entries, whether those fields have annexes, and
// then the fields, the entries and the swaps.
var moveScript = redis.NewScript(oldLayout + layout + rowFunctions + entryFunctions + swapFunction + `
local firstField, lastField = 4, 3 + ARGV[1]
local lastEntry = lastField + 2 * ARGV[2]
for i = firstField, lastField do
  if not redis.call('HGET', source, ARGV[i]) then return {} end
end
for i = lastField + 1, lastEntry, 2 do record(ARGV[i], ARGV[i + 1]) end
local i = lastEntry + 1
while i <= #ARGV do i = select(2, swap(i)) end
for j = firstField, lastField do
  redis.call('HDEL', source, ARGV[j])
  if ARGV[3] == 'true' then redis.call('HDEL', annexes, ARGV[j]) end
end
return {'moved'}`)

func (o oldKeys) Move(ctx context.Context, part migration.Part, page migration.Page, converted migration.Converted) (bool, error) {
	args := []string{strconv.Itoa(page.Len()), strconv.Itoa(len(converted.Entries)), strconv.FormatBool(part.Kind == migration.Tasks)}
	for _, task := range page.Tasks {
		args = append(args, task.Name)
	}
	for _, instance := range page.Instances {
		args = append(args, instance.Key)
	}
	for _, e := range page.Entries {
		args = append(args, oldPlace(e))
	}
	for _, e := range converted.Entries {
		args = appendEntry(args, e.Name, e.Entry)
	}
	for _, row := range converted.Rows {
		args = appendSwap(args, store.Swap{Row: row})
	}
	answer, err := o.s.run(ctx, moveScript, append(keys(part.Namespace), sourceKeys(part)...), args...)
	return len(answer) > 0, err
}

// oldNumber gives 0 for text that is none.
func oldNumber(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func oldTime(micros string) time.Time {
	n, err := strconv.ParseInt(micros, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMicro(n)
}

// decodeOldInstance reads a JSON object of strings. Any other value stands as the schedule, and is reported as damaged.
func decodeOldInstance(key, value string) migration.Instance {
	var f map[string]string
	if json.Unmarshal([]byte(value), &f) != nil || f["phase"] == "" {
		return migration.Instance{Key: key, Schedule: value}
	}
	return migration.Instance{
		Key: key, Schedule: f["schedule"], Data: f["data"], State: f["state"],
		Generation: oldNumber(f["generation"]), Since: oldTime(f["since"]), Phase: int(oldNumber(f["phase"])), Due: oldTime(f["due"]),
		Claim: migration.Claim{ID: oldNumber(f["claim"]), Generation: oldNumber(f["claimGeneration"]), Holder: f["holder"], Start: oldTime(f["claimStart"])},
	}
}

// The numbers of a place have their sign flipped, so that its text sorts as they do.
const (
	placeFormat = "%016x%016x"
	signBit     = 1 << 63
)

// oldPlace gives an entry's field in the history.
func oldPlace(e migration.Entry) string {
	return e.Name + separator + fmt.Sprintf(placeFormat, uint64(e.Scheduled.UnixMicro())^signBit, uint64(e.Serial)^signBit)
}

// decodeOldEntry reads a place, and the value "recorded outcome data".
func decodeOldEntry(place, value string) migration.Entry {
	name, numbers, _ := strings.Cut(place, separator)
	var scheduled, serial uint64
	_, _ = fmt.Sscanf(numbers, placeFormat, &scheduled, &serial) // The caller checks that the entry has this place.
	recorded, rest, _ := strings.Cut(value, " ")
	outcome, data, _ := strings.Cut(rest, " ")
	return migration.Entry{Name: name, Entry: store.Entry{
		Position: store.Position{Scheduled: time.UnixMicro(int64(scheduled ^ signBit)), Serial: int64(serial ^ signBit)},
		Recorded: oldTime(recorded), Outcome: outcome, Data: data,
	}}
}
