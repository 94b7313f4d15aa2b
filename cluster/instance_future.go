package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A methodFuture operates all of a method's instances in the store, and so on every replica.
type methodFuture struct {
	*method
	// shared has it go on doing so after Cancel.
	shared bool
}

var _ interface {
	scheduling.Controller
	instance.Set
} = methodFuture{}

// Shared gives a controller that Cancel does not end.
func (f methodFuture) Shared() scheduling.Controller { return methodFuture{f.method, true} }

func (f methodFuture) ended() bool { return !f.shared && !f.live() }

func (f methodFuture) control(ctx context.Context, call func() error) error {
	if f.ended() {
		return taskError(f.name, scheduling.ErrEnded)
	}
	return taskError(f.name, await(ctx, call))
}

// changePause tells of an event if the change says that it is news.
func (f methodFuture) changePause(ctx context.Context, kind scheduling.EventKind, change func(*instance.Pause, plan.Time) bool) error {
	return f.control(ctx, func() error {
		news := false
		err := f.sync(func(r *methodRow) {
			pause := r.pause()
			news = change(&pause, f.s.client.clock.now())
			r.setPause(pause)
		})
		if err == nil && news {
			f.tell(scheduling.Event{Kind: kind})
		}
		f.s.mu.Lock()
		defer f.s.mu.Unlock()
		f.poller.peekIn(0)
		return err
	})
}

func (f methodFuture) Pause(ctx context.Context) error { return f.PauseWithReason(ctx, "") }

// PauseWithReason returns once no replica will claim by what it read before the pause.
func (f methodFuture) PauseWithReason(ctx context.Context, reason string) error {
	err := f.changePause(ctx, scheduling.EventPaused, func(p *instance.Pause, now plan.Time) bool { return p.Begin(reason, now) })
	if err == nil {
		lease.Sleep(ctx, methodRowAge, nil)
	}
	return err
}

func (f methodFuture) Resume(ctx context.Context) error {
	return f.changePause(ctx, scheduling.EventResumed, (*instance.Pause).End)
}

func (f methodFuture) RunNow(ctx context.Context) error {
	return f.control(ctx, func() error { return instance.RunAll(ctx, f) })
}

func (f methodFuture) Reschedule(context.Context, trigger.Trigger) error {
	return taskError(f.name, instance.ErrNoSchedule)
}

func (methodFuture) Reset(context.Context) error { return nil }

// Update changes this replica's definition.
func (f methodFuture) Update(ctx context.Context, given scheduling.Task) error {
	if _, ok := given.Trigger.(instance.Method); !ok {
		return taskError(f.name, instance.ErrNoSchedule)
	}
	changed := f.basis().Task
	changed.Run, changed.Trigger, changed.Policy = given.Run, given.Trigger, given.Policy
	next, err := f.s.define(changed)
	if err != nil {
		return err
	}
	return f.control(ctx, func() error {
		f.s.mu.Lock()
		defer f.s.mu.Unlock()
		f.definition = next
		f.poller.peekIn(0)
		return nil
	})
}

// Interrupt reaches a run on another replica by its next renewal.
func (f methodFuture) Interrupt(ctx context.Context) error {
	return taskError(f.name, await(ctx, func() error {
		rows, err := f.claimedRows(ctx)
		if len(rows) == 0 {
			return cmp.Or(err, scheduling.ErrNotRunning)
		}
		claims := make([]int64, len(rows))
		for i, row := range rows {
			claims[i] = row.Claim.ID
		}
		return f.sync(func(r *methodRow) { r.Interrupted = claims })
	}))
}

