package plan

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/trigger"
)

// minAdvance is how far a custom trigger that answers in the past must move.
const minAdvance = time.Millisecond

// CallsUser reports that asking such a trigger runs the user's code, which may be slow,
// fail, or change without the description changing.
func CallsUser(d *trigger.Description) bool { return d.Kind == trigger.KindCustom || d.Roll != "" }

// ask makes t's answer the pending occurrence. If it fails, it is to be asked again after
// a wait that doubles.
func (s *Step) ask(t trigger.Trigger, d *trigger.Description, q Question) {
	c := trigger.Context{
		Now: q.Now.In(s.Zone), LastScheduled: q.Last.Scheduled.In(s.Zone),
		LastStart: q.Last.Start.In(s.Zone), LastCompletion: q.Last.End.In(s.Zone),
	}
	var next time.Time
	var ok bool
	if CallsUser(d) {
		var err error
		if next, ok, err = askUser(t, c); err != nil {
			n := s.Note()
			n.FailedAsks++
			s.Next = Pending{Due: s.Now.Add(Backoff(0, n.FailedAsks))}
			s.fail(err)
			return
		}
		s.Note().Asked = q
	} else {
		next, ok = t.Next(c)
	}
	if s.Notes != nil {
		s.Notes.FailedAsks = 0
	}
	if s.Next = (Pending{}); ok {
		s.Zone = next.Location()
		s.expect(TimeOf(next))
	}
}

func (s *Step) expect(next Time) {
	s.Next = Pending{Due: next, Scheduled: next}
	if s.Rules.Jitter > 0 {
		var chance rand.PCG
		chance.Seed(s.Seed, uint64(next))
		s.Next.Due = next.Add(time.Duration(chance.Uint64() % uint64(s.Rules.Jitter)))
	}
}

// askUser asks a trigger that may break its contract.
func askUser(t trigger.Trigger, c trigger.Context) (next time.Time, ok bool, err error) {
	switch err = contain(func() { next, ok = t.Next(c) }); {
	case err != nil || !ok:
	case next.IsZero():
		err = errors.New("the trigger gave the zero time; return ok=false to end the task")
	case !next.After(c.Now) && !c.LastScheduled.IsZero() && next.Sub(c.LastScheduled) < minAdvance &&
		trigger.Describe(t).Kind == trigger.KindCustom:
		err = fmt.Errorf("the trigger does not advance: it gave %s after %s; return a later time, or ok=false to end the task",
			next.Format(time.RFC3339Nano), c.LastScheduled.Format(time.RFC3339Nano))
	}
	return next, ok, err
}

// contain turns a panic or a runtime.Goexit in a trigger into an error. Only a goroutine
// of its own can stop the second.
func contain(ask func()) error {
	result := make(chan error, 1)
	go func() {
		err := errors.New("the trigger called runtime.Goexit")
		defer func() {
			if p := recover(); p != nil {
				if err = schedule.CalendarError(p); err == nil {
					err = fmt.Errorf("the trigger panicked: %v\n%s", p, debug.Stack())
				}
			}
			result <- err
		}()
		ask()
		err = nil
	}()
	return <-result
}
