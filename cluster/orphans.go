package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/roster"
	"github.com/springtime/springtime/internal/engine/saved"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// This file finds the stored work that no live replica has, by the queues that nobody claims from.

const (
	// mostOrphans and mostQueues bound what a search costs.
	mostOrphans, mostQueues = 100, 10_000
	// searchEvery is the time between searches while no replica joins or leaves.
	searchEvery = 5 * time.Minute
	// remindOfOrphansEvery is how often the error handler hears of the same one.
	remindOfOrphansEvery = time.Hour
)

// Orphans lists up to a hundred stored tasks and methods that no live replica has, the most overdue first.
// It leaves out a task that is paused or has ended.
func (s *Scheduler) Orphans(ctx context.Context) ([]scheduling.Orphan, error) {
	queues, err := s.link.Queues(ctx, mostQueues)
	var orphans []scheduling.Orphan
	if err == nil {
		orphans, err = s.orphansIn(ctx, queues)
	}
	if err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	return orphans, nil
}

func (s *Scheduler) orphansIn(ctx context.Context, queues []string) ([]scheduling.Orphan, error) {
	view, err := roster.Read(ctx, s.link)
	if err != nil {
		return nil, err
	}
	has := s.ownNames()
	queues = slices.DeleteFunc(slices.Clone(queues), func(queue string) bool {
		if method, ok := stored.MethodOf(queue); ok {
			return has(method) || len(view.MembersWith(method)) > 0
		}
		member, ok := stored.MemberOf(queue)
		return !ok || !view.Left(member)
	})
	if len(queues) == 0 {
		return nil, nil
	}
	heads, err := s.headsOf(ctx, queues)
	if err != nil {
		return nil, err
	}
	methods, err := s.orphanedMethods(ctx, heads, view)
	if err != nil {
		return nil, err
	}
	tasks, err := s.orphanedTasks(ctx, heads, view)
	orphans := slices.DeleteFunc(append(methods, tasks...), func(o scheduling.Orphan) bool { return has(o.Name) })
	slices.SortFunc(orphans, func(a, b scheduling.Orphan) int {
		return cmp.Or(cmp.Compare(b.Overdue, a.Overdue), cmp.Compare(a.Name, b.Name))
	})
	return orphans[:min(len(orphans), mostOrphans)], err
}

