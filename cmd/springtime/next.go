package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/declare/placeholder"
	"github.com/springtime/springtime/internal/declare/source"
	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/instant"
	"github.com/springtime/springtime/internal/times/rrule"
	"github.com/springtime/springtime/internal/times/zone"
	"github.com/springtime/springtime/trigger"
)

const nextHelp = `Next says how a cron expression or a recurrence rule is read and when it fires,
marks the times that daylight saving affects, and says if another dialect would
read it differently. Quote EXPR, or the shell expands its stars and semicolons:

	springtime next '0 30 2 * * *' --zone Europe/Berlin --from 2027-03-27 -n 3
	springtime next '0 0 18 L * *' --calendar nyse.txt --roll preceding
	springtime next 'FREQ=MONTHLY;BYDAY=2TU' --startAt '2027-01-12 09:00'
	springtime next "$(cat event.ics)"

The flags that are named after a tag's keys take the same values. Placeholders in
EXPR are filled from the environment, as Start fills them.

A calendar file has lines like these. Without the first, the weekend is SAT and SUN.

	weekend FRI SAT
	off 2027-01-01 2027-12-24
	working 2027-02-06
	knownUntil 2027-12-31`

const maxTimes = 100_000

// follower matches the key after, as a tag, a property or the list has it.
var follower = regexp.MustCompile(`(?i)^\s*after[\s:=]+"?(.*?)"?\s*$`)

type nextFlags struct {
	keys     map[string]string // of a tag
	zone     *time.Location
	dialect  trigger.Dialect
	calendar calendarFile
	from     string
	count    int
	json     bool
}

func setupNext(flags *flag.FlagSet) action {
	f := nextFlags{keys: map[string]string{}, dialect: source.DefaultDialect()}
	flags.Func(tag.Zone, "an IANA `name` or an offset (default: the expression's CRON_TZ, the rule's TZID, or the local zone)", func(name string) (err error) {
		f.keys[tag.Zone] = name
		f.zone, err = zone.Parse(name)
		return err
	})
	flags.Func(tag.DST, "`clock` skips and repeats a fixed time with the clock, as the tag key does", func(mode string) error {
		if f.keys[tag.DST] = strings.ToLower(strings.TrimSpace(mode)); f.keys[tag.DST] != "clock" && f.keys[tag.DST] != "default" {
			return errors.New("use clock or default")
		}
		return nil
	})
	flags.Func(tag.Dialect, "the `name` spring, quartz or robfig (default: $SCHEDULING_CRON_DIALECT, or spring)", func(name string) (err error) {
		f.dialect, err = tag.ParseDialect(name)
		return err
	})
	flags.Func(tag.Calendar, "a calendar `file`, or a bare name for one with only Saturday and Sunday off", func(path string) (err error) {
		f.calendar, err = readCalendar(path)
		f.keys[tag.Calendar] = f.calendar.name
		return err
	})
	for key, usage := range map[string]string{
		tag.Roll:    "the `rule` for a day off: skip, following, preceding or modifiedFollowing",
		tag.Offset:  "then move by this `number` of workdays",
		tag.Every:   "keep one `interval` in several, counted from -startAt, as in '2 weeks'",
		tag.StartAt: "the first `time` or date at which it may fire, which is a rule's DTSTART",
		tag.EndAt:   "the last `time` or date at which it may fire",
	} {
		flags.Func(key, usage, func(text string) error { f.keys[key] = text; return nil })
	}
	flags.BoolFunc(tag.RunAtStart, "one more run, at the start", func(text string) error { f.keys[tag.RunAtStart] = text; return nil })
	flags.StringVar(&f.from, "from", "now", "show what comes after this `time`: 2027-03-27, '2027-03-27 14:30' or RFC 3339")
	flags.IntVar(&f.count, "n", 5, "how many times to show")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return f.run
}

