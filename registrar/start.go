package registrar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/springtime/springtime/scheduling"
)

// Validate reports every mistake that Start would, and schedules nothing.
func (r *ScheduledTaskRegistrar) Validate() error {
	r.mu.Lock()
	errs := slices.Clone(r.misuse)
	if r.schedulers[""] == nil {
		_, err := r.ownPool()
		errs = append(errs, err)
	}
	var definitions []definition
	for _, e := range r.sorted() {
		if !e.cancelled {
			definitions = append(definitions, e.definition)
		}
	}
	r.mu.Unlock()
	return errors.Join(append(errs, r.check(definitions))...)
}

// check asks each task's scheduler whether it would take it.
func (r *ScheduledTaskRegistrar) check(definitions []definition) error {
	schedulers := r.Schedulers()
	errs := []error{r.checkChains(definitions), r.checkFormerNames(definitions), r.checkNamedLimits(definitions)}
	for _, d := range definitions {
		if d.disabled {
			continue
		}
		key := schedulerKey(schedulers, d.scheduler)
		err := cmp.Or(r.calendars.check(d.task.Name, d.task.Trigger), checkHonoured(d, schedulers[key]), checkMemoryIsMeant(d, schedulers))
		if err != nil {
			errs = append(errs, err)
			continue
		}
		switch s := schedulers[key].(type) {
		case scheduling.Validator:
			if err := s.Validate(d.task); err != nil {
				errs = append(errs, taskError(d.task.Name, err))
			}
		case nil:
			if key != "" {
				known := slices.DeleteFunc(slices.Sorted(maps.Keys(schedulers)), func(name string) bool { return name == "" })
				errs = append(errs, taskError(d.task.Name, fmt.Errorf(
					"no scheduler is named %q (there are %q); provide one under that dig.Name, or call SetNamedScheduler", d.scheduler, known)))
			}
		}
	}
	return errors.Join(append(errs, checkFieldsDiffer(definitions)...)...)
}

// Start schedules all the tasks, or leaves none running. ctx bounds the start
// only, but its values reach the runs. If a scheduler fails once scheduling has
// begun, the registrar is destroyed.
func (r *ScheduledTaskRegistrar) Start(ctx context.Context) error {
	return r.noteStart(r.start(ctx))
}

// StartStandby is Start for a process that is to run nothing, as under the post-processor's property
// scheduling.enabled=false. The registrar is healthy. It reads and controls the tasks that a store has,
// and puts instances there for other processes to run. Its other tasks stay new.
func (r *ScheduledTaskRegistrar) StartStandby(ctx context.Context) error {
	return r.noteStart(r.standBy(ctx))
}

// noteStart marks the registrar as started, unless there is an error to pass on.
func (r *ScheduledTaskRegistrar) noteStart(err error) error {
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started = true
	return nil
}

func (r *ScheduledTaskRegistrar) start(ctx context.Context) error {
	if err := r.Validate(); err != nil {
		return err
	}
	r.mu.Lock()
	if r.destroyed != nil || r.values != nil {
		r.mu.Unlock()
		return errors.New("registrar: Start was called after Start or Destroy; a registrar starts once")
	}
	if r.schedulers[""] == nil {
		r.setScheduler("", r.pool)
	}
	r.values = context.WithoutCancel(ctx)
	c := r.prepare(r.sorted())
	r.mu.Unlock()

	if err := r.launch(ctx, c); err != nil {
		return errors.Join(err, r.Destroy(ctx))
	}
	return nil
}

// A cohort is the tasks that are scheduled together.
type cohort struct {
	entries     []*entry
	definitions []definition // bound to their entries
	ready       chan struct{}
}

// prepare marks entries as being scheduled. The lock is held.
func (r *ScheduledTaskRegistrar) prepare(entries []*entry) cohort {
	c := cohort{ready: make(chan struct{})}
	c.entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.disabled || e.cancelled })
	slices.SortStableFunc(c.entries, func(x, y *entry) int { return cmp.Compare(x.rank, y.rank) })
	c.definitions = make([]definition, len(c.entries))
	for i, e := range c.entries {
		e.ready = c.ready
		e.ctx, e.abort = context.WithCancelCause(context.WithValue(cmp.Or(r.values, r.standby), entryKey{}, e))
		c.definitions[i] = e.definition
		c.definitions[i].task = r.bind(e, e.task)
	}
	return c
}

// launch schedules a cohort. After an error the caller takes back what was scheduled.
func (r *ScheduledTaskRegistrar) launch(ctx context.Context, c cohort) error {
	defer close(c.ready)
	if err := r.check(c.definitions); err != nil {
		return err
	}
	schedulers := r.Schedulers()
	for i, d := range c.definitions {
		if ctx.Err() != nil {
			return fmt.Errorf("registrar: the start was cut short: %w", context.Cause(ctx))
		}
		s := schedulers[schedulerKey(schedulers, d.scheduler)]
		future, err := scheduleOn(s, d.task)
		if err != nil {
			return taskError(d.task.Name, err)
		}
		r.mu.Lock()
		e := c.entries[i]
		e.on, e.future = s, future
		withdrawn := e.cancelled || e.disabled
		r.mu.Unlock()
		if withdrawn {
			future.Cancel()
		}
		if err := checkBatchFuture(&d, future); err != nil {
			return taskError(d.task.Name, err)
		}
	}
	return nil
}

func scheduleOn(s scheduling.TaskScheduler, task scheduling.Task) (future scheduling.Future, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("scheduler %T panicked: %v", s, p)
		}
	}()
	future, err = s.Schedule(task)
	if err == nil && future == nil {
		err = fmt.Errorf("scheduler %T returned neither a future nor an error; return one of them", s)
	}
	return future, err
}
