package registrar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A Task is a [TriggerTask], [CronTask], [FixedRateTask], [FixedDelayTask], [OneTimeTask] or
// [InstancesTask]. In each, Name and Run are required, Scheduler names a
// scheduler other than the default, and Formerly is [scheduling.Task.Formerly].
type Task interface {
	define(trigger.Dialect) (definition, error)
}

// A TriggerTask runs when its trigger says, or with [trigger.AfterTask] after another task.
type TriggerTask struct {
	Name      string
	Run       func(context.Context) error
	Trigger   trigger.Trigger
	Policy    scheduling.Policy
	Scheduler string
	Formerly  []string
}

// A CronTask runs by [trigger.Cron]. The expression "-" disables it.
type CronTask struct {
	Name       string
	Run        func(context.Context) error
	Expression string
	Options    []trigger.Option
	Policy     scheduling.Policy
	Scheduler  string
	Formerly   []string
}

// A FixedRateTask runs by [trigger.FixedRate].
type FixedRateTask struct {
	Name      string
	Run       func(context.Context) error
	Period    time.Duration
	Options   []trigger.Option
	Policy    scheduling.Policy
	Scheduler string
	Formerly  []string
}

// A FixedDelayTask runs by [trigger.FixedDelay].
type FixedDelayTask struct {
	Name      string
	Run       func(context.Context) error
	Delay     time.Duration
	Options   []trigger.Option
	Policy    scheduling.Policy
	Scheduler string
	Formerly  []string
}

// A OneTimeTask runs once, Delay after it is scheduled. For an instant, give a
// [TriggerTask] the trigger [trigger.At].
type OneTimeTask struct {
	Name      string
	Run       func(context.Context) error
	Delay     time.Duration
	Policy    scheduling.Policy
	Scheduler string
	Formerly  []string
}

// rank is the order of scheduling, which from rankTrigger on is Spring's.
type rank int

const (
	rankFollower  rank = iota - 2 // before the tasks that they follow
	rankInstances                 // before the tasks that may put some
	rankTrigger
	rankCron
	rankFixedRate
	rankFixedDelay
	rankOneTime
)

type definition struct {
	task      scheduling.Task
	scheduler string
	rank      rank
	disabled  bool
}

// field gives that of an InstancesTask, or nil.
func (d *definition) field() instance.Holder {
	if d.task.Instances == nil {
		return nil
	}
	return d.task.Instances.Field
}

// schedule describes what was declared.
func (d *definition) schedule() trigger.Description {
	if d.task.Instances != nil {
		return instance.Schedule()
	}
	return trigger.Describe(d.task.Trigger)
}

func (t TriggerTask) ranked(r rank) definition {
	task := scheduling.Task{Name: t.Name, Run: t.Run, Trigger: t.Trigger, Policy: t.Policy, Formerly: slices.Clone(t.Formerly)}
	return definition{task: task, scheduler: t.Scheduler, rank: r}
}

func (t TriggerTask) define(trigger.Dialect) (definition, error) {
	if trigger.Describe(t.Trigger).Kind == trigger.KindAfterTask {
		return t.ranked(rankFollower), nil
	}
	return t.ranked(rankTrigger), nil
}

func (t CronTask) define(dialect trigger.Dialect) (d definition, err error) {
	d = TriggerTask{t.Name, t.Run, nil, t.Policy, t.Scheduler, t.Formerly}.ranked(rankCron)
	d.disabled = strings.TrimSpace(t.Expression) == "-"
	if d.disabled {
		d.task.Trigger = disabled{}
	} else {
		d.task.Trigger, err = trigger.Cron(t.Expression, append([]trigger.Option{trigger.InDialect(dialect)}, t.Options...)...)
	}
	return d, err
}

func (t FixedRateTask) define(trigger.Dialect) (definition, error) {
	rate, err := trigger.FixedRate(t.Period, t.Options...)
	return TriggerTask{t.Name, t.Run, rate, t.Policy, t.Scheduler, t.Formerly}.ranked(rankFixedRate), err
}

func (t FixedDelayTask) define(trigger.Dialect) (definition, error) {
	delay, err := trigger.FixedDelay(t.Delay, t.Options...)
	return TriggerTask{t.Name, t.Run, delay, t.Policy, t.Scheduler, t.Formerly}.ranked(rankFixedDelay), err
}

func (t OneTimeTask) define(trigger.Dialect) (definition, error) {
	once, err := trigger.After(t.Delay)
	return TriggerTask{t.Name, t.Run, once, t.Policy, t.Scheduler, t.Formerly}.ranked(rankOneTime), err
}

// disabled is the trigger of a task whose schedule is "-".
type disabled struct{}

func (disabled) Next(trigger.Context) (time.Time, bool) { return time.Time{}, false }

func (disabled) String() string { return "-" }

// defineAll reports every mistake that does not depend on the other tasks, the
// schedulers or the calendars.
func (r *ScheduledTaskRegistrar) defineAll(tasks []Task) ([]definition, error) {
	r.mu.Lock()
	dialect := r.dialect
	r.mu.Unlock()
	var errs []error
	definitions := make([]definition, 0, len(tasks))
	seen := make(map[string]bool, len(tasks))
	for _, task := range tasks {
		if task == nil {
			errs = append(errs, errors.New("registrar: a task is nil; pass a CronTask, FixedRateTask, FixedDelayTask, OneTimeTask or TriggerTask"))
			continue
		}
		d, err := task.define(dialect)
		name := d.task.Name
		switch {
		case strings.TrimSpace(name) == "":
			err = errors.New("it has no name; give it a unique one")
		case seen[name]:
			err = errNameTaken
		case err == nil:
			err = errors.Unwrap(d.task.Validate())
		}
		seen[name] = true
		if err != nil {
			errs = append(errs, taskError(name, err))
		}
		definitions = append(definitions, d)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	find, isDisabled := r.calendars.find, r.isDisabled
	for i := range definitions {
		task := &definitions[i].task
		task.Trigger, task.Calendars, task.Disabled = r.calendars.adopt(task.Trigger), find, isDisabled
	}
	return definitions, nil
}

func taskError(name string, err error) error {
	return fmt.Errorf("registrar: task %q: %w", name, err)
}
