package postprocessor

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"go.uber.org/dig"
)

// A memo stands between dig and a constructor. dig cannot list its values, so this
// is how they are seen, and how one that nothing consumes is built exactly once.
type memo struct {
	owner *PostProcessor
	fn    reflect.Value
	name  string // its dig.Name

	results  []reflect.Value
	found    []*component
	err      error
	panicked any
}

// call is what dig calls in place of the constructor.
func (m *memo) call(args []reflect.Value) []reflect.Value {
	// dig tries a failed constructor again for each consumer. One start tries once.
	starting := len(m.owner.turn) > 0
	if m.panicked != nil && starting {
		panic(m.panicked)
	}
	if m.results != nil && (m.err == nil || starting) {
		return m.results
	}
	from := origin{place: m.place(), name: m.name, made: true, inputs: m.owner.notice(args)}
	m.run(args)
	var values []reflect.Value
	m.err = nil
	for _, result := range m.results {
		if !result.Type().Implements(reflect.TypeFor[error]()) {
			values = append(values, result)
		} else if err, _ := result.Interface().(error); err != nil {
			m.err = err
		}
	}
	if m.err == nil {
		m.found, _ = m.owner.admit(from, values...)
	}
	return m.results
}

func (m *memo) run(args []reflect.Value) {
	defer func() {
		m.panicked = recover()
		if m.panicked != nil {
			panic(m.panicked)
		}
	}()
	if m.fn.Type().IsVariadic() {
		m.results = m.fn.CallSlice(args)
	} else {
		m.results = m.fn.Call(args)
	}
}

// build is the memo's source: it has dig supply the constructor's parameters.
func (m *memo) build() ([]*component, error) {
	if m.results != nil && m.err == nil {
		return m.found, nil
	}
	t := m.fn.Type()
	params := make([]reflect.Type, t.NumIn())
	for i := range params {
		params[i] = t.In(i)
	}
	twin := reflect.MakeFunc(reflect.FuncOf(params, nil, t.IsVariadic()), func(args []reflect.Value) []reflect.Value {
		m.call(args)
		return nil
	})
	err := guard(func() error {
		if err := m.owner.container.Invoke(twin.Interface()); err != nil {
			return reason(err)
		}
		return m.err
	})
	if err != nil {
		m.owner.mu.Lock()
		defer m.owner.mu.Unlock()
		m.owner.unbuilt[m.name] = true
		return nil, mistake(m.place(), m.blame(err))
	}
	return m.found, nil
}

func (m *memo) place() string {
	fn := runtime.FuncForPC(m.fn.Pointer())
	file, line := fn.FileLine(fn.Entry())
	return fmt.Sprintf("%s (%s:%d)", fn.Name(), file, line)
}

// blame names the constructor where dig, ignoring LocationForPC, names our wrapper.
func (m *memo) blame(err error) error {
	const stub = `"reflect".makeFuncStub (`
	before, rest, found := strings.Cut(err.Error(), stub)
	if !found {
		return err
	}
	_, after, _ := strings.Cut(rest, ")")
	return reworded{err, before + m.place() + after}
}

type reworded struct {
	error
	text string
}

func (e reworded) Error() string { return e.text }

func (e reworded) Unwrap() error { return e.error }

// reason drops the outer layer of an Invoke's error, which names a function of ours.
func reason(err error) error {
	var fromDig dig.Error
	if inner := errors.Unwrap(err); inner != nil && errors.As(err, &fromDig) && !dig.IsCycleDetected(err) {
		return inner
	}
	return err
}

// providedName reads dig.Name from options, which tell of themselves only in print.
func providedName(opts []dig.ProvideOption) (name string) {
	for _, opt := range opts {
		var found string
		if _, err := fmt.Sscanf(fmt.Sprint(opt), "Name(%q)", &found); err == nil {
			name = found
		}
	}
	return name
}
