package conformance

import (
	"cmp"
	"context"
	"slices"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// The name of the method of instances that a case has.
const methodName = "orders"

func instances(s *subject) bool {
	return !slices.Contains([]string{"lone", "river"}, s.Name)
}

func only(names ...string) need {
	return func(s *subject) bool { return slices.Contains(names, s.Name) }
}

// orders is a method of instances on one replica. Its lower-case calls must succeed.
type orders struct {
	scheduling.Instances[string]
	fleet   *fleet
	replica *replica
	tasks   *registrar.ScheduledTaskRegistrar
}

type ordersTask = registrar.InstancesTask[string]

// doing runs b whatever the data is.
func doing(b body) func(context.Context, string) error {
	return func(ctx context.Context, _ string) error { return b(ctx) }
}

func (r *replica) declareOrders(t ordersTask) *orders {
	f := r.fleet
	o := &orders{fleet: f, replica: r, tasks: registrar.New()}
	t.Name, t.Instances = cmp.Or(t.Name, methodName), &o.Instances
	if t.Run == nil {
		t.Run = doing(succeed)
	}
	r.connect(o.tasks)
	f.ok(o.tasks.Add(t))
	return o
}

func (r *replica) orders(t ordersTask) *orders {
	r.fleet.Helper()
	o := r.declareOrders(t)
	r.fleet.ok(o.tasks.Start(context.Background()))
	return o
}

func (o *orders) put(key string, t trigger.Trigger, opts ...scheduling.WriteOption) {
	o.fleet.Helper()
	o.fleet.ok(o.Put(o.fleet.Context(), key, t, "data of "+key, opts...))
}

func (o *orders) keys(q scheduling.InstanceQuery) []string {
	return each(must(o.List(o.fleet.Context(), q)), func(in scheduling.Instance[string]) string { return in.Key })
}

func (o *orders) get(key string) scheduling.Instance[string] {
	o.fleet.Helper()
	in, found, err := o.Get(o.fleet.Context(), key)
	o.fleet.ok(err)
	assert.True(o.fleet, found, key)
	return in
}

func (o *orders) awaitState(key string, state scheduling.State) scheduling.Status {
	o.fleet.Helper()
	o.fleet.eventually(func(a *assert.Assertions) { a.Equal(state, o.get(key).Status.State) })
	return o.get(key).Status
}

// awaitLeft waits until only those keys remain, and nothing is in flight.
func (o *orders) awaitLeft(keys ...string) {
	o.fleet.Helper()
	o.fleet.eventually(func(a *assert.Assertions) {
		a.Equal(keys, o.keys(scheduling.InstanceQuery{}))
		a.Zero(o.status().Active)
	})
}

func (o *orders) status() scheduling.Status {
	return o.replica.fresh(func() scheduling.Status {
		listed, _ := o.tasks.Find(methodName)
		return listed.Status
	})
}

func (f *fleet) keys() []string { return each(f.runs(), func(r run) string { return r.Key }) }

func keyed(key string) func(run) bool { return func(r run) bool { return r.Key == key } }
