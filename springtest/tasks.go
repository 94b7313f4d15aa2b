package springtest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/springtime/springtime/internal/nearest"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// Tasks are an application's tasks, built but not scheduled. An unknown name fails
// the test that was given to [Validate], so call the methods from that test's goroutine.
type Tasks struct {
	t         testing.TB
	registrar *registrar.ScheduledTaskRegistrar
}

// Validate builds the components and fails the test with every mistake that Start
// would report. No task runs. It destroys pp when the test ends.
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
	return &Tasks{t: t, registrar: pp.Registrar()}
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
func (ts *Tasks) Run(name string) error {
	ts.t.Helper()
	return ts.RunAt(name, time.Now())
}

// RunAt makes one attempt of a task, even a disabled one, and returns its error; a
// panic is a [*scheduling.PanicError]. [scheduling.RunFrom] gives the task scheduled
// as its logical time, in a cron expression's zone. The task's timeout and the
// registrar's hooks apply; retries do not.
func (ts *Tasks) RunAt(name string, scheduled time.Time) error {
	ts.t.Helper()
	task := ts.find(name)
	if zone := task.Status.Schedule.Zone; zone != nil {
		scheduled = scheduled.In(zone)
	}
	return task.Execute(ts.t.Context(), scheduling.Run{Scheduled: scheduled, Attempt: 1}).Err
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
