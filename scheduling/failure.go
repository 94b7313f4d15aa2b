package scheduling

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// A PanicError is a panic, or a call of runtime.Goexit, in a task or middleware.
type PanicError struct {
	// Value is what was given to panic; nil for runtime.Goexit.
	Value any
	Stack []byte
}

func newPanicError(value any) *PanicError { return &PanicError{Value: value, Stack: debug.Stack()} }

func (e *PanicError) Error() string {
	if e.Value == nil {
		return "the run called runtime.Goexit"
	}
	return fmt.Sprint("panic: ", e.Value)
}

// Unwrap gives the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// Permanent marks err as not worth retrying. The schedule goes on.
// Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

func isPermanent(err error) bool { return wraps[permanentError](err) }

func isPanic(err error) bool { return wraps[*PanicError](err) }

func wraps[E error](err error) bool {
	_, found := as[E](err)
	return found
}

func as[E error](err error) (target E, found bool) {
	// A task may return a nil pointer whose Unwrap panics; that must not end a worker.
	defer func() { _ = recover() }()
	found = errors.As(err, &target)
	return target, found
}
