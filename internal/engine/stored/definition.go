package stored

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// StartQuiet is how long after one replica's run at start the others leave theirs out.
const StartQuiet = 10 * time.Minute

// A Definition is a task as this process's code has it. The stored schedule may be another,
// during a deploy or after a Reschedule.
type Definition struct {
	scheduling.Task
	Declaration Declaration
	Rules       plan.Rules
	Limits      []limit.Rule
	// recent is the trigger that was made last, which a method's instances often share.
	recent atomic.Pointer[madeTrigger]
}

type madeTrigger struct {
	schedule Schedule
	trigger  trigger.Trigger
}

// Check reports why no store could keep the task. The error does not name it.
func Check(task scheduling.Task) error {
	err := errors.Unwrap(task.Validate())
	switch {
	case err != nil:
		return err
	case task.AllowOverlap:
		return errors.New("overlap cannot be allowed, since a stored task has one occurrence open at a time; remove it, or use a pool scheduler")
	case schedule.Unnamed(trigger.Describe(task.Trigger)):
		return errors.New("a calendar is stored by its name, and this one has none; give OnCalendar a name")
	}
	return nil
}

// Define readies a task that has passed Check, and finds its calendar.
func Define(task scheduling.Task) (*Definition, error) {
	d := &Definition{Task: task, Rules: plan.Rules{
		MaxLateness: task.MaxLateness, Backoff: task.Backoff, Jitter: task.Jitter, Retries: task.Retries,
		SkipCrashed: task.OnCrash == scheduling.CrashSkip, Shards: task.Shards,
	}}
	d.Limits, _ = limit.Parse(task.Limit) // Check has read it.
	if task.Instances != nil {
		return d, nil
	}
	var err error
	if d.Trigger, err = schedule.Bind(task.Trigger, task.Calendars); err != nil {
		return nil, err
	}
	d.Declaration = Declaration{Schedule: ScheduleOf(d.Trigger), Sharded: task.Shards > 0, Followers: task.Followers}
	return d, schedule.Check(d.Trigger, time.Now())
}

// Updated gives the task with the parts that Update takes from given.
func (d *Definition) Updated(given scheduling.Task) scheduling.Task {
	task := d.Task
	task.Run, task.Trigger, task.Policy, task.Followers = given.Run, given.Trigger, given.Policy, given.Followers
	task.Instances, task.Formerly = given.Instances, given.Formerly
	if given.Calendars != nil {
		task.Calendars = given.Calendars
	}
	return task
}

// Refuses reports that the policy does not suit the trigger of an earlier Reschedule, which an
// Update then undoes. The trigger is nil if only other processes can tell.
func (d *Definition) Refuses(override trigger.Trigger) bool {
	if override == nil {
		return false
	}
	_, err := d.Override(override)
	return err != nil
}

// Override gives what Reschedule stores for t, or why every replica could not follow it.
func (d *Definition) Override(t trigger.Trigger) (Schedule, error) {
	changed := d.Task
	changed.Trigger, changed.Instances, changed.Limit = t, nil, ""
	if err := cmp.Or(plan.CheckOverride(d.Trigger, t), Check(changed)); err != nil {
		return Schedule{}, err
	}
	s := ScheduleOf(t)
	remade, err := s.Trigger(d.calendar)
	if err == nil && s.ZoneOffset != "" {
		err = fmt.Errorf("its zone is not the one that the name %q stands for; use time.LoadLocation, or a name such as +09:00", s.Zone)
	}
	if err != nil {
		return s, fmt.Errorf("other replicas could not follow that trigger: %w", err)
	}
	return s, schedule.Check(remade, time.Now())
}

// TriggerFor gives the trigger of a stored schedule, or why only other replicas can have it.
func (d *Definition) TriggerFor(s Schedule) (trigger.Trigger, error) {
	if s == d.Declaration.Schedule && d.Trigger != nil {
		return d.Trigger, nil
	}
	if recent := d.recent.Load(); recent != nil && recent.schedule == s {
		return recent.trigger, nil
	}
	t, err := s.Trigger(d.calendar)
	if err == nil && s.Calendar == "" { // A calendar may be replaced under its name.
		d.recent.Store(&madeTrigger{s, t})
	}
	return t, err
}

// RulesWith gives the rules with the stored followers, which may not be this process's.
func (d *Definition) RulesWith(followers []string) *plan.Rules {
	if followers == nil {
		return &d.Rules
	}
	rules := d.Rules
	rules.Followers = followers
	return &rules
}

// Describe tells what a stored schedule is, as far as this process can.
func (d *Definition) Describe(s Schedule) trigger.Description {
	if s == d.Declaration.Schedule && d.Trigger != nil {
		return trigger.Describe(d.Trigger)
	}
	described, _ := s.Describe()
	return described
}

func (d *Definition) calendar(name string) (trigger.Calendar, bool) {
	if own := schedule.CalendarOf(d.Trigger); own != nil && trigger.Describe(d.Trigger).Calendar == name {
		return own, true
	}
	if d.Calendars == nil {
		return nil, false
	}
	return d.Calendars(name)
}

// RunsAgain reports whether a deploy from one declared schedule to another changes what runs.
// Another delay does not make a one-time task that has run, or is due, a new one.
func RunsAgain(before, after Schedule, s *plan.Step) bool {
	if before == after {
		return false
	}
	once := before.Kind == trigger.KindOneTime && after.Kind == before.Kind && after.At == 0
	return !once || s.Last.Scheduled == 0 && (s.Next.Scheduled == 0 || s.Next.Scheduled > s.Now)
}
