package simulate

import (
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
	"github.com/springtime/springtime/trigger"
)

// A release is the service's tasks, as one version of its code and properties has them.
type release []definition

type definition struct {
	name     string
	schedule check.Schedule
	policy   scheduling.Policy
	disabled bool
	renamed  bool
	// These are for a method of instances. With newData, its data is a quoted.
	concurrency int
	newData     bool
	groupBy     string
	named       namedLimits
}

// recurring is how many tasks of a release recur. One more runs once.
const recurring = 3

func (w *world) firstTasks() (r release) {
	for i := range recurring {
		r = append(r, definition{name: string(rune('a' + i)), schedule: w.newSchedule(w.dice, true), policy: newPolicy(w.dice)})
	}
	once := check.Schedule{Kind: oneOf(w.dice, check.At, check.After), Offset: w.dice.upTo(disorder)}
	w.schedules = append(w.schedules, once)
	return append(r, definition{name: "once", schedule: once, policy: newPolicy(w.dice)})
}

// changeTask may give a task another schedule or policy.
func (w *world) changeTask(d dice, task *definition) {
	if !task.schedule.Once() && d.chance(50) {
		task.schedule = w.newSchedule(d, true)
	}
	if d.chance(25) {
		task.policy = newPolicy(d)
	}
}

func (r release) enabled() release {
	r = slices.Clone(r)
	for i := range r {
		r[i].disabled = false
	}
	return r
}

func (w *world) current() (r release) {
	w.locked(func() { r = w.releases[len(w.releases)-1] })
	return r
}

// previous gives the release to roll back to.
func (w *world) previous() (r release) {
	w.locked(func() { r = w.releases[max(0, len(w.releases)-2)] })
	return r
}

func (w *world) publish(r release) release {
	w.locked(func() { w.releases = append(w.releases, r) })
	return r
}

func (w *world) newSchedule(d dice, custom bool) check.Schedule {
	s := check.Schedule{
		Kind:   oneOf(d, check.Cron, check.Cron, check.Cron, check.RateAt, check.Rate, check.Delay, check.Custom),
		Period: oneOf[time.Duration](d, 3, 4, 5, 6, 10, 15) * time.Second,
	}
	if s.Kind == check.Custom && !custom {
		s.Kind = check.Cron
	}
	s.Offset = time.Duration(d.IntN(3)) * time.Second
	if s.Kind != check.Delay && s.Kind != check.Custom {
		s.Misfire = oneOf(d, trigger.MisfireSkip, trigger.MisfireOnce, trigger.MisfireAll)
	}
	w.locked(func() { w.schedules = append(w.schedules, s) })
	return s
}

func newPolicy(d dice) scheduling.Policy {
	return scheduling.Policy{
		Retries:     oneOf(d, 0, 0, 1, 2),
		Backoff:     oneOf(d, 0, 500*time.Millisecond, 4*time.Second),
		Jitter:      oneOf(d, 0, 0, 2*time.Second),
		MaxLateness: oneOf(d, 0, 0, 0, 4*time.Second),
		Timeout:     oneOf(d, 0, 0, 0, 3*time.Second),
		OnCrash:     oneOf(d, scheduling.CrashRerun, scheduling.CrashRerun, scheduling.CrashSkip),
	}
}

func (w *world) trigger(s check.Schedule) trigger.Trigger {
	misfire := trigger.OnMisfire(s.Misfire)
	switch s.Kind {
	case check.Cron:
		return must(trigger.Cron(fmt.Sprintf("%d/%d * * * * *", s.Offset/time.Second, s.Period/time.Second), trigger.In(time.UTC), misfire))
	case check.RateAt:
		return must(trigger.FixedRate(s.Period, trigger.StartAt(w.epoch.Add(s.Offset)), misfire))
	case check.Rate:
		return must(trigger.FixedRate(s.Period, trigger.InitialDelay(s.Offset), misfire))
	case check.Delay:
		return must(trigger.FixedDelay(s.Period, trigger.InitialDelay(s.Offset)))
	case check.At:
		return must(trigger.At(w.epoch.Add(s.Offset)))
	case check.After:
		return must(trigger.After(s.Offset))
	case check.Follower:
		return must(trigger.AfterTask(s.After))
	default:
		return customTrigger{s, w.epoch}
	}
}

// described gives the schedule that a status describes, or zero if there was never such a one.
func (w *world) described(d trigger.Description) (found check.Schedule) {
	d.At, d.Zone = d.At.UTC(), nil
	for _, s := range w.schedules {
		known := trigger.Describe(w.trigger(s))
		known.At, known.Zone = known.At.UTC(), nil
		if known == d {
			found = s
		}
	}
	return found
}

// A customTrigger gives each point of a grid in turn.
type customTrigger struct {
	check.Schedule
	epoch time.Time
}

func (c customTrigger) Next(tc trigger.Context) (time.Time, bool) {
	from := tc.LastScheduled
	if from.IsZero() {
		from = tc.Now
	}
	next := c.epoch.Add(c.Offset)
	for !next.After(from) {
		next = next.Add(c.Period)
	}
	return next, true
}

// must is for calls that fail only if the simulation itself is wrong.
func must[T any](value T, err error) T {
	mustSucceed(err)
	return value
}

func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}
