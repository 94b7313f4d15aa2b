package springtest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/springtime/springtime/internal/declare/nearest"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// Tasks are an application's tasks, built but not scheduled. An unknown name fails
// the test that was given to [Validate], so call the methods from that test's goroutine.
type Tasks struct {
	t         testing.TB
	registrar *registrar.ScheduledTaskRegistrar
}

// Validate builds the components and fails the test with every mistake that Start
// would report. No task runs. It destroys pp when the test ends.
//
// Each [scheduling.Instances] field then works in memory, whichever scheduler it names. A write
// that names a transaction, even a nil one, is made at once.
func Validate(t testing.TB, pp *postprocessor.PostProcessor) *Tasks {
	t.Helper()
	if pp == nil {
		t.Fatal("springtest: Validate was given nil; pass the application's post-processor")
	}
	t.Cleanup(func() {
		if err := pp.Destroy(context.Background()); err != nil {
			t.Error(err)
		}
	})
	if err := pp.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	ts := &Tasks{t: t, registrar: pp.Registrar()}
	if err := ts.bindInstances(); err != nil {
		t.Fatal(err)
	}
	return ts
}

// Names lists the tasks, disabled ones included, in the order added.
func (ts *Tasks) Names() []string {
	var names []string
	for _, task := range ts.registrar.Tasks() {
		names = append(names, task.Name)
	}
	return names
}

// Run is [Tasks.RunAt] with the present as the logical time.
func (ts *Tasks) Run(name string, opts ...RunOption) error {
	ts.t.Helper()
	return ts.RunAt(name, time.Now(), opts...)
}

// RunAt makes one attempt of a task, even a disabled one, and returns its error; a
// panic is a [*scheduling.PanicError]. [scheduling.RunFrom] gives the task scheduled
// as its logical time, in a cron expression's zone. The task's timeout and the
// registrar's hooks apply; retries do not. A snooze comes back as the error: see [scheduling.Snoozed].
//
// A task with shards makes an attempt of each in turn, and their errors are joined. A follower
// has the zone and the Previous of the task that it follows, and does not run when that does.
func (ts *Tasks) RunAt(name string, scheduled time.Time, opts ...RunOption) error {
	ts.t.Helper()
	task := ts.find(name)
	if task.Instances != nil {
		ts.t.Fatalf("springtest: task %q is a method of instances; put one, and use RunInstance", name)
	}
	first := ts.firstOf(task)
	if zone := first.Status.Schedule.Zone; zone != nil {
		scheduled = scheduled.In(zone)
	}
	run := scheduling.Run{Scheduled: scheduled, Previous: previous(first, first.Status.Schedule, scheduled), Attempt: 1, Shards: task.Shards}
	if run.Shards == 0 {
		return ts.execute(ts.t.Context(), task, run, opts)
	}
	var errs []error
	for run.Shard = range run.Shards {
		if err := ts.execute(ts.t.Context(), task, run, opts); err != nil {
			errs = append(errs, fmt.Errorf("shard %d: %w", run.Shard, err))
		}
	}
	return errors.Join(errs...)
}

// firstOf gives the task whose schedule brings a task's occurrences. Validate has ruled out a cycle.
func (ts *Tasks) firstOf(task registrar.ScheduledTask) registrar.ScheduledTask {
	ts.t.Helper()
	for task.Status.Schedule.Kind == trigger.KindAfterTask {
		task = ts.find(task.Status.Schedule.Expression)
	}
	return task
}

// previous gives Run.Previous for an occurrence of d, as if the task had run on time until then.
func previous(task registrar.ScheduledTask, d trigger.Description, scheduled time.Time) time.Time {
	t, at := task.Trigger, plan.TimeOf(scheduled)
	if task.Instances != nil {
		t, _ = schedule.Remake(d, task.Calendars) // a custom trigger comes back nil, and has no fixed times
	}
	var begun plan.Time
	if d.Period > 0 && !scheduled.Add(-d.Period).Before(d.At) {
		begun = at.Add(-d.Period)
	}
	return plan.Previous(t, at, begun).In(scheduled.Location())
}

func (ts *Tasks) find(name string) registrar.ScheduledTask {
	ts.t.Helper()
	task, ok := ts.registrar.Find(name)
	if !ok {
		ts.t.Fatalf("springtest: no task is named %q%s", name, hint(name, ts.Names()))
	}
	return task
}

func hint(name string, names []string) string {
	const listed = 20
	match := nearest.Match(name, names)
	for _, candidate := range names {
		// A method's name without its type is too many edits away.
		if match == "" && strings.EqualFold(candidate[strings.LastIndexByte(candidate, '.')+1:], name) {
			match = candidate
		}
	}
	switch {
	case match != "":
		return fmt.Sprintf(" (did you mean %q?)", match)
	case len(names) == 0:
		return "; there are none, so give the component to Provide, Include or Register"
	case len(names) > listed:
		return fmt.Sprintf("; there are %q and %d more", names[:listed], len(names)-listed)
	default:
		return fmt.Sprintf("; there are %q", names)
	}
}
