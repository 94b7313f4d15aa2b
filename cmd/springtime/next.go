package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/cronexpr"
	"github.com/springtime/springtime/internal/placeholder"
	"github.com/springtime/springtime/internal/words"
	"github.com/springtime/springtime/internal/zone"
	"github.com/springtime/springtime/trigger"
)

const nextHelp = `Next says how a cron expression is read and when it fires, and marks the times
that daylight saving affects. Quote EXPR, or the shell expands its stars:

	springtime next '0 30 2 * * *' --zone Europe/Berlin --from 2027-03-27 -n 3

Placeholders in EXPR are filled from the environment, as Start fills them.`

const maxTimes = 100_000

// A preview is what next prints.
type preview struct {
	Expression string   `json:"expression"`
	Dialect    string   `json:"dialect"`
	Words      string   `json:"words"`
	Zone       string   `json:"zone"`
	Times      []firing `json:"times"`
}

type firing struct {
	Time string `json:"time"`
	DST  string `json:"dst,omitempty"`

	at time.Time
}

type nextFlags struct {
	zone        *time.Location
	from        string
	count       int
	followClock bool
	json        bool
}

func setupNext(flags *flag.FlagSet) action {
	var f nextFlags
	flags.Func("zone", "an IANA `name` or an offset (default: the expression's CRON_TZ, or the local zone)", func(name string) (err error) {
		f.zone, err = zone.Parse(name)
		return err
	})
	flags.Func("dst", "`clock` skips and repeats a fixed time with the clock, as the tag key does", func(mode string) error {
		mode = strings.ToLower(strings.TrimSpace(mode))
		if f.followClock = mode == "clock"; !f.followClock && mode != "default" {
			return errors.New("use clock or default")
		}
		return nil
	})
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
	expr := strings.Join(args, " ")
	schedule, err := f.parse(expr)
	if err != nil && len(args) > 1 {
		return fmt.Errorf("cron %.200q: %w\nIt came as %d arguments; quote it, or the shell expands its stars", expr, err, len(args))
	} else if err != nil {
		return fmt.Errorf("cron %.200q: %w", expr, err)
	}
	from, err := parseTime(f.from, schedule.Location())
	if err != nil {
		return err
	}
	p := newPreview(schedule, from, f.count)
	if f.json {
		err = printJSON(stdout, p)
	} else {
		_, err = io.WriteString(stdout, p.text())
	}
	if len(p.Times) < f.count {
		fmt.Fprintln(stderr, "springtime next: it fires no more: daylight saving skips every later match")
	}
	return err
}

func (f *nextFlags) parse(expr string) (*cronexpr.Schedule, error) {
	expr, err := placeholder.Expand(expr, placeholder.Env)
	if err != nil {
		return nil, err
	}
	return cronexpr.Parse(expr, f.zone, f.followClock)
}

// parseTime reads a time with no offset as one in loc.
func parseTime(text string, loc *time.Location) (time.Time, error) {
	tidy := strings.Join(strings.Fields(strings.ToUpper(text)), " ")
	if tidy == "NOW" {
		return time.Now().Truncate(time.Second), nil
	}
	// The first blank stands for the T, and a second may precede the offset.
	tidy = strings.ReplaceAll(strings.Replace(tidy, " ", "T", 1), " ", "")
	for _, clock := range []string{"", "T15:04", "T15:04:05"} {
		for _, offset := range []string{"", "Z07:00", "Z0700"} {
			if t, err := time.ParseInLocation("2006-1-2"+clock+offset, tidy, loc); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, usagef("-from %.60q is not a time; write 2027-03-27, '2027-03-27 14:30' or 2027-03-27T14:30:00+01:00", text)
}

func newPreview(s *cronexpr.Schedule, from time.Time, count int) preview {
	p := preview{
		Expression: s.String(), Dialect: s.Dialect(), Zone: s.Location().String(), Times: []firing{},
		Words: words.Schedule(trigger.Description{Kind: trigger.KindCron, Expression: s.String()}),
	}
	for t, ok := s.Next(from); ok && len(p.Times) < count; t, ok = s.Next(t) {
		p.Times = append(p.Times, firing{Time: t.Format(time.RFC3339Nano), DST: s.Moved(t), at: t})
	}
	return p
}

func (p preview) text() string {
	fields := map[string]string{
		"Spring":  "second minute hour day-of-month month weekday",
		"crontab": "minute hour day-of-month month weekday",
		"macro":   "short for a cron expression",
		"every":   "a fixed rate, counted from the start",
	}
	var out strings.Builder
	fmt.Fprintf(&out, "cron     %s\ndialect  %s (%s)\nfires    %s\nzone     %s\n", p.Expression, p.Dialect, fields[p.Dialect], p.Words, p.Zone)
	if len(p.Times) > 0 {
		out.WriteString("\n")
	}
	for _, f := range p.Times {
		out.WriteString(f.at.Format("Mon 2006-01-02 15:04:05.999999999 -07:00"))
		// A zone with no abbreviation would only repeat its offset.
		if name, _ := f.at.Zone(); name != "" && !strings.ContainsAny(name, "+-") {
			out.WriteString(" " + name)
		}
		if f.DST != "" {
			out.WriteString("  * " + f.DST)
		}
		out.WriteString("\n")
	}
	return out.String()
}