// Status is cluster-wide, and has other replicas' runs within a second of their end. While the
// store is away it gives the counts that were last seen, and says so.
func (f methodFuture) Status() scheduling.Status {
	s, ended := f.s, f.ended()
	seen, current := sight{}, ended
	if !ended && s.client.health.failure(reading, s.client.timing) == nil {
		seen, current = f.look()
	}
	first, active := seen.peek, seen.active
	s.mu.Lock()
	row, rowAt, d := f.row, cmp.Or(f.rowAt, f.began), trigger.Describe(f.definition.Trigger)
	if ended {
		active = f.working
	}
	s.mu.Unlock()

	summary, pause := row.summary(), row.pause()
	status := scheduling.Status{
		Schedule: d, Declared: d, State: scheduling.State(pause.Phase(active)), Active: active, PausedAt: pause.Since.In(nil), PauseReason: pause.Reason,
		LastSuccess: summary.Totals.LastSuccess.In(nil), Runs: row.Runs, Failures: row.Failures, Dropped: row.Dropped,
	}
	if summary.Last.Outcome != "" {
		status.Last = f.record(summary.Last)
	}
	switch {
	case ended:
		status.State = scheduling.StateCancelled
	case !current:
		status.StaleSince = s.wall().Add(-time.Since(rowAt)).Round(0)
	case pause.Since == 0:
		status.Next = first.Waiting
		status.Overdue = pause.Overdue(plan.TimeOf(status.Next), plan.TimeOf(first.Failed), seen.owed, s.client.clock.now())
	}
	return status
}

// A sight is what the store has of a method's instances at one moment.
type sight struct {
	peek   InstancePeek
	active int
	// owed is the most that an instance which is running or failing is overdue.
	owed time.Duration
}

// look reads the method's row, and what its status needs of its instances.
func (m *method) look() (seen sight, current bool) {
	ctx, cancel := context.WithTimeout(context.Background(), statusWait)
	defer cancel()
	if await(ctx, func() error { return m.sync(nil) }) != nil {
		return sight{}, false
	}
	_, peeks, err := m.s.peek(ctx, []*method{m})
	if err != nil {
		return sight{}, false
	}
	var claimed []InstanceRow
	if !peeks[0].Claimed.IsZero() {
		if claimed, err = m.claimedRows(ctx); err != nil {
			return sight{}, false
		}
	}
	seen = sight{peek: peeks[0], active: len(claimed)}
	for _, row := range claimed {
		seen.owed = max(seen.owed, m.overdue(row))
	}
	failing, err := m.owedByFailing(ctx)
	seen.owed = max(seen.owed, failing)
	return seen, err == nil
}

func (m *method) overdue(row InstanceRow) time.Duration {
	if row.Schedule == "" {
		return 0
	}
	return m.basis().view(row, m.s.client.clock.now()).Overdue
}

// owedByFailing reads the instances that failed lately. It takes those that are gone off the
// list, so that they are not read for ever.
func (m *method) owedByFailing(ctx context.Context) (most time.Duration, _ error) {
	m.s.mu.Lock()
	keys := m.row.Failing
	m.s.mu.Unlock()
	var gone []string
	for _, key := range keys {
		row, err := m.load(ctx, key)
		if err != nil {
			return 0, err
		}
		if most = max(most, m.overdue(row)); row.Schedule == "" {
			gone = append(gone, key)
		}
	}
	if len(gone) > 0 {
		_ = await(ctx, func() error { // else the next look does
			return m.sync(func(r *methodRow) {
				r.Failing = slices.DeleteFunc(r.Failing, func(key string) bool { return slices.Contains(gone, key) })
			})
		})
	}
	return most, nil
}

func (m *method) record(r instance.Record) scheduling.Record {
	record := stored.Record(m.name, r.Record, nil)
	record.Key = r.Key
	return record
}

// History is cluster-wide, and has the latest ten records of all the instances.
func (m *method) History(ctx context.Context) (records []scheduling.Record, _ error) {
	if err := await(ctx, func() error { return m.sync(nil) }); err != nil {
		return nil, taskError(m.name, err)
	}
	m.s.mu.Lock()
	row := m.row
	m.s.mu.Unlock()
	for _, r := range row.summary().History {
		records = append(records, m.record(r))
	}
	return records, nil
}

// Running lists the runs in flight on every replica.
func (m *method) Running(ctx context.Context) (records []scheduling.Record, _ error) {
	rows, err := m.claimedRows(ctx)
	b := m.basis()
	for _, row := range rows {
		// Of a run from before the latest Put, only the claim is known.
		running := []plan.Record{{Start: plan.TimeOf(row.Claim.Start), Holder: row.Claim.Holder}}
		if row.Claim.Generation == row.Generation {
			running = b.open(row).state.Plan.Running()
		}
		for _, r := range running {
			records = append(records, m.record(instance.Record{Key: row.Key, Record: r}))
		}
	}
	slices.SortFunc(records, func(a, b scheduling.Record) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Key, b.Key)) })
	return records, taskError(m.name, err)
}
