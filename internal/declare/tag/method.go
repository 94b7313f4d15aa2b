package tag

import (
	"errors"
	"fmt"
	"go/token"
	"reflect"
	"strings"

	"github.com/springtime/springtime/internal/declare/nearest"
)

// NoMethod is the problem of a method key that names none of the type's exported
// methods. It is ambiguous if several embedded types have one.
func NoMethod(name string, methods []string, ambiguous bool) Problem {
	p := Problem{Key: Method}
	var err error
	switch fix := nearest.Match(name, methods); {
	case ambiguous:
		err = errors.New("several embedded types have it; declare it on the outer type")
	case strings.Contains(name, "${"):
		err = errors.New("it cannot hold a placeholder; write the method's name")
	case fix != "":
		p.FixValue, err = fix, fmt.Errorf("no such method (did you mean %q?)", fix)
	case !token.IsExported(name):
		err = errors.New("it is not exported; begin the method's name with a capital")
	default:
		err = errors.New("no such method; add it, or name another")
	}
	p.Err = Value{Text: name}.problem(Method, err).Err
	return p
}

// WrongSignature is the problem of a method that cannot be scheduled.
func WrongSignature(name, signature string) Problem {
	return Value{Text: name}.problem(Method, fmt.Errorf(
		"it is %s; make it func(), func() error, func(context.Context) or func(context.Context) error", signature))
}

// Misplaced reports whether the tag of a blank field that is no marker was
// plainly meant for one.
func Misplaced(raw string) bool {
	t := reflect.StructTag(raw)
	return t.Get(Method) != "" && t.Get(Cron)+t.Get(RRule)+t.Get(FixedRate)+t.Get(FixedDelay)+t.Get(InitialDelay)+t.Get(After) != ""
}
