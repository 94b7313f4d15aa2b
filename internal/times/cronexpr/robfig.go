package cronexpr

import (
	"cmp"
	"strings"

	"github.com/robfig/cron/v3"
)

// robfigStar is the bit with which robfig/cron marks a field written as * or ?.
const robfigStar = 1 << 63

// parseRobfig takes the sets from robfig/cron's own parser. The text has no zone
// prefix, which is what that parser panics on when no fields follow.
func (s *Schedule) parseRobfig(text string) error {
	fields := strings.Fields(text)
	isMacro := strings.HasPrefix(text, "@")
	if !isMacro && len(fields) != 5 && len(fields) != 6 {
		return fieldCountError(text, fiveOrSix)
	}
	const options = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor
	parsed, err := cron.NewParser(options).Parse(strings.ToLower(text))
	if err != nil {
		return cmp.Or(bareEventBridge(fields), advise("robfig/cron refuses it: "+err.Error(), "correct it", "correct it, or set another dialect"))
	}
	if delay, ok := parsed.(cron.ConstantDelaySchedule); ok {
		s.syntax, s.needRare().period = every, delay.Delay
		return nil
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok || isMacro {
		return s.parseMacro(strings.ToLower(text))
	}
	if len(fields) == 5 {
		fields = append([]string{"0"}, fields...)
	}
	for f, set := range []uint64{spec.Second, spec.Minute, spec.Hour, spec.Dom, spec.Month, spec.Dow} {
		if set == 0 {
			return field(f).emptyItem(fields[f])
		}
		s.add(field(f), set&^robfigStar)
	}
	s.syntax, s.eitherDay = robfig, (spec.Dom|spec.Dow)&robfigStar == 0
	return s.finish((*[6]string)(fields))
}
