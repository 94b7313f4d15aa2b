package registrar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// keepEnded is how many ended tasks stay listed, so that a stream of one-time
// tasks does not grow without bound.
const keepEnded = 1000

var (
	errNameTaken = errors.New("the name is used twice; give each task its own")
	errDestroyed = fmt.Errorf("registrar: it is destroyed and takes no more tasks (%w); make a new one", scheduling.ErrShutdown)
)

// AddTriggerTask adds a [TriggerTask].
func (r *ScheduledTaskRegistrar) AddTriggerTask(name string, run func(context.Context) error, t trigger.Trigger) error {
	return r.Add(TriggerTask{Name: name, Run: run, Trigger: t})
}

// AddCronTask adds a [CronTask].
func (r *ScheduledTaskRegistrar) AddCronTask(name string, run func(context.Context) error, expr string, opts ...trigger.Option) error {
	return r.Add(CronTask{Name: name, Run: run, Expression: expr, Options: opts})
}

// AddFixedRateTask adds a [FixedRateTask].
func (r *ScheduledTaskRegistrar) AddFixedRateTask(name string, run func(context.Context) error, period time.Duration, opts ...trigger.Option) error {
	return r.Add(FixedRateTask{Name: name, Run: run, Period: period, Options: opts})
}

// AddFixedDelayTask adds a [FixedDelayTask].
func (r *ScheduledTaskRegistrar) AddFixedDelayTask(name string, run func(context.Context) error, delay time.Duration, opts ...trigger.Option) error {
	return r.Add(FixedDelayTask{Name: name, Run: run, Delay: delay, Options: opts})
}

// AddOneTimeTask adds a [OneTimeTask].
func (r *ScheduledTaskRegistrar) AddOneTimeTask(name string, run func(context.Context) error, delay time.Duration) error {
	return r.Add(OneTimeTask{Name: name, Run: run, Delay: delay})
}

// Add adds all of the tasks or, with an error that lists every mistake, none.
// The name of a task that has ended may be used again. After Destroy the error is
// [scheduling.ErrShutdown].
func (r *ScheduledTaskRegistrar) Add(tasks ...Task) error {
	definitions, err := r.defineAll(tasks)
	if err != nil {
		return err
	}
	return r.add(definitions)
}

func (r *ScheduledTaskRegistrar) add(definitions []definition) error {
	r.sweep()
	ended := map[string]*entry{}
	for _, d := range definitions {
		if v, ok := r.view(d.task.Name); ok && v.ended() {
			ended[d.task.Name] = v.entry
		}
	}

	r.mu.Lock()
	var errs []error
	if r.destroyed != nil {
		errs = append(errs, errDestroyed)
	}
	for _, d := range definitions {
		if name := d.task.Name; r.entries[name] != ended[name] && r.entries[name] != nil {
			errs = append(errs, taskError(name, errNameTaken))
		}
	}
	if len(errs) > 0 {
		r.mu.Unlock()
		return errors.Join(errs...)
	}
	if r.entries == nil {
		r.entries = map[string]*entry{}
	}
	entries := make([]*entry, len(definitions))
	for i, d := range definitions {
		r.added++
		entries[i] = &entry{definition: d, order: r.added}
		if ended := r.entries[d.task.Name]; ended != nil {
			r.forget(ended)
		}
		r.entries[d.task.Name] = entries[i]
		r.chains.add(&d)
	}
	if r.values == nil {
		r.mu.Unlock()
		return r.launchStandby(entries)
	}
	c, values := r.prepare(entries), r.values
	r.mu.Unlock()

	if err := r.launch(values, c); err != nil {
		return errors.Join(err, r.remove(values, entries))
	}
	return r.updateChains(values)
}

// sweep forgets old ended tasks, each time the number of tasks has doubled.
func (r *ScheduledTaskRegistrar) sweep() {
	r.mu.Lock()
	due := len(r.entries) >= max(r.sweepAt, 2*keepEnded)
	if due {
		r.sweepAt = 2 * len(r.entries)
	}
	r.mu.Unlock()
	if !due {
		return
	}
	ended := slices.DeleteFunc(r.views(), func(v view) bool { return !v.ended() })
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, v := range ended[:max(0, len(ended)-keepEnded)] {
		r.forget(v.entry)
	}
	r.sweepAt = 2 * len(r.entries)
}

func (r *ScheduledTaskRegistrar) forget(e *entry) {
	if r.entries[e.task.Name] == e {
		delete(r.entries, e.task.Name)
		r.chains.remove(&e.definition)
	}
}
