package cluster

import (
	"context"
	"slices"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/roster"
	"github.com/springtime/springtime/internal/engine/stored"
)

// This file picks the replica that wakes for a declared task. Whoever writes the row puts it in the
// queue of a live replica that has the task, so replicas do not fight over rows, and rows that none has are
// never read. It only saves work: any replica may claim from any queue.

// route gives the queue for the task's next row.
func (e *edit) route(next store.Row) string {
	t, view := e.task, e.task.session.view()
	live := (t.live() || t.scheduledAgain()) && !e.forwarded()
	// Shards that are left over go to another replica, since this one takes what it can without a poll.
	// So does work that this one has just refused.
	wanted := live && !t.standby && e.Trigger != nil && e.FreeShards(e.Now) == 0 && !e.refused
	candidates := e.candidates(view, wanted)
	waitsFor := func(member int64) bool { return stored.MemberQueue(member) == e.row.Queue }

	// Another replica hears of the row only at its next peek.
	pollEvery := t.s.link.Timing.PollEvery()
	soon := t.s.link.Clock.Until(next.Due) < pollEvery+pollEvery/4
	switch {
	case len(candidates) == 0 && live:
		return stored.MemberQueue(view.Self)
	case len(candidates) == 0:
		return stored.NobodysQueue()
	case next.Due.Equal(e.row.Due) && (soon || next.State == e.row.State) && slices.ContainsFunc(candidates, waitsFor):
		return e.row.Queue
	// A replica that is behind passes on a part of its tasks, and keeps the rest, which it need not decode again.
	case soon && wanted && (!t.session.poller.behind.Load() || t.s.link.Random.Uint64()%8 != 0):
		return stored.MemberQueue(view.Self)
	}
	return stored.MemberQueue(candidates[t.s.link.Random.Uint64()%uint64(len(candidates))])
}

// scheduledAgain reports that its session has a new task of its name, as it may during its last run.
func (t *task) scheduledAgain() bool {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	next := t.s.tasks[t.name]
	return next != nil && next != t && next.session == t.session && next.method == nil
}

// candidates lists the live members that declare the schedule in force or, failing that, the latest other one.
func (e *edit) candidates(view *roster.View, withSelf bool) []int64 {
	for _, v := range slices.Backward(e.state.Variants) {
		live := slices.DeleteFunc(slices.Clone(v.Members), func(m int64) bool { return view.Left(m) || m == view.Self && !withSelf })
		if len(live) > 0 {
			return live
		}
	}
	return nil
}

// stranded reports a row that has a time, and waits in no queue that a live replica wakes for.
func stranded(row store.Row, view *roster.View) bool {
	member, routed := stored.MemberOf(row.Queue)
	return !row.Due.IsZero() && row.Queue != store.Running && (!routed || view.Left(member))
}

// readRoster lets a process that stands by, and so is not on the roster, route a task to a live replica.
func (t *task) readRoster(ctx context.Context) error {
	if !t.standby || t.method != nil {
		return nil
	}
	view, err := roster.Read(ctx, t.s.link)
	if err == nil {
		t.session.roster.Store(view)
	}
	return err
}
