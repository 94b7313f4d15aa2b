package scheduling

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

const maxShards = 10_000

// ShardProgress tells of an occurrence that is being run in shards. It is zero while none is.
type ShardProgress struct {
	Scheduled time.Time
	// Succeeded and Failed count the shards that are over.
	Total, Succeeded, Failed int
}

// BackfillProgress tells of a task's latest backfill. It is zero if there has been none.
type BackfillProgress struct {
	// First and Last are the earliest and the latest of its occurrences.
	First, Last time.Time
	// Done counts the occurrences that are over, and Failed those of them that did not succeed.
	Total, Done, Failed int
	// Active is set until the last has ended, or has been cancelled.
	Active, Cancelled bool
}

// checkBatch reports what is wrong with the task's shards, or with its place in a chain.
func (t *Task) checkBatch(kind trigger.Kind) error {
	switch follows := kind == trigger.KindAfterTask; {
	case t.Shards < 0 || t.Shards > maxShards:
		return fmt.Errorf("shards %d is outside 1-%d; leave it out for a task that runs whole", t.Shards, maxShards)
	case t.AllowOverlap && t.Shards > 0:
		return errors.New("overlap contradicts shards, which finish one occurrence before the next; remove one of them")
	case t.AllowOverlap && follows:
		return errors.New("overlap contradicts after, which runs the occurrences in order; remove overlap")
	case t.Jitter > 0 && follows:
		return errors.New("jitter does not apply to after, which has no times of its own; give it to the first task")
	}
	return nil
}

// Backfill asks for a run for each of those past times. The registrar's Backfill finds them
// from a range, and says how they are run.
func (r *ReschedulingRunnable) Backfill(ctx context.Context, times []time.Time) error {
	return r.control(ctx, func(now *instant) (events []Event, err error) {
		events = r.step(now, func(s *plan.Step) { err = s.Backfill(times) })
		return events, err
	})
}

// CancelBackfill gives up what is left of a backfill. A run in flight goes on.
func (r *ReschedulingRunnable) CancelBackfill(ctx context.Context) error {
	return r.apply(ctx, (*plan.Step).CancelBackfill)
}

// BatchState is how the registrar reads the task's shards, backfill and successes.
func (r *ReschedulingRunnable) BatchState(context.Context) (*plan.State, error) {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	state := r.ensureProgress().Clone()
	// Before the task was scheduled, another process may have run it.
	state.Note().SuccessesSince = max(state.Successes().Since, r.first.Scheduled)
	return &state, nil
}

// noteLink lets the other tasks of r's chain find it, for as long as it is live. The lock is held.
func (n *runner) noteLink(r *ReschedulingRunnable) {
	moving := r.progress != nil && r.progress.Moving()
	switch {
	case (r.follows || moving || len(r.settings.rules.Followers) > 0) && !r.ended():
		n.chained[r.name] = r
	case n.chained[r.name] == r:
		delete(n.chained, r.name)
	}
	if moving {
		n.moving[r] = struct{}{}
	} else {
		delete(n.moving, r)
	}
}

// notifyFollowers delivers the task's notices. It is called with the lock, and may let go of it for a while.
func (r *ReschedulingRunnable) notifyFollowers(now *instant, notices []plan.Notice) {
	zone := r.progress.Zone
	if len(notices) == 0 {
		return
	}
	for _, name := range r.settings.rules.Followers {
		f := r.runner.chained[name]
		if f == nil || f.awaitStep(context.Background(), now) != nil || f.ended() {
			continue
		}
		links := f.links()
		f.publish(now, f.step(now, func(s *plan.Step) {
			if s.Moving() && s.Batch().Move.To == r.name {
				s.MakeMove(f.name, links)
			}
			if s.First() == r.name {
				s.Receive(notices, zone)
			}
		}))
	}
	_ = r.awaitStep(context.Background(), now)
	r.progress.Delivered(notices)
}

// moveFollowers makes the moves whose new chains are complete. It is called with the lock, and may let go of it for a while.
func (n *runner) moveFollowers(now *instant) {
	for f := range n.moving {
		if links := f.links(); links != nil && !f.stepping() && f.progress.MayMove(f.name, links) {
			f.publish(now, f.step(now, func(s *plan.Step) { s.MakeMove(f.name, links) }))
		}
	}
}

// links copies the states that the task's move needs, if it has one to make. The lock is held.
func (r *ReschedulingRunnable) links() plan.Links {
	if r.progress == nil || !r.progress.Moving() {
		return nil
	}
	links := plan.Links{}
	for _, name := range []string{r.progress.First(), r.progress.Batch().Move.To} {
		for name != "" && links[name].State == nil {
			link := plan.Link{Name: name, State: &plan.State{}}
			if other := r.runner.chained[name]; other != nil {
				*link.State, link.Tells = other.ensureProgress().Clone(), other.settings.rules.Followers
			}
			links[name] = link
			name = link.State.First()
		}
	}
	return links
}
