package tag

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/declare/nearest"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/duration"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A Spec is what a tag declares.
type Spec struct {
	// Trigger is nil if the task is disabled or has instances, or its schedule is wrong or Unknown.
	// It has only the name of a calendar, which the registrar finds.
	Trigger   trigger.Trigger
	Disabled  bool
	Policy    scheduling.Policy
	Scheduler string
	Formerly  []string
	// Concurrency and GroupBy are those of a scheduling.Instances field, and zero if none is given.
	Concurrency int
	GroupBy     string

	kind    string // the key that holds the schedule
	text    string // of a cron expression or a rule
	period  time.Duration
	options []trigger.Option
}

// Task gives the registrar's entry for a spec that had no problems.
func (s Spec) Task(name string, run func(context.Context) error) registrar.Task {
	switch {
	case s.Disabled:
		return registrar.CronTask{Name: name, Run: run, Expression: "-", Policy: s.Policy, Scheduler: s.Scheduler, Formerly: s.Formerly}
	case s.kind == After || s.kind == RRule:
		return registrar.TriggerTask{Name: name, Run: run, Trigger: s.Trigger, Policy: s.Policy, Scheduler: s.Scheduler, Formerly: s.Formerly}
	case s.kind == Cron:
		return registrar.CronTask{Name: name, Run: run, Expression: s.text, Options: s.options, Policy: s.Policy, Scheduler: s.Scheduler, Formerly: s.Formerly}
	case s.kind == FixedRate:
		return registrar.FixedRateTask{Name: name, Run: run, Period: s.period, Options: s.options, Policy: s.Policy, Scheduler: s.Scheduler, Formerly: s.Formerly}
	case s.kind == FixedDelay:
		return registrar.FixedDelayTask{Name: name, Run: run, Delay: s.period, Options: s.options, Policy: s.Policy, Scheduler: s.Scheduler, Formerly: s.Formerly}
	default:
		return registrar.OneTimeTask{Name: name, Run: run, Delay: s.period, Policy: s.Policy, Scheduler: s.Scheduler, Formerly: s.Formerly}
	}
}

// Build checks resolved values, all of them, and says what they declare. It does
// not look at method or name.
func (v Values) Build() (Spec, []Problem) { return v.build(time.Local) }

func (v Values) build(defaultZone *time.Location) (Spec, []Problem) {
	b := builder{values: v, unit: time.Millisecond, defaultZone: defaultZone}
	b.spec.Scheduler, _ = b.text(Scheduler)
	b.spec.Formerly = b.names(Formerly)
	if text, ok := b.text(TimeUnit); ok {
		if unit, err := duration.Unit(text); err != nil {
			b.fail(TimeUnit, err)
		} else {
			b.unit = unit
		}
	}
	if v.OfInstances() {
		b.instances()
	} else {
		b.chooseKind()
		b.schedule()
	}
	b.policy()
	return b.spec, b.problems
}

type builder struct {
	values Values
	unit   time.Duration
	zone   *time.Location // nil until the key is read, or settleZone has run
	// defaultZone is for a schedule whose keys and text name none.
	defaultZone *time.Location
	starts      bool // startAt is among the options
	spec        Spec
	problems    []Problem
}

// text gives a key's value, if it is known, without the quotes or the comment that a
// properties file may have left on it. The name of a scheduler or a task is taken as it is.
func (b *builder) text(key string) (string, bool) {
	v := b.values[key]
	switch {
	case v.Unknown || v.Text == "":
		return "", false
	case key == Scheduler || key == After || key == Formerly:
		return v.Text, true
	}
	bare := cmp.Or(cronexpr.Bare(v.Text), v.Text)
	if key == RRule && strings.Count(bare, ":") != strings.Count(v.Text, ":") {
		return v.Text, true // the # is in an event's title, and the event's other lines follow it
	}
	return bare, true
}

// given reports whether a key has a value, known or not.
func (b *builder) given(key string) bool { return b.values[key].Unknown || b.values[key].Text != "" }

func (b *builder) fail(key string, err error) {
	switch v := b.values[key]; {
	case strings.HasPrefix(v.Text, "#{"):
		err = errors.New("SpEL expressions are not evaluated; use ${key}, or add the task in a SchedulingConfigurer")
	case strings.Contains(v.Source, kotlinPlaceholder):
		err = errKotlin
	case errors.Is(err, duration.ErrForever) && (key == FixedDelay || key == FixedRate):
		err = fmt.Errorf("%w; for a task that runs once, use initialDelay alone, without %s", err, key)
	case errors.Is(err, duration.ErrForever):
		err = fmt.Errorf(`%w; remove %s, or disable the task with the schedule "-"`, err, key)
	case len(v.Text) > 1 && v.Text[0] == '-' && strings.Contains(v.Source, ":"+v.Text):
		err = fmt.Errorf("%w (a default follows the colon alone: ${key:value}, not the shell's ${key:-value})", err)
	}
	b.problems = append(b.problems, b.values[key].problem(key, err))
}

