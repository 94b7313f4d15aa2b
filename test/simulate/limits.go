package simulate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
	"github.com/springtime/springtime/trigger"
)

// This file has the workload in which tasks, shards, backfills and instances wait for limits.

func limitsWorkload() workload {
	return workload{
		firstRelease: (*world).firstLimits, change: changeLimit, read: (*process).recordStatuses, traffic: putOrBackfill,
		ownSteps:  []step{pause, control(check.RunNow), control(check.Interrupt), rename, deployNamedLimits, reloadNamedLimits, putAgain},
		mainSteps: []step{putBurst},
	}
}

// namedLimits are those that all the tasks of a release must state alike.
type namedLimits struct{ shared, pace string }

func newNamedLimits(d dice) namedLimits {
	return namedLimits{"shared: " + oneOf(d, "1", "1", "2", "3"), "pace: " + oneOf(d, "1/s", "2/s", "3/2s", "5/4s")}
}

// firstLimits gives a task with shards and backfills, a follower or a second task, a third, and a method.
func (w *world) firstLimits() release {
	d := w.dice
	cron := func() check.Schedule {
		return check.Schedule{Kind: check.Cron, Period: oneOf[time.Duration](d, 3, 6, 10, 15) * time.Second, Misfire: trigger.MisfireAll}
	}
	r := release{
		{name: "a", schedule: cron(), policy: scheduling.Policy{Shards: oneOf(d, 0, 3, 5)}},
		{name: "b", schedule: oneOf(d, cron(), check.Schedule{Kind: check.Follower, After: "a"})},
		{name: "c", schedule: cron()},
		{name: method, schedule: check.Schedule{Kind: check.Method}},
	}
	named := newNamedLimits(d)
	for i := range r {
		r[i].named = named
		r[i].policy.Retries, r[i].policy.Backoff = oneOf(d, 0, 0, 1), 500*time.Millisecond
		r[i].chooseLimits(d)
	}
	return r
}

func (task *definition) chooseLimits(d dice) {
	shared, pace := task.named.shared, task.named.pace
	limits := oneOf(d, nil, []string{shared}, []string{shared}, []string{pace}, []string{shared, pace}, []string{pace, shared})
	own := []string{"", "", "", "2", "3/2s"}
	if task.name == method {
		task.groupBy = oneOf(d, "", "Tenant", "Tenant", "Tenant", "Region")
	}
	if task.groupBy != "" {
		own = append(own, "1 per group", "1 per group", "2 per group", "2/3s per group", "tenant: 1 per group")
	}
	if one := oneOf(d, own...); one != "" {
		limits = append(limits, one)
	}
	task.policy.Limit = strings.Join(limits, ", ")
}

func changeLimit(_ *world, d dice, task *definition) {
	if d.chance(30) {
		task.chooseLimits(d)
	}
}

// withOtherNamedLimits publishes a release in which the same tasks share limits of another size.
func (w *world) withOtherNamedLimits(d dice) release {
	r, named := slices.Clone(w.current()), newNamedLimits(d)
	for i, task := range r {
		r[i].policy.Limit = strings.NewReplacer(task.named.shared, named.shared, task.named.pace, named.pace).Replace(task.policy.Limit)
		r[i].named = named
	}
	return w.publish(r)
}

func deployNamedLimits(w *world, _ *process, d dice) { w.roll(w.withOtherNamedLimits(d), d) }

func reloadNamedLimits(w *world, _ *process, d dice) { w.reloadAll(w.withOtherNamedLimits(d), d) }

// A letter is the data of this workload's instances.
type letter struct {
	Put    int
	Tenant string
	Region int
}

func encodeLetter(c check.Control) json.RawMessage {
	return must(json.Marshal(letter{c.Data, fmt.Sprint("t", c.Tenant), check.RegionOf(c.Tenant)}))
}

func (p *process) letterTask(d definition) registrar.Task {
	return registrar.InstancesTask[letter]{
		Name: p.name(d.name), Formerly: p.formerly(d.name), Instances: &p.letters, GroupBy: d.groupBy, Policy: d.policy,
		Run: func(ctx context.Context, data letter) error { return p.runWith(ctx, data.Put) },
	}
}

func someTenant(d dice) int { return 1 + d.IntN(4) }

// putLetter puts a key that nothing else writes.
func (p *process) putLetter(tenant int, due check.Schedule, d dice) {
	p.callInstance(check.Control{Kind: check.Put, Key: fmt.Sprint("l", d.Uint32()), Tenant: tenant, Schedule: due})
}

// soon is now, when an instance goes straight to its group, or a stated time, at which it is yet to be moved there.
func (w *world) soon(d dice) check.Schedule {
	return oneOf(d, check.Schedule{Kind: check.After}, check.Schedule{Kind: check.At, Offset: w.now() + d.upTo(lease)})
}

func putOrBackfill(w *world, p *process, d dice) {
	if d.chance(50) {
		p.putLetter(someTenant(d), w.soon(d), d)
	} else {
		backfill(w, p, d)
	}
}

// putBurst gives one tenant a backlog.
func putBurst(w *world, p *process, d dice) {
	tenant, due := someTenant(d), w.soon(d)
	for range 10 + d.IntN(40) {
		own := d.fork()
		w.steps.Go(func() { p.putLetter(tenant, due, own) })
	}
}

// putAgain moves a few keys from tenant to tenant while they wait, are claimed or run, and asks for runs of them.
func putAgain(w *world, p *process, d dice) {
	for range 10 {
		c := check.Control{Kind: check.Put, Key: fmt.Sprint("k", d.IntN(2)), Tenant: someTenant(d), Schedule: check.Schedule{Kind: check.After}}
		p.callInstance(oneOf(d, c, c, check.Control{Kind: check.RunNow, Key: c.Key}))
		w.wait(d.upTo(oneOf(d, 2*w.latency, time.Second)))
	}
}
