package simulate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
)

// This file has the two types that the data of instances has in different releases.

// A quoted is the newer type. It is written as a JSON string, which an int cannot read, and it reads both.
type quoted int

func (q *quoted) UnmarshalJSON(text []byte) error {
	return json.Unmarshal(bytes.Trim(text, `"`), (*int)(q))
}

// changeDataType deploys the release that has the other type.
func changeDataType(w *world, _ *process, d dice) {
	r := slices.Clone(w.current())
	r[0].newData = !r[0].newData
	w.roll(w.publish(r), d)
}

// methodTask has the type that the process was built with, whatever a reload says.
func (p *process) methodTask(d definition) registrar.Task {
	if p.w.history.Workload == check.Limits {
		return p.letterTask(d)
	}
	if p.NewData {
		return methodTask(p, d, &p.quotedInstances)
	}
	return methodTask(p, d, &p.intInstances)
}

func methodTask[T ~int](p *process, d definition, field *scheduling.Instances[T]) registrar.Task {
	run := func(ctx context.Context, data T) error { return p.runWith(ctx, int(data)) }
	return registrar.InstancesTask[T]{
		Name: p.name(d.name), Formerly: p.formerly(d.name), Instances: field, Run: run, Concurrency: d.concurrency, Policy: d.policy,
	}
}

func (p *process) encode(c check.Control) json.RawMessage {
	if c.Tenant != 0 {
		return encodeLetter(c)
	}
	if p.NewData {
		return fmt.Appendf(nil, `"%d"`, c.Data)
	}
	return fmt.Append(nil, c.Data)
}

// decode gives 0, which no put has, for data that is neither.
func decode(text json.RawMessage) int {
	var data quoted
	if data.UnmarshalJSON(text) != nil {
		return 0
	}
	return int(data)
}
