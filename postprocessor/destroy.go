package postprocessor

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/scheduling"
)

// spentGrace is all that a scheduler gets once its runs have used up their grace.
const spentGrace = time.Second

// Destroy cancels all tasks and drains them as [registrar.ScheduledTaskRegistrar.Destroy]
// does. Then it shuts down the scheduler components and destroys the others, last
// built first. It is safe twice, concurrently, and before Start; only the first
// call returns the errors.
func (p *PostProcessor) Destroy(ctx context.Context) error {
	p.mu.Lock()
	first := p.phase != destroying
	p.phase = destroying
	p.mu.Unlock()
	if !first {
		if err := drain.Await(ctx, p.destroyed); err != nil {
			return fmt.Errorf("postprocessor: waiting for another Destroy: %w", err)
		}
		return nil
	}
	defer close(p.destroyed)

	errs := []error{p.registrar.Destroy(ctx)}
	forSchedulers := ctx
	if errs[0] != nil {
		var cancel context.CancelFunc
		forSchedulers, cancel = context.WithTimeout(ctx, spentGrace)
		defer cancel()
	}
	// A start that is under way may be building one more component.
	if release, err := p.takeTurn(ctx); err != nil {
		errs = append(errs, err)
	} else {
		release()
	}

	components := p.all()
	p.mu.Lock()
	clear(p.components)
	p.mu.Unlock()
	slices.Reverse(components)
	for _, c := range components {
		errs = append(errs, c.shutDown(forSchedulers))
	}
	for _, c := range components {
		errs = append(errs, c.destroy(ctx))
	}
	return errors.Join(errs...)
}

// DestroyComponent cancels and drains the component's tagged and listed tasks, and
// then calls its Destroy if it has one. It may be registered again afterwards.
// Tasks that it added as a configurer belong to the registrar, and go on.
func (p *PostProcessor) DestroyComponent(ctx context.Context, component any) error {
	place := fmt.Sprintf("DestroyComponent(%T)", component)
	if _, ok := component.(scheduling.TaskScheduler); ok {
		return mistake(place, errors.New("other tasks may run on a scheduler; leave it to Destroy"))
	}
	release, err := p.takeTurn(ctx)
	if err != nil {
		return err
	}
	c, tasks := p.forget(reflect.ValueOf(component))
	release()
	if c == nil {
		return mistake(place, errors.New("it is not a component, or is destroyed already; pass the pointer that was provided or registered"))
	}
	err = p.registrar.Remove(ctx, tasks...)
	p.mu.Lock()
	p.names.free(tasks)
	p.mu.Unlock()
	return errors.Join(err, c.destroy(ctx))
}

func (p *PostProcessor) forget(v reflect.Value) (*component, []string) {
	if isNil(v) {
		return nil, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.components[identity(v)]
	// One that another goroutine is still adding is not a component yet.
	if c == nil || c.claimed && !c.added {
		return nil, nil
	}
	delete(p.components, c.key)
	delete(p.seen, c.key)
	c.claimed = true // so that a start that is yet to come passes it over
	return c, c.tasks
}

// An ownedScheduler is a component that is a scheduler, and has to be shut down.
type ownedScheduler interface {
	scheduling.TaskScheduler
	scheduling.Shutdowner
}

func (c *component) shutDown(ctx context.Context) error {
	s, ok := c.value.(ownedScheduler)
	if !ok {
		return nil
	}
	return c.call("Shutdown", func() error { return s.Shutdown(ctx) })
}

func (c *component) destroy(ctx context.Context) error {
	d, ok := c.value.(destroyer)
	if !ok {
		return nil
	}
	return c.call("Destroy", func() error { return d.Destroy(ctx) })
}

func (c *component) call(method string, f func() error) error {
	if err := guard(f); err != nil {
		return mistake(c.blueprint.name+"."+method, err)
	}
	return nil
}