// ownNames gives a test for the names that this process answers for, even if it is not on the roster.
func (s *Scheduler) ownNames() (has func(name string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names, disabled := make(map[string]bool, len(s.tasks)), map[*scheduling.Hooks]func(string) bool{}
	for name, t := range s.tasks {
		names[name] = true
		for _, former := range t.definition.Formerly {
			names[former] = true
		}
		if d := t.definition; d.Disabled != nil {
			disabled[d.Hooks] = d.Disabled // The tasks of one registrar share both.
		}
	}
	tests := slices.Collect(maps.Values(disabled))
	return func(name string) bool {
		return names[name] || slices.ContainsFunc(tests, func(isDisabled func(string) bool) bool { return isDisabled(name) })
	}
}

// A head is a queue, and the time of its first row.
type head struct {
	queue string
	first time.Time
}

// headsOf gives those of the queues that have rows, earliest first.
func (s *Scheduler) headsOf(ctx context.Context, queues []string) (heads []head, _ error) {
	first, err := s.link.Peek(ctx, queues)
	if err != nil {
		return nil, err
	}
	for i, queue := range queues {
		if !first[i].IsZero() {
			heads = append(heads, head{queue, first[i]})
		}
	}
	slices.SortStableFunc(heads, func(a, b head) int { return a.first.Compare(b.first) })
	return heads, nil
}

func (s *Scheduler) orphanedMethods(ctx context.Context, heads []head, view *roster.View) (orphans []scheduling.Orphan, _ error) {
	var ids []store.ID
	next := map[string]time.Time{}
	for _, h := range heads {
		name, ok := stored.MethodOf(h.queue)
		if ok && len(ids) < mostOrphans && !slices.Contains(ids, store.ID{Name: name}) {
			ids = append(ids, store.ID{Name: name})
		}
		if slices.Contains(stored.WorkQueues(name), h.queue) {
			next[name] = cmp.Or(next[name], h.first)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := s.link.LoadAll(ctx, ids)
	for _, row := range rows {
		if len(view.MembersWith(stored.MovedTo(row.Row))) > 0 {
			continue // Its instances are being taken over.
		}
		var method plan.Method
		if state, err := decode(row); err == nil {
			method = state.Method
		}
		overdue := method.Overdue(plan.TimeOf(next[row.Name]), s.link.Clock.Now())
		orphans = append(orphans, scheduling.Orphan{Name: row.Name, Next: next[row.Name], Overdue: overdue, Instances: s.instancesUnder(row.Name)})
	}
	return orphans, err
}

// orphanedTasks passes over a task that a live member has, and will take from its queue in a moment.
func (s *Scheduler) orphanedTasks(ctx context.Context, heads []head, view *roster.View) (orphans []scheduling.Orphan, _ error) {
	room := mostOrphans
	for _, h := range heads {
		if _, ok := stored.MemberOf(h.queue); !ok || room == 0 {
			continue
		}
		rows, err := s.link.Queued(ctx, store.QueueQuery{Queue: h.queue, Limit: room})
		if err != nil {
			return nil, err
		}
		room -= len(rows)
		for _, row := range rows {
			if !hasMembers(row, view) {
				overdue := max(s.link.Clock.Now().Sub(plan.TimeOf(row.Due)), 0)
				orphans = append(orphans, scheduling.Orphan{Name: row.Name, Next: row.Due, Overdue: overdue})
			}
		}
	}
	return orphans, nil
}

// hasMembers reports that a live member has the task or the method whose own row that is.
func hasMembers(row link.Copy, view *roster.View) bool {
	if len(view.MembersWith(row.Name)) > 0 {
		return true
	}
	state, err := decode(row)
	return err == nil && slices.ContainsFunc(state.Variants, func(v stored.Variant) bool {
		return slices.ContainsFunc(v.Members, func(member int64) bool { return !view.Left(member) })
	})
}

// instancesUnder reaches a method's instances without its code, as a process does that runs none.
func (s *Scheduler) instancesUnder(name string) *scheduling.Instances[json.RawMessage] {
	instances := &scheduling.Instances[json.RawMessage]{}
	instance.Bind(instances, &instance.Binding{Name: name, Set: func(context.Context) (instance.Set, error) {
		d := &stored.Definition{}
		d.Name, d.Standby, d.Instances = name, true, &instance.Method{}
		t := s.newTask(d)
		t.session = s.newSession()
		t.session.end()
		return t, nil
	}})
	return instances
}

// watchForOrphans tells the error handlers of those that are overdue. After a replica has joined or left
// it waits for a lease, so that one which only restarts is back.
func (n *session) watchForOrphans() {
	if drain.Await(n.ctx, n.joined) != nil {
		return
	}
	s, toldAt := n.s, map[string]time.Time{}
	for wait := time.Duration(0); lease.Sleep(n.ctx, wait, n.rosterChanges) && lease.Sleep(n.ctx, s.lease, nil); {
		queues, err := s.link.Queues(n.ctx, mostQueues)
		var orphans []scheduling.Orphan
		if err == nil {
			orphans, err = s.orphansIn(n.ctx, queues)
		}
		for _, queue := range []string{stored.StubQueue, stored.LedgerQueue} {
			if err == nil && slices.Contains(queues, queue) && s.link.Watch.SilenceCounts() {
				err = s.removeExpired(n.ctx, queue)
			}
		}
		if slices.Contains(queues, saved.Queue) {
			lease.Signal(n.saves)
		}
		wait = searchEvery
		if err != nil { // The link reports it.
			wait = s.lease
			continue
		}
		maps.DeleteFunc(toldAt, func(_ string, at time.Time) bool { return time.Since(at) >= remindOfOrphansEvery })
		for _, orphan := range orphans {
			switch _, told := toldAt[orphan.Name]; {
			case orphan.Overdue > 0 && !told:
				toldAt[orphan.Name] = time.Now()
				s.tellOrphaned(orphan)
			case !orphan.Next.IsZero() && s.link.Clock.Until(orphan.Next) > 0:
				wait = min(wait, s.link.Clock.Until(orphan.Next))
			}
		}
	}
}

func (s *Scheduler) tellOrphaned(orphan scheduling.Orphan) {
	err := taskError(orphan.Name, fmt.Errorf("it has been due for %v, and %w; if it was renamed, add formerly:%q to its tag, and if it is gone, call Forget",
		orphan.Overdue.Round(time.Second), scheduling.ErrOrphaned, orphan.Name))
	for hooks := range s.audience() {
		go stored.Report(scheduling.Task{Name: orphan.Name, Hooks: hooks}, s.wall(), scheduling.Event{Kind: scheduling.EventError, Err: err})
	}
}
