package limit

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/queue"
	"github.com/springtime/springtime/internal/plan"
)

// A Room has the work of one process that waits for limits. It waits in a list for the bound that
// refused it, and only the first of a list asks again, so a backlog costs nothing. The zero Room is empty.
type Room[T any] struct {
	lists map[Key][]*list[T]
	// alarms has every list, by when its first is to ask again.
	alarms  queue.Heap[*list[T]]
	tickets uint64
}

// A Ticket is a task, or a line of instances, as far as its limits go.
type Ticket[T any] struct {
	Work T
	// Party divides the tickets that wait for one bound into lists, which take turns. It is the name of a
	// method, so that its many groups count as one, and empty for all tasks.
	Party string
	// Refusals are zero unless it waits, or has been woken and has yet to pass.
	Refusals
	// number is its place in any list, which it keeps until it passes.
	number uint64
	list   *list[T]
	entry  queue.Entry[*Ticket[T]]
}

// Waiting reports that the ticket is not to ask until it is woken.
func (t *Ticket[T]) Waiting() bool { return t.list != nil }

type list[T any] struct {
	key     Key
	party   string
	tickets queue.Heap[*Ticket[T]]
	alarmAt plan.Time
	alarm   queue.Entry[*list[T]]
}

// atOnce is an alarm that is due whatever the time.
const atOnce plan.Time = 1

// Empty reports that nothing waits.
func (r *Room[T]) Empty() bool { return r.alarms.Len() == 0 }

// QueuesUp has a ticket that has not waited yet go behind those of its party which wait for one of its
// bounds. It reports whether there are any.
func (r *Room[T]) QueuesUp(t *Ticket[T], bounds []Bound) bool {
	if t.Refused() {
		return false
	}
	for _, b := range bounds {
		if l := r.find(b.Key(), t.Party); l != nil {
			t.Latest = b
			r.add(t, l)
			return true
		}
	}
	return false
}

// Wait follows a refusal.
func (r *Room[T]) Wait(t *Ticket[T], refusal Answer) {
	r.remove(t)
	if t.Refused() && t.Latest != refusal.Latest {
		r.Freed(t.Latest.Key()) // It had room, which the next in its list may use.
	}
	t.Refusals = refusal.Refusals
	l := r.find(t.Latest.Key(), t.Party)
	if l == nil {
		l = r.newList(t.Latest.Key(), t.Party)
	}
	r.add(t, l)
	r.setAlarm(l, refusal.RetryAt)
}

// Leave follows a grant, or the end of the ticket's work. Those behind it are next.
func (r *Room[T]) Leave(t *Ticket[T]) {
	r.remove(t)
	if t.Refused() {
		r.Freed(t.Latest.Key())
	}
	t.Refusals, t.number = Refusals{}, 0
}

// Freed has the first of each list for that ledger ask again.
func (r *Room[T]) Freed(key Key) {
	for _, l := range r.lists[key] {
		r.setAlarm(l, atOnce)
	}
}

// NextAlarm gives when Wake will next give a ticket. The room must not be empty.
func (r *Room[T]) NextAlarm() plan.Time { return r.alarms.First().Value.alarmAt }

// Wake takes out the first few tickets of each list whose time has come. If they are not heard of
// again, the next follow after that patience.
func (r *Room[T]) Wake(now plan.Time, few int, patience time.Duration) (woken []*Ticket[T]) {
	for !r.Empty() && r.NextAlarm() <= now {
		l := r.alarms.First().Value
		r.setAlarm(l, now.Add(patience))
		for range min(few, l.tickets.Len()) {
			t := l.tickets.First().Value
			r.remove(t)
			woken = append(woken, t)
		}
	}
	return woken
}

func (r *Room[T]) find(key Key, party string) *list[T] {
	for _, l := range r.lists[key] {
		if l.party == party {
			return l
		}
	}
	return nil
}

func (r *Room[T]) newList(key Key, party string) *list[T] {
	if r.lists == nil {
		r.lists = map[Key][]*list[T]{}
	}
	r.tickets++
	l := &list[T]{key: key, party: party}
	l.alarm.Value, l.alarm.Order = l, r.tickets
	r.lists[key] = append(r.lists[key], l)
	r.alarms.Push(&l.alarm, 0)
	return l
}

func (r *Room[T]) setAlarm(l *list[T], at plan.Time) {
	l.alarmAt = at
	r.alarms.Remove(&l.alarm)
	r.alarms.Push(&l.alarm, uint64(at))
}

func (r *Room[T]) add(t *Ticket[T], l *list[T]) {
	if t.number == 0 {
		r.tickets++
		t.number = r.tickets
	}
	t.list, t.entry.Value = l, t
	l.tickets.Push(&t.entry, t.number)
}

func (r *Room[T]) remove(t *Ticket[T]) {
	l := t.list
	if l == nil {
		return
	}
	t.list = nil
	l.tickets.Remove(&t.entry)
	if l.tickets.Len() > 0 {
		return
	}
	r.alarms.Remove(&l.alarm)
	r.lists[l.key] = slices.DeleteFunc(r.lists[l.key], func(other *list[T]) bool { return other == l })
	if len(r.lists[l.key]) == 0 {
		delete(r.lists, l.key)
	}
}
