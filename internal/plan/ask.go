package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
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
	var a answer
	if CallsUser(d) {
		var err error
		a, err = s.askUser(t, d, q)
		if err != nil {
			n := s.Note()
			n.FailedAsks++
			s.Next = Pending{Due: s.Now.Add(Backoff(0, n.FailedAsks))}
			s.fail(err)
			return
		}
		if d.Roll != "" || !s.Rules.FixedCode {
			s.Note().Asked = q
		}
	} else {
		a = q.put(t, s.Zone)
	}
	if s.Notes != nil {
		s.Notes.FailedAsks = 0
	}
	s.Next = Pending{}
	if a.ok {
		s.Zone = a.next.Location()
		s.expect(TimeOf(a.next))
	}
}

// An answer is what a trigger's Next returns.
type answer struct {
	next time.Time
	ok   bool
}

func (q Question) put(t trigger.Trigger, zone *time.Location) answer {
	next, ok := t.Next(trigger.Context{
		Now: q.Now.In(zone), LastScheduled: q.Last.Scheduled.In(zone), LastStart: q.Last.Start.In(zone), LastCompletion: q.Last.End.In(zone),
	})
	return answer{next, ok}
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
func (s *Step) askUser(t trigger.Trigger, d *trigger.Description, q Question) (a answer, err error) {
	zone := s.Zone
	if s.ForCaller {
		a, err = catch(func() answer { return q.put(t, zone) })
	} else {
		a, err = contain(func() answer { return q.put(t, zone) })
	}
	switch next, last := TimeOf(a.next), q.Last.Scheduled; {
	case err != nil || !a.ok:
	case next == 0:
		err = errors.New("the trigger gave the zero time; return ok=false to end the task")
	case d.Kind == trigger.KindCustom && next <= q.Now && last != 0 && next.Sub(last) < minAdvance:
		err = fmt.Errorf("the trigger does not advance: it gave %s after %s; return a later time, or ok=false to end the task",
			a.next.Format(time.RFC3339Nano), last.In(zone).Format(time.RFC3339Nano))
	}
	return a, err
}

// catch turns a panic in a trigger into an error.
func catch[T any](ask func() T) (_ T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = cmp.Or(schedule.CalendarError(p), fmt.Errorf("the trigger panicked: %v\n%s", p, debug.Stack()))
		}
	}()
	return ask(), nil
}

var errGoexit = errors.New("the trigger called runtime.Goexit")

// contain is catch for a runtime.Goexit too, which only a goroutine of its own can stop.
func contain[T any](ask func() T) (T, error) {
	var call struct {
		sync.WaitGroup
		result T
		err    error
	}
	call.err = errGoexit
	call.Go(func() { call.result, call.err = catch(ask) })
	call.Wait()
	return call.result, call.err
}
