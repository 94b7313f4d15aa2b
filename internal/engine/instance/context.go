package instance

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync/atomic"
	"unicode/utf8"
)

type (
	dataKey  struct{}
	traceKey struct{}
)

// Data is an instance's JSON, for one run.
type Data struct {
	Text string
	// decoded points to its value if that has been made already. The run may change it, so it is handed out once.
	decoded atomic.Pointer[reflect.Value]
}

// WithData gives a run its instance's data.
func WithData(ctx context.Context, data *Data) context.Context {
	return context.WithValue(ctx, dataKey{}, data)
}

// ValueFrom gives a pointer to the data of the run that ctx belongs to, as a value of that type.
func ValueFrom(ctx context.Context, t reflect.Type) (reflect.Value, error) {
	data, ok := ctx.Value(dataKey{}).(*Data)
	if !ok {
		data = &Data{}
	}
	if made := data.decoded.Load(); made != nil && made.Type().Elem() == t && data.decoded.CompareAndSwap(made, nil) {
		return *made, nil
	}
	value := reflect.New(t)
	return value, Decode(data.Text, value.Interface())
}

// WithTrace gives a run the trace that its instance was put with, unless that is empty.
func WithTrace(ctx context.Context, trace string) context.Context {
	if trace == "" {
		return ctx
	}
	return context.WithValue(ctx, traceKey{}, trace)
}

// TraceFrom gives that of the run that ctx belongs to.
func TraceFrom(ctx context.Context) string {
	trace, _ := ctx.Value(traceKey{}).(string)
	return trace
}

// TraceOf asks a hook, which may be nil, for the trace of a Put. It leaves out one that a store could not keep.
func TraceOf(ctx context.Context, hook func(context.Context) string) string {
	const longest = 255
	if hook == nil {
		return ""
	}
	if trace := hook(ctx); len(trace) <= longest && utf8.ValidString(trace) {
		return trace
	}
	return ""
}

// Decode reads data into the value that target points to.
func Decode(data string, target any) error {
	if err := json.Unmarshal([]byte(data), target); err != nil {
		return fmt.Errorf("its data cannot be decoded into a %s; put it again, or delete it: %w", fmt.Sprintf("%T", target)[1:], err)
	}
	return nil
}