func (b *builder) chooseKind() {
	var given, blank []string
	unknown := false
	for _, key := range scheduleKeys() {
		switch v, present := b.values[key]; {
		case v.Unknown:
			unknown = true
		case v.Text != "":
			given = append(given, key)
		case present:
			blank = append(blank, key)
		}
	}
	switch delay := b.values[InitialDelay]; {
	case len(given) > 1:
		b.fail(given[1], fmt.Errorf("%s is set too; keep one, or add a marker for each schedule", given[0]))
	case len(given) == 1:
		b.spec.kind = given[0]
	case unknown:
	case len(blank) > 0:
		b.fail(blank[0], errors.New(`the schedule is empty; give one, or "-" to disable the task`))
	case delay.Text != "" || delay.Unknown:
		b.spec.kind = InitialDelay
	default:
		b.problems = append(b.problems, Problem{Err: errors.New(
			"no schedule is given; add cron, rrule, fixedRate or fixedDelay, or initialDelay alone for one run")})
	}
	for _, key := range TriggerKeys() {
		if _, ok := b.text(key); ok && b.spec.kind != "" && !slices.Contains(scheduleKeys(), key) && !applies(key, b.spec.kind) {
			b.fail(key, fmt.Errorf("it does not go with %s; remove it", b.spec.kind))
		}
	}
}

func (b *builder) policy() {
	p := &b.spec.Policy
	p.MaxLateness, _ = b.duration(MaxLateness)
	p.Timeout, _ = b.duration(Timeout)
	p.Backoff, _ = b.duration(Backoff)
	p.Jitter, _ = b.duration(Jitter)
	p.OverdueAfter, _ = b.duration(OverdueAfter)
	p.AllowOverlap = b.choice(Overlap, "allow", "forbid") == "allow"
	if b.choice(OnCrash, "rerun", "skip") == "skip" {
		p.OnCrash = scheduling.CrashSkip
	}
	if text, ok := b.text(Retries); ok {
		if n, err := strconv.ParseUint(text, 10, 30); err != nil {
			b.fail(Retries, errors.New("not a count; use a whole number from 0 to a billion"))
		} else {
			p.Retries = int(n)
		}
	}
	p.Shards = b.count(Shards, "shards")
	p.Limit = b.limit()
	if _, present := b.values[Retries]; p.Backoff > 0 && !present {
		b.fail(Backoff, errors.New("it has no effect without retries; add retries, or remove it"))
	}
	task := scheduling.Task{Run: func(context.Context) error { return nil }, Trigger: b.spec.Trigger, Policy: *p}
	if b.values.OfInstances() {
		task.Instances = &instance.Method{Concurrency: b.spec.Concurrency, GroupBy: b.values[GroupBy].Text}
	} else if task.Trigger == nil {
		return
	}
	if err := task.Validate(); err != nil {
		b.problems = append(b.problems, Problem{Err: errors.Unwrap(err)})
	}
}

// limit gives the text of the key, unless it is wrong.
func (b *builder) limit() string {
	text, _ := b.text(Limit)
	if _, err := limit.Parse(text); err != nil {
		b.fail(Limit, err)
		return ""
	}
	return text
}

// names reads a list with commas between its items.
func (b *builder) names(key string) (names []string) {
	text, _ := b.text(key)
	for item := range strings.SplitSeq(text, ",") {
		if name := strings.TrimSpace(item); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// count reads a number of things, which is 0 only if none is given.
func (b *builder) count(key, things string) int {
	text, ok := b.text(key)
	if !ok {
		return 0
	}
	n, err := strconv.ParseUint(text, 10, 30)
	if err != nil || n == 0 {
		b.fail(key, fmt.Errorf("not a number of %s; use a whole number, 1 or more", things))
		return 0
	}
	return int(n)
}

func (b *builder) duration(key string) (time.Duration, bool) {
	text, ok := b.text(key)
	if !ok {
		return 0, false
	}
	d, err := duration.Parse(text, b.unit)
	if err == nil && d < 0 {
		err = errors.New("it is negative; remove the sign")
	}
	if err != nil {
		b.fail(key, err)
		return 0, false
	}
	return d, true
}

// choice gives the allowed value that the key has, or "" if it has none. Letter case
// does not matter, and nor does what stands between words, as in MODIFIED_FOLLOWING.
func (b *builder) choice(key string, allowed ...string) string {
	text, ok := b.text(key)
	if !ok {
		return ""
	}
	joined := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '_' || r == '-' }), "")
	if i := slices.IndexFunc(allowed, func(value string) bool { return strings.EqualFold(value, joined) }); i >= 0 && text[0] != '-' {
		return allowed[i]
	}
	b.fail(key, fmt.Errorf("unknown value; use %s", strings.Join(allowed, " or ")))
	b.problems[len(b.problems)-1].FixValue = nearest.Match(strings.ToLower(text), allowed)
	return ""
}
