package simulate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/simulate/check"
	"github.com/springtime/springtime/trigger"
)

// This file has the releases that give every task and method another name. A history has only the first names.

const newSuffix = "-new"

// rename deploys the release that has the other names, which the second time is a rollback.
func rename(w *world, _ *process, d dice) {
	r := slices.Clone(w.current())
	for i := range r {
		r[i].renamed = !r[i].renamed
	}
	w.roll(w.publish(r), d)
}

// name gives the one that the process was built with, whatever a reload says.
func (p *process) name(first string) string {
	if p.Renamed {
		return first + newSuffix
	}
	return first
}

func firstName(name string) string { return strings.TrimSuffix(name, newSuffix) }

// formerly is what the workload of orphans forgets to declare.
func (p *process) formerly(first string) []string {
	if p.Renamed && p.w.history.Workload != check.Orphans {
		return []string{first}
	}
	return nil
}

// firstOrphans gives a method and a task.
func (w *world) firstOrphans() release {
	schedule := check.Schedule{Kind: check.Cron, Period: 10 * time.Second, Misfire: trigger.MisfireAll}
	return append(w.firstInstances(), definition{name: "a", schedule: schedule, policy: methodPolicy(w.dice)})
}

// putOnce puts a key that nothing else writes.
func putOnce(w *world, p *process, d dice) {
	p.callInstance(check.Control{Kind: check.Put, Key: w.now().String(), Schedule: check.Schedule{Kind: check.At, Offset: w.now() + d.upTo(2*lease)}})
}

func (p *process) orphan(name string) check.Orphan {
	return check.Orphan{Task: firstName(name), Renamed: name != firstName(name), Process: p.Name, At: p.w.now()}
}

// recordOrphans adds the stored work that the process finds no live replica to have.
func (p *process) recordOrphans() {
	for _, found := range must(p.registrar.Orphans(context.Background())) {
		o := p.orphan(found.Name)
		o.Overdue = found.Overdue
		if found.Instances != nil {
			for _, in := range must(found.Instances.List(context.Background(), scheduling.InstanceQuery{Limit: 1000})) {
				o.Keys = append(o.Keys, in.Key)
			}
		}
		p.record(func(h *check.History) { h.Orphans = append(h.Orphans, o) })
	}
}
