package scheduling

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/trigger"
)

// A definition is a [Task] that has been checked, as a runnable keeps it.
type definition struct {
	run      func(context.Context) error
	trigger  trigger.Trigger // the one in force
	settings *settings
}

// traits are what the runner must know of a trigger. They are kept since even describing a
// custom trigger calls the user's code.
type traits struct {
	onWall    bool // it follows the wall clock, and not elapsed time
	once      bool // it has one occurrence
	callsUser bool // asking it runs the user's code
	follows   bool // it is an AfterTask
}

// settings are the parts of a definition that many tasks have in common. They never change.
type settings struct {
	Policy
	rules     plan.Rules
	limits    []limit.Rule
	parent    context.Context
	hooks     *Hooks // the runner's and the task's together
	ownHooks  *Hooks
	calendars schedule.Calendars
	ignoreTx  bool
}

// define checks a task, and gives what a runnable keeps of it. The lock is not held.
func (n *runner) define(task *Task, now plan.Time) (definition, traits, error) {
	t, itsTraits, err := bindTrigger(task, now)
	// The last task's limit has passed already, and suits any other unless it needs groups.
	if recent := n.recent.Load(); err == nil && (task.Limit != recent.Limit || anyPerGroup(recent.limits)) {
		err = task.checkLimit()
	}
	if err != nil {
		return definition{}, traits{}, err
	}
	return definition{task.Run, t, n.settingsFor(task)}, itsTraits, nil
}

// bindTrigger checks all of a task but its limit, and gives its trigger the calendar that it names. The lock is not held.
func bindTrigger(task *Task, now plan.Time) (trigger.Trigger, traits, error) {
	if err := task.checkAllButLimit(); err != nil {
		return nil, traits{}, err
	}
	t, d := task.Trigger, trigger.Describe(task.Trigger)
	if d.Roll != "" {
		var err error
		t, err = schedule.Bind(t, task.Calendars)
		if err == nil {
			err = schedule.Check(t, now.In(time.Local))
		}
		if err != nil {
			return nil, traits{}, err
		}
	}
	once := d.Kind == trigger.KindOneTime
	elapsed := d.Kind == trigger.KindFixedRate || d.Kind == trigger.KindFixedDelay || once && d.At.IsZero()
	return t, traits{onWall: !elapsed, once: once, callsUser: plan.CallsUser(&d), follows: d.Kind == trigger.KindAfterTask}, nil
}

func (n *runner) settingsFor(task *Task) *settings {
	recent := n.recent.Load()
	parent := task.Context
	if parent == nil {
		parent = context.Background()
	}
	// Functions cannot be compared, and nor can every context.
	if recent.Policy == task.Policy && recent.ownHooks == task.Hooks && recent.calendars == nil && task.Calendars == nil &&
		slices.Equal(recent.rules.Followers, task.Followers) && recent.ignoreTx == task.IgnoreTx &&
		(task.Context == nil || reflect.ValueOf(parent).Comparable()) && recent.parent == parent {
		return recent
	}
	made := &settings{
		Policy: task.Policy, limits: recent.limits, parent: parent, hooks: recent.hooks, ownHooks: task.Hooks, calendars: task.Calendars, ignoreTx: task.IgnoreTx,
		rules: plan.Rules{
			MaxLateness: task.MaxLateness, Backoff: task.Backoff, Jitter: task.Jitter, Retries: task.Retries, Overlap: task.AllowOverlap,
			Shards: task.Shards, Followers: task.Followers, FixedCode: true,
		},
	}
	if recent.Limit != task.Limit {
		made.limits = task.limits()
	}
	if recent.ownHooks != task.Hooks {
		made.hooks = n.hooks.with(cmp.Or(task.Hooks, &Hooks{}))
	}
	n.recent.Store(made)
	return made
}
