package tag

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// The keys that only the tag of a scheduling.Instances field has.
const (
	Concurrency = "concurrency"
	GroupBy     = "groupBy"
)

// InstanceKeys lists the keys of a scheduling.Instances field.
func InstanceKeys() []string {
	return []string{Method, Name, Scheduler, Concurrency, GroupBy, Limit, TimeUnit, MaxLateness, Timeout, Retries, Backoff, Jitter, OnCrash, OverdueAfter, Overlap, Formerly}
}

// ParseInstances is Parse for the tag of a scheduling.Instances field.
func ParseInstances(raw string) (Values, []Problem) {
	values, problems := parse(raw, append(Keys(), Concurrency, GroupBy))
	if !values.OfInstances() {
		values[Concurrency] = Value{}
	}
	for i, p := range problems {
		if p.Key != "" && !slices.Contains(values.Keys(), p.Key) {
			problems[i] = unknownKey(p.Key, InstanceKeys())
		}
	}
	return values, problems
}

// OfInstances reports that v came from ParseInstances, which always gives it a Concurrency.
func (v Values) OfInstances() bool {
	_, ok := v[Concurrency]
	return ok
}

// Keys lists the keys that v may have a value for.
func (v Values) Keys() []string {
	if v.OfInstances() {
		return append(Keys(), Concurrency, GroupBy)
	}
	return Keys()
}

// instances takes the place of the schedule.
func (b *builder) instances() {
	allowed := InstanceKeys()
	for _, key := range Keys() {
		if _, ok := b.text(key); ok && key == Shards {
			b.fail(key, errors.New("it does not go on an Instances field, whose runs are spread over the replicas already; remove it"))
		} else if ok && !slices.Contains(allowed, key) {
			b.fail(key, errors.New("it does not go on an Instances field, whose schedules are given to Put; remove it"))
		}
	}
	b.spec.Concurrency = b.count(Concurrency, "runs")
	b.spec.GroupBy, _ = b.text(GroupBy)
}

// InstancesTask is Task for a scheduling.Instances field.
func (s Spec) InstancesTask(name string, field *scheduling.Instances[json.RawMessage], run func(context.Context, json.RawMessage) error) registrar.Task {
	return registrar.InstancesTask[json.RawMessage]{
		Name: name, Instances: field, Run: run, Concurrency: s.Concurrency, GroupBy: s.GroupBy, Policy: s.Policy, Scheduler: s.Scheduler, Formerly: s.Formerly,
	}
}

// WrongInstanceSignature is the problem of a method that cannot take its field's data.
func WrongInstanceSignature(name, signature, data string) Problem {
	return Value{Text: name}.problem(Method, fmt.Errorf(
		"it is %s, but its field holds %s; make it func(context.Context, %[2]s) error, in which the context and the error are optional", signature, data))
}

// UnexportedField is the problem of a scheduling.Instances field that reflection may not set.
func UnexportedField(name string) Problem {
	return Problem{Err: fmt.Errorf("the Instances field %s is not exported, so Start cannot bind it; give it a name that begins with a capital", name)}
}

// PointerField is the problem of a field that points to a scheduling.Instances.
func PointerField(name string) Problem {
	return Problem{Err: fmt.Errorf("the Instances field %s is a pointer, so Start cannot bind it; remove the *", name)}
}