func (f *nextFlags) run(args []string, stdout, stderr io.Writer) error {
	if len(args) == 0 {
		return usagef("no expression is given; write one in quotes, such as '0 30 2 * * *'")
	}
	if f.count < 0 || f.count > maxTimes {
		return usagef("-n %d is outside 0-%d", f.count, maxTimes)
	}
	written := strings.Join(args, " ")
	if m := follower.FindStringSubmatch(written); m != nil {
		return usagef("a task that comes after %.200q has no times of its own: it runs once for each occurrence of that task that succeeds, "+
			"with the same logical time; give that task's expression, which springtime list shows", m[1])
	}
	expr, err := expand(written)
	if err != nil {
		return err
	}
	r, err := f.read(expr, f.dialect)
	if err != nil {
		return fmt.Errorf("%w%s", err, f.hints(expr, len(args)))
	}
	from, err := parseFrom(f.from, r.zone)
	if err != nil {
		return err
	}
	p, failure := newPreview(r, f.others(expr), from, f.count)
	if f.json {
		err = printJSON(stdout, p)
	} else {
		_, err = io.WriteString(stdout, p.text())
	}
	for _, note := range f.notes(r, p, failure) {
		fmt.Fprintln(stderr, "springtime next: "+note)
	}
	return errors.Join(err, failure)
}

// expand fills the placeholders. An exported event is taken as it is, since its free text may hold anything.
func expand(written string) (string, error) {
	if rrule.LooksLike(written) && (!strings.Contains(written, "${") || strings.Contains(written, "BEGIN:")) {
		return written, nil
	}
	expr, err := placeholder.Expand(written, placeholder.Env)
	if err != nil {
		return "", fmt.Errorf("cron %.200q: %w", written, err)
	}
	return expr, nil
}

// read builds the trigger that a tag with these keys would have.
func (f *nextFlags) read(expr string, dialect trigger.Dialect) (r reading, err error) {
	keys := maps.Clone(f.keys)
	if rrule.LooksLike(expr) {
		keys[tag.RRule] = expr
	} else {
		r.expression, err = cronexpr.Dialect(dialect).Parse(expr, f.zone, false)
		if err != nil {
			return r, fmt.Errorf("cron %.200q: %w", expr, err)
		}
		r.zone = r.expression.Location()
		keys[tag.Cron], keys[tag.Dialect] = expr, string(dialect)
	}
	r.trigger, err = tag.Trigger(keys, func(string) (trigger.Calendar, bool) { return f.calendar.Calendar, true })
	r.zone = cmp.Or(r.zone, trigger.Describe(r.trigger).Zone)
	return r, err
}

// others gives the readings of the other dialects that take expr.
func (f *nextFlags) others(expr string) (readings []reading) {
	if rrule.LooksLike(expr) {
		return nil
	}
	for _, name := range tag.Dialects() {
		dialect, _ := tag.ParseDialect(name)
		if r, err := f.read(expr, dialect); err == nil && dialect != f.dialect {
			r.dialect = name
			readings = append(readings, r)
		}
	}
	return readings
}

// hints follow the error for an expression that was refused.
func (f *nextFlags) hints(expr string, args int) (text string) {
	for _, r := range f.others(expr) {
		// robfig/cron takes a ? anywhere, and so would misread EventBridge's fields.
		if cronexpr.LooksLikeEventBridge(expr) {
			break
		}
		text += fmt.Sprintf("\nWith -dialect %s it fires %s", r.dialect, r.words())
	}
	if args > 1 {
		text += fmt.Sprintf("\nIt came as %d arguments; quote it, or the shell expands its stars", args)
	}
	return text
}

// notes say why the times are fewer than were asked for, or may not be the program's.
func (f *nextFlags) notes(r reading, p preview, failure error) (notes []string) {
	switch {
	case len(p.Times) == f.count || failure != nil:
	case !trigger.Describe(r.trigger).EndAt.IsZero():
		notes = append(notes, "it fires no more before endAt")
	case r.expression == nil:
		notes = append(notes, "it fires no more: the rule has ended")
	case r.expression.HasYears():
		notes = append(notes, "it fires no more: its years are over")
	default:
		notes = append(notes, "it fires no more: daylight saving skips every later match")
	}
	if f.calendar.guessed {
		notes = append(notes, fmt.Sprintf("there is no file %q, so these times know of no holidays: only Saturday and Sunday are off", f.calendar.name))
	}
	if until, n := f.calendar.knownUntil, len(p.Times); until != "" && n > 0 && p.Times[n-1].at.Format(time.DateOnly) > until {
		notes = append(notes, "the calendar's data ends on "+until+", so later times know of no holidays")
	}
	return notes
}

func parseFrom(text string, loc *time.Location) (time.Time, error) {
	if strings.EqualFold(strings.TrimSpace(text), "now") {
		return time.Now().Truncate(time.Second), nil
	}
	from, _, err := instant.Parse(text, loc)
	if err != nil {
		return from, usagef("-from %.60q is %v", text, err)
	}
	return from, nil
}
