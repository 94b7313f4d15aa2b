package postprocessor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"

	"go.uber.org/dig"
)

// A source builds the components of one call of Provide, Include or Register.
type source func() ([]*component, error)

var errNoContainer = errors.New("there is no container; pass one to New, or use Register")

// Provide is dig's Provide, and the constructor's results are scanned as it returns
// them, before any decorator. It is built at Start even if nothing consumes it;
// after Start, it is built and scheduled at once.
func (p *PostProcessor) Provide(constructor any, opts ...dig.ProvideOption) error {
	if p.container == nil {
		return mistake("Provide", errNoContainer)
	}
	fn := reflect.ValueOf(constructor)
	if fn.Kind() != reflect.Func || fn.IsNil() {
		return mistake("Provide", fmt.Errorf("%T is not a constructor; pass a function, or give a ready value to Register", constructor))
	}
	c := &memo{owner: p, fn: fn, name: providedName(opts)}
	opts = slices.Concat([]dig.ProvideOption{dig.LocationForPC(fn.Pointer())}, opts)
	if err := p.container.Provide(reflect.MakeFunc(fn.Type(), c.call).Interface(), opts...); err != nil {
		return c.blame(err)
	}
	return p.add(c.build)
}

// Include scans the value of type T that was given to dig's own Provide, as
// decorated. For named or grouped values, let T be a struct that embeds dig.In.
// Before Start it returns nil, and Start reports the mistakes.
func Include[T any](p *PostProcessor) error {
	place := fmt.Sprintf("Include[%v]", reflect.TypeFor[T]())
	return p.add(func() ([]*component, error) {
		if p.container == nil {
			return nil, mistake(place, errNoContainer)
		}
		var value T
		if err := guard(func() error { return p.container.Invoke(func(v T) { value = v }) }); err != nil {
			return nil, mistake(place, reason(err))
		}
		found, calendars := p.admit(origin{place: place}, reflect.ValueOf(&value).Elem())
		if len(found) == 0 && !calendars {
			slog.Warn("included value has no scheduling markers or interfaces", "type", fmt.Sprintf("%T", value))
		}
		return found, nil
	})
}

// Register scans ready values. Before Start it returns nil, and Start reports the
// mistakes. After Start it schedules all of their tasks at once or, with an error, none.
func (p *PostProcessor) Register(components ...any) error {
	if err := p.refusal(); err != nil {
		return err
	}
	var found []*component
	for i := range components {
		from := origin{place: fmt.Sprintf("Register, argument %d", i+1), registered: true}
		more, _ := p.admit(from, reflect.ValueOf(&components[i]).Elem())
		found = append(found, more...)
	}
	return p.add(func() ([]*component, error) { return found, nil })
}

func (p *PostProcessor) refusal() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.phase.refusal()
}

func (p *PostProcessor) add(s source) error {
	p.mu.Lock()
	ph := p.phase
	if ph == collecting {
		p.pending = append(p.pending, s)
	}
	p.mu.Unlock()
	if ph != started {
		return ph.refusal()
	}
	return p.addLate(s)
}

// addLate schedules the components of a source that came after Start.
func (p *PostProcessor) addLate(s source) error {
	found, err := s()
	if err != nil {
		return err
	}
	fresh := p.claim(found)
	errs := p.scan(fresh)
	if len(errs) == 0 {
		errs = p.nameSchedulers(found)
	}
	errs = slices.Concat(errs, p.findSchedulers(fresh), p.findCalendars(tasksOf(fresh)...), p.checkStoredNames(fresh))
	if len(errs) == 0 {
		errs = p.addAndConfigure(fresh)
	}
	if len(errs) > 0 {
		p.unclaim(fresh)
		return join(errs)
	}
	p.markAdded(fresh)
	return nil
}

// addAndConfigure takes the components' tasks back if one of their configurers fails.
func (p *PostProcessor) addAndConfigure(fresh []*component) []error {
	if err := p.registrar.Add(tasksOf(fresh)...); err != nil {
		return []error{err}
	}
	errs := p.configure(fresh)
	if len(errs) > 0 {
		errs = append(errs, p.registrar.Remove(context.Background(), namesOf(fresh)...))
	}
	return errs
}
