package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/trigger"
)

// A reading is an expression as one dialect has it, or a rule.
type reading struct {
	dialect    string
	expression *cronexpr.Schedule // nil for a rule
	zone       *time.Location
	trigger    trigger.Trigger
}

func (r reading) words() string {
	d := trigger.Describe(r.trigger)
	return words.WithoutZone(d.Words(), d.Zone)
}

// firings lists the first times after from, and those before an error.
func (r reading) firings(from time.Time, count int) ([]firing, error) {
	firings := []firing{}
	for at, err := range schedule.Starts(r.trigger, from) {
		if len(firings) == count {
			break
		}
		if err != nil {
			return firings, err
		}
		at = at.In(r.zone)
		firings = append(firings, firing{Time: at.Format(time.RFC3339Nano), DST: schedule.Moved(r.trigger, at), at: at})
	}
	return firings, nil
}

// A preview is what next prints.
type preview struct {
	Expression string   `json:"expression"`
	Dialect    string   `json:"dialect"`
	Words      string   `json:"words"`
	Zone       string   `json:"zone"`
	Times      []firing `json:"times"`
	// Others are the dialects that would read the expression differently.
	Others []otherReading `json:"others,omitempty"`
}

type otherReading struct {
	Dialect string   `json:"dialect"`
	Words   string   `json:"words"`
	Times   []firing `json:"times"`
}

type firing struct {
	Time string `json:"time"`
	DST  string `json:"dst,omitempty"`

	at time.Time
}

func newPreview(r reading, others []reading, from time.Time, count int) (p preview, err error) {
	s := r.expression
	p = preview{Expression: trigger.Describe(r.trigger).Expression, Dialect: string(trigger.DialectRRule), Zone: r.zone.String(), Words: r.words()}
	if s != nil {
		p.Expression, p.Dialect = s.String(), s.Dialect()
	}
	p.Times, err = r.firings(from, count)
	for _, other := range slices.DeleteFunc(others, func(other reading) bool { return s.MatchesAs(other.expression) }) {
		times, _ := other.firings(from, count) // what a calendar cannot give is left out
		p.Others = append(p.Others, otherReading{other.dialect, other.words(), times})
	}
	return p, err
}

func (p preview) text() string {
	fields := map[string]string{
		"Spring":      "second minute hour day-of-month month weekday",
		"crontab":     "minute hour day-of-month month weekday",
		"macro":       "short for a cron expression",
		"every":       "a fixed rate, counted from the start",
		"Quartz":      "second minute hour day-of-month month weekday [year]; weekday 1 is Sunday",
		"EventBridge": "minute hour day-of-month month weekday year; weekday 1 is Sunday",
		"rate":        "EventBridge's fixed rate, first at the start",
		"robfig/cron": "[second] minute hour day-of-month month weekday",
	}
	var out strings.Builder
	if p.Dialect == string(trigger.DialectRRule) {
		fmt.Fprintf(&out, "rrule    %s\n", strings.ReplaceAll(p.Expression, "\n", "\n         "))
	} else {
		fmt.Fprintf(&out, "cron     %s\ndialect  %s (%s)\n", p.Expression, p.Dialect, fields[p.Dialect])
	}
	fmt.Fprintf(&out, "fires    %s\nzone     %s\n", p.Words, p.Zone)
	if len(p.Times) > 0 {
		out.WriteString("\n")
	}
	writeFirings(&out, p.Times)
	for _, other := range p.Others {
		fmt.Fprintf(&out, "\nDialect %s reads it differently: %s\n", other.Dialect, other.Words)
		writeFirings(&out, other.Times)
	}
	return out.String()
}

func writeFirings(out *strings.Builder, firings []firing) {
	for _, f := range firings {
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
}
