package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// In the log, these begin the names of the tasks and keys that have limits.
const (
	auditTask, syncTask    = "limited/audit", "limited/sync"
	mailPrefix, callPrefix = "limited/mail/", "limited/call/"
	quietMail, busyMail    = mailPrefix + "quiet/", mailPrefix + "busy/"
)

// limited is a workload that always has more due than its limits allow. Two tasks and a method with groups
// share a limit of runs at once, which the deploy lowers. One of the tasks shares a rate with a second method.
type limited struct {
	recorder     *recorder
	mails, calls *scheduling.Instances[tenantData]
}

type tenantData struct{ Tenant string }

// quotas gives the limits as the rules see them.
func quotas() []quota {
	return []quota{
		{name: "ledger", users: []string{auditTask, syncTask, mailPrefix}, most: 2, mostWhenOld: 3, fills: true},
		{name: "partner", users: []string{syncTask, callPrefix}, most: 6, mostWhenOld: 6, period: 2 * time.Second, fills: true},
		{name: "the quiet tenant's", users: []string{quietMail}, most: 1, mostWhenOld: 1},
		{name: "the busy tenant's", users: []string{busyMail}, most: 1, mostWhenOld: 1},
	}
}

// parties are those that must each get their turns.
func parties() []string { return []string{auditTask, syncTask, quietMail, busyMail, callPrefix} }

func (limited) provide(pp *postprocessor.PostProcessor, r *recorder) error {
	return pp.Provide(func() *limited {
		return &limited{r, new(scheduling.Instances[tenantData]), new(scheduling.Instances[tenantData])}
	})
}

// ConfigureTasks adds the tasks and the methods, and begins to put.
func (w *limited) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	again, err := trigger.FixedDelay(50 * time.Millisecond)
	ledger, partner := "ledger: 2", "partner: 6/2s"
	if w.recorder.self.Old {
		ledger = "ledger: 3"
	}
	task := func(name, limit string, d time.Duration) registrar.Task {
		run := func(ctx context.Context) error { return w.recorder.do(ctx, name, work{duration: d}) }
		return registrar.TriggerTask{Name: name, Trigger: again, Run: run, Policy: scheduling.Policy{Limit: limit}}
	}
	runKey := func(ctx context.Context, _ tenantData) error {
		run, _ := scheduling.RunFrom(ctx)
		return w.recorder.do(ctx, run.Key, work{duration: 200 * time.Millisecond})
	}
	go w.keepPutting(again)
	return errors.Join(err, r.Add(
		task(auditTask, ledger, lease*5/4), // Its place has to be renewed.
		task(syncTask, ledger+", "+partner, 100*time.Millisecond),
		registrar.InstancesTask[tenantData]{
			Name: "mails", Instances: w.mails, Run: runKey, GroupBy: "Tenant", Policy: scheduling.Policy{Limit: ledger + ", 1 per group"},
		},
		registrar.InstancesTask[tenantData]{Name: "calls", Instances: w.calls, Run: runKey, Policy: scheduling.Policy{Limit: partner}},
	))
}

// keepPutting brings back the instances that the store loses.
func (w *limited) keepPutting(schedule trigger.Trigger) {
	put := func(field *scheduling.Instances[tenantData], prefix string, keys int) {
		for i := range keys {
			ctx, cancel := context.WithTimeout(context.Background(), lease)
			_, _ = field.PutIfAbsent(ctx, fmt.Sprint(prefix, i), schedule, tenantData{prefix}) // It is tried again soon.
			cancel()
		}
	}
	for range time.Tick(lease / 2) {
		put(w.mails, quietMail, 1)
		put(w.mails, busyMail, 4)
		put(w.calls, callPrefix, 3)
	}
}

// runsUnder gives the runs of the tasks under any of the prefixes, in the order in which they began.
func (h *history) runsUnder(prefixes ...string) []*run {
	runs := slices.DeleteFunc(slices.Clone(h.runs), func(r *run) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(r.task, prefix) })
	})
	slices.SortStableFunc(runs, func(a, b *run) int { return a.began.Compare(b.began) })
	return runs
}

// behind demands a run of each party, and that each limit has been full, so that none has lost a place.
func (limited) behind(h *history, since time.Time) []string {
	behind := slices.DeleteFunc(parties(), func(party string) bool {
		return slices.ContainsFunc(h.runsUnder(party), func(r *run) bool { return r.began.After(since) })
	})
	for _, q := range quotas() {
		if q.fills && h.filledAt(q, since).IsZero() {
			behind = append(behind, "the limit "+q.name)
		}
	}
	return behind
}

func (limited) check(c *checker) {
	for _, task := range c.tasksUnder("limited/") {
		for _, o := range c.occurrencesOf(task) {
			if o.completed() { // Otherwise its rerun may still wait for a place.
				c.checkOccurrence(o, false, false)
			}
		}
	}
	for _, q := range quotas() {
		c.checkNotExceeded(q)
		if q.fills {
			c.checkNoLeak(q)
		}
	}
	for _, party := range parties() {
		c.checkNotStarved(party)
	}
}
