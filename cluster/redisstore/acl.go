package redisstore

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/redis/go-redis/v9"
)

// commands are those that the scripts use, as [redisStore.checkAllowed] takes them.
var commands = []string{
	"time", "expire KEY never", "hget KEY 0", "hset KEY 0 0", "hdel KEY 0",
	"zadd KEY 0 0", "zrem KEY 0", "zrangebylex KEY - +", "zrevrangebylex KEY + -",
}

var deniedScript = redis.NewScript(`
local denied = {}
for _, command in ipairs(ARGV) do
  local words = {}
  for word in string.gmatch(command, '%S+') do words[#words + 1] = word == 'KEY' and KEYS[1] or word end
  local answer = redis.pcall(unpack(words))
  local failure = type(answer) == 'table' and answer.err or ''
  if string.find(failure, "can't run this") or string.find(failure, 'no permissions') then denied[#denied + 1] = words[1] end
end
return denied`)

// checkAllowed tries commands with the format's key in place of KEY, so that no script stops halfway
// for want of a right. One that is allowed must change nothing, as those for hashes and sets do to a string.
func (s *redisStore) checkAllowed(ctx context.Context, commands ...string) error {
	denied, err := s.run(ctx, deniedScript, []string{formatKey}, commands...)
	if len(denied) > 0 {
		return fmt.Errorf("this user may not run every command that the store needs; add +%s to its ACL", strings.Join(denied, " +"))
	}
	return err
}

var deniedCommand = regexp.MustCompile(`NOPERM .* run the '(\S+)' command`)

// withACLFix adds the fix to a refusal. The command may be one that the client sends by itself, such as SELECT.
func withACLFix(err error) error {
	if match := deniedCommand.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("%w; add +%s to its ACL", err, match[1])
	}
	if redis.HasErrorPrefix(err, "NOPERM") {
		return fmt.Errorf("%w; allow this user the keys ~{springtime:* ~%s", err, formatKey)
	}
	return err
}
