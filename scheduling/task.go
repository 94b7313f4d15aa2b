package scheduling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/trigger"
)

// Scheduled is the marker whose tag declares a scheduled method of the struct
// that holds it. Package postprocessor reads it and lists the keys.
type Scheduled struct{}

// A Task is a function and its schedule. Only Run and Trigger are required.
type Task struct {
	// Name stands for the task in errors, logs, profiles and stores.
	Name    string
	Run     func(context.Context) error
	Trigger trigger.Trigger
	Policy
	// Formerly lists its earlier names. A cluster scheduler takes over what is stored under them.
	Formerly []string
	// Context, if set, is a parent of each run's context. Cancelling it
	// interrupts runs but does not end the schedule.
	Context context.Context
	// Hooks, if set, apply in addition to the scheduler's own.
	Hooks *Hooks
	// Calendars, if set, finds the calendar of a stored schedule by its name. The
	// registrar sets it.
	Calendars func(name string) (trigger.Calendar, bool)
	// Followers name the tasks on the same scheduler whose trigger is [trigger.AfterTask] of
	// this one. Schedule those first. The registrar does both.
	Followers []string
	wiring
}

// wiring is the part of a [Task] that only this module's packages use. The registrar fills it in.
type wiring struct {
	// Instances stands in place of Trigger for a method of [Instances].
	Instances *instance.Method
	// Disabled, if set, reports a name that this process has with the schedule "-", so that its stored
	// task is not taken for an [Orphan].
	Disabled func(name string) bool
	// Standby has this process read and control what is stored under Name, and put its instances. It
	// declares and runs nothing. It is set only for a method, and for a task on a shared scheduler.
	Standby bool
	// IgnoreTx is for the test kit. It has a pool make a write that names a transaction at once, where it would refuse it.
	IgnoreTx bool
	// Convert holds nothing. It is how the shared schedulers reach the conversions.
	Convert converter
}

// Policy limits and repeats a task's runs. The zero value asks for nothing.
type Policy struct {
	// MaxLateness drops, and reports, an occurrence that would start later than this.
	MaxLateness time.Duration
	// AllowOverlap lets the next run start while this one goes on, on another worker.
	AllowOverlap bool
	// Timeout cancels the context of an attempt that takes longer.
	Timeout time.Duration
	// Retries is the number of further attempts after a failure. See [Permanent].
	Retries int
	// Backoff is the wait before the first retry, one second if zero. It doubles
	// up to five minutes, and holds no worker.
	Backoff time.Duration
	// Jitter delays each occurrence by a random time up to this. The grid and
	// [Run.Scheduled] stay as they are.
	Jitter time.Duration
	// OnCrash is for schedulers that outlive a process; the pool ignores it.
	OnCrash CrashPolicy
	// OverdueAfter is how much of [Status.Overdue] deserves an alert; an hour if zero.
	OverdueAfter time.Duration
	// Shards makes each occurrence that many runs, up to 10,000, which may go on at once. Each
	// has its own lease and retries. See [Run.Shard].
	Shards int
	// Limit bounds its runs on all replicas together. It has items with commas between them: "2" is two at
	// once, "10/s" is ten beginnings in any second, "1 per group" goes by an instance's group, and
	// "partner: 10/s" is one limit for all the tasks that name it. Work that waits holds no worker.
	Limit string
}

// OverdueLimit gives OverdueAfter, or its default.
func (p Policy) OverdueLimit() time.Duration { return cmp.Or(p.OverdueAfter, time.Hour) }

// CrashPolicy says what becomes of a run whose process died.
type CrashPolicy uint8

const (
	// CrashRerun runs it again, with the same logical time: at least once.
	CrashRerun CrashPolicy = iota
	// CrashSkip gives it up: at most once.
	CrashSkip
)

// Validate reports what is wrong with the task on any scheduler.
func (t Task) Validate() error {
	if err := t.check(); err != nil {
		return taskError(t.Name, err)
	}
	return nil
}

func taskError(name string, err error) error {
	return fmt.Errorf("scheduling: task %q: %w", name, err)
}

func (t *Task) check() error { return cmp.Or(t.checkAllButLimit(), t.checkLimit()) }

func (t *Task) checkAllButLimit() error {
	if t.Run == nil {
		return errors.New("it has no function; set Run")
	}
	if t.Trigger == nil && t.Instances == nil {
		return errors.New("it has no trigger; set Trigger")
	}
	if err := t.checkInstances(); err != nil {
		return err
	}
	for _, former := range t.Formerly {
		if strings.TrimSpace(former) == "" {
			return errors.New("one of its former names is empty; remove that")
		}
		if former == t.Name {
			return fmt.Errorf("formerly %q: that is its name now; give the one that it had before", former)
		}
	}
	if t.Policy == (Policy{}) {
		return nil
	}
	for _, limit := range []struct {
		name  string
		value time.Duration
	}{{"maxLateness", t.MaxLateness}, {"timeout", t.Timeout}, {"backoff", t.Backoff}, {"jitter", t.Jitter}, {"overdueAfter", t.OverdueAfter}} {
		if limit.value < 0 {
			return fmt.Errorf("%s %v is negative; use 0 or more", limit.name, limit.value)
		}
	}
	d := trigger.Describe(t.Trigger)
	switch {
	case t.Retries < 0:
		return fmt.Errorf("retries %d is negative; use 0 or more", t.Retries)
	case t.OnCrash > CrashSkip:
		return fmt.Errorf("unknown crash policy %d; use CrashRerun or CrashSkip", t.OnCrash)
	case t.AllowOverlap && d.Kind == trigger.KindFixedDelay && !d.FromStart:
		return errors.New("overlap contradicts fixedDelay, which waits for the run to end; use fixedRate")
	case d.Kind == trigger.KindFixedRate && t.Jitter > d.Period:
		return fmt.Errorf("jitter %v is longer than the period %v and would drop occurrences; shorten it", t.Jitter, d.Period)
	case d.Kind == trigger.KindCron && t.Jitter > time.Second:
		if gap := shortestGap(d); t.Jitter > gap {
			return fmt.Errorf("jitter %v is longer than the %v between two occurrences and would drop some; shorten it", t.Jitter, gap)
		}
	}
	return t.checkBatch(d.Kind)
}

// shortestGap samples a cron schedule. It does so in UTC and from a fixed date, so
// that the answer is the same on every day and machine.
func shortestGap(d trigger.Description) time.Duration {
	const samples = 64
	// What needs a calendar, or ends the schedule, is left out.
	d = trigger.Description{Kind: d.Kind, Expression: d.Expression, Dialect: d.Dialect, Zone: time.UTC, Every: d.Every, At: d.At}
	gap := time.Duration(math.MaxInt64)
	t, err := d.Trigger()
	if err != nil {
		return gap
	}
	last, _ := t.Next(trigger.Context{Now: time.Unix(0, 0)})
	for range samples {
		next, ok := t.Next(trigger.Context{Now: last})
		if !ok {
			break
		}
		gap, last = min(gap, next.Sub(last)), next
	}
	return gap
}
