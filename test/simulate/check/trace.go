package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/scheduling"
)

func (r *Run) String() string {
	kind := "run"
	if r.Manual {
		kind = "manual run"
	}
	if r.Shards > 0 {
		kind += fmt.Sprintf(" of shard %d/%d", r.Shard, r.Shards)
	}
	if r.Key != "" {
		kind += fmt.Sprintf(" of put %d", r.Data)
	}
	text := fmt.Sprintf("%s %s#%d on %s (%v, %s", kind, seconds(r.Scheduled), r.Attempt, r.Process, r.Span, r.Result)
	if r.Cause != "" {
		text += fmt.Sprintf(", cancelled at %s by %s", seconds(r.Cancelled), r.Cause)
	}
	return text + ")"
}

func (d Drop) String() string {
	return fmt.Sprintf("%d dropped from %s on as %q", d.Count, seconds(d.First), d.Reason)
}

// describe gives the parts of a policy that are not the default.
func describe(p scheduling.Policy) (text string) {
	if p.Retries > 0 {
		text += fmt.Sprintf(" retries=%d backoff=%v", p.Retries, backoff(p, 1))
	}
	if p.Jitter > 0 {
		text += " jitter=" + p.Jitter.String()
	}
	if p.MaxLateness > 0 {
		text += " maxLateness=" + p.MaxLateness.String()
	}
	if p.Timeout > 0 {
		text += " timeout=" + p.Timeout.String()
	}
	if p.Shards > 0 {
		text += fmt.Sprint(" shards=", p.Shards)
	}
	if p.Limit != "" {
		text += fmt.Sprintf(" limit=%q", p.Limit)
	}
	if skips(p) {
		text += " onCrash=skip"
	}
	return text
}

// Trace tells what happened to a task and the fleet during s, one line for each event.
// An instance is named by its method, a slash and its key.
func (h *History) Trace(name string, s Span) string {
	task, key, _ := strings.Cut(name, "/")
	type line struct {
		at   time.Duration
		text string
	}
	var lines []line
	add := func(of string, during Span, format string, args ...any) {
		if (of == "" || of == task) && s.touches(during) {
			lines = append(lines, line{during.From, fmt.Sprintf(format, args...)})
		}
	}
	for _, p := range h.Processes {
		if p.Killed {
			add("", at(p.Life.To), "%s is killed", p.Name)
		} else {
			add("", Span{p.Stopping, p.Life.To}, "%s shuts down, until %s", p.Name, seconds(p.Life.To))
		}
	}
	for _, f := range h.Faults {
		if f.By != 0 {
			add("", f.Span, "%s: %s by %v", cmp.Or(f.Process, "all"), f.Kind, f.By)
		} else {
			add("", f.Span, "%s: %s until %s", cmp.Or(f.Process, "all"), f.Kind, seconds(f.To))
		}
	}
	f := newFleet(h)
	for _, d := range newTask(f, task).declarations {
		verb := "starts with"
		if d.Reload {
			verb = "reloads, by " + seconds(d.Call.To) + ","
		}
		text := describe(d.Policy)
		if d.GroupBy != "" {
			text += " by " + d.GroupBy
		}
		if f.health[d.Process].NewData {
			text += " and the new data"
		}
		if f.health[d.Process].Renamed {
			text += " under the new name"
		}
		add(task, d.held, "%s %s %v%s", d.Process, verb, d.Schedule, text)
	}
	for _, c := range h.Controls {
		text := string(c.Kind)
		switch {
		case c.Key != "" && c.Key != key:
			continue
		case c.Key != "":
			text += fmt.Sprintf(" of %s, call %d", key, c.Data)
		case c.Kind == Backfill:
			text += " " + c.Range.String()
		}
		if c.Schedule.Kind != "" {
			text += " " + c.Schedule.String()
		}
		if c.By != nil {
			text += " from its own run"
		}
		if c.Declined {
			text += " changes nothing"
		}
		if c.Failed {
			text += " fails"
		}
		add(c.Task, c.Call, "%s: %s, by %s", c.Process, text, seconds(c.Call.To))
	}
	for _, r := range h.Runs {
		if key == "" || r.Key == key {
			add(r.Task, r.Span, "%v", r)
		}
	}
	for _, d := range h.Drops {
		add(d.Task, at(d.At), "%v", d)
	}
	for _, o := range h.Takeovers {
		if key == "" || o.Key == key {
			add(o.Task, at(o.At), "occurrence %s is recorded as crashed on %s", seconds(o.Scheduled), o.Process)
		}
	}
	for _, u := range filter(h.Undecoded, func(u Undecoded) bool { return u.Key == key }) {
		add(u.Task, at(u.At), "%s cannot decode the data, and fails the attempt", u.Process)
	}
	// Under limits, what a task may do depends on all the others.
	for _, r := range filter(h.Runs, func(r *Run) bool { return h.Workload == Limits && r.Task != task }) {
		add("", r.Span, "    %s: %v", r.Task, r)
	}
	for _, other := range filter(h.Tasks, func(other string) bool { return h.Workload == Limits && other != task }) {
		for _, d := range newTask(f, other).declarations {
			add("", d.held, "    %s: %s has%s", other, d.Process, describe(d.Policy))
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.at, b.at) })
	var trace strings.Builder
	for _, l := range lines {
		fmt.Fprintf(&trace, "%8s  %s\n", seconds(l.at), l.text)
	}
	return trace.String()
}
