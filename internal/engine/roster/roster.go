// Package roster keeps what a store knows of the replicas: which are alive, and which claims
// each of them holds. Both are in rows with the empty name, which no task can have.
package roster

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// Queue has only the roster, and is never claimed from. Its time is the newest member's id, so a peek
// tells at no cost that someone has joined.
const Queue = "roster"

// keptLeases is for how many leases the roster remembers a member that has left.
const keptLeases = 4

// A roster is the stored list of live replicas, its members. Claims do not depend on it. It
// tells when nobody is left who wants a schedule, and who can wake for a task.
type roster struct {
	// Last is the newest member's id; ids rise. Raising it alone has every replica declare
	// its tasks again.
	Last int64 `json:"last"`
	// Members has when each is taken to have left, and Gone when each of the latest did.
	Members map[int64]stored.Stamp `json:"members"`
	Gone    map[int64]stored.Stamp `json:"gone"`
	// Methods lists the members that run each method of instances.
	Methods map[string][]int64 `json:"methods,omitempty"`
}

func decode(state string) roster {
	r := roster{Members: map[int64]stored.Stamp{}, Gone: map[int64]stored.Stamp{}}
	if json.Unmarshal([]byte(state), &r) != nil || r.Members == nil || r.Gone == nil {
		r.Members, r.Gone = map[int64]stored.Stamp{}, map[int64]stored.Stamp{} // The others join again.
	}
	return r
}

func edit(l *link.Link, change func(r *roster, now plan.Time)) error {
	return l.Edit(store.ID{}, func(state string) store.Row {
		r := decode(state)
		change(&r, l.Clock.Now())
		text, _ := json.Marshal(&r) // It has only numbers.
		return store.Row{State: string(text), Queue: Queue, Due: time.UnixMilli(r.Last)}
	})
}

func (r *roster) remove(member int64, now plan.Time) {
	delete(r.Members, member)
	r.setMethods(member, nil)
	r.Gone[member] = stored.StampOf(now)
}

func (r *roster) setMethods(member int64, methods []string) {
	next := map[string][]int64{}
	for name, members := range r.Methods {
		if others := slices.DeleteFunc(members, func(m int64) bool { return m == member }); len(others) > 0 {
			next[name] = others
		}
	}
	for _, name := range methods {
		next[name] = append(next[name], member)
	}
	r.Methods = next
}

// A View is the roster as one member last read it. The zero value is that of a replica which has not joined.
type View struct {
	roster
	// Self is this replica's id, and IDs are those of all the members, in rising order.
	Self int64
	IDs  []int64
	// Departed are the members that left lately, after this one had joined. Rows may still wait for them.
	Departed []int64
	// Behind is set if the store lacks what this replica had written before.
	Behind bool
}

// Renew keeps a replica on the roster, under a new id if it was not there, and gives its next view.
func (v *View) Renew(l *link.Link, methods []string) (next *View, err error) {
	length := time.Duration(l.Timing)
	err = edit(l, func(r *roster, now plan.Time) {
		expiry, present := r.Members[v.Self]
		next = &View{Self: v.Self, Behind: r.Last < v.Last || present && expiry < v.Members[v.Self] && !l.Clock.SetBackWithin(length)}
		if !present {
			r.Last = max(r.Last+1, now.In(nil).UnixMilli())
			next.Self = r.Last
		}
		r.Members[next.Self] = stored.StampOf(now.Add(max(length, 3*time.Second)))
		r.setMethods(next.Self, methods)
		for member, expiry := range r.Members {
			if expiry.Time() < now && l.Watch.SilenceCounts() {
				r.remove(member, now)
			}
		}
		maps.DeleteFunc(r.Gone, func(_ int64, at stored.Stamp) bool { return now.Sub(at.Time()).Abs() > keptLeases*length })
		next.roster, next.IDs = *r, slices.Sorted(maps.Keys(r.Members))
		next.Departed = slices.DeleteFunc(slices.Sorted(maps.Keys(r.Gone)), func(member int64) bool {
			// A replica that joins declares its tasks, and so takes them from all who had left by then.
			_, goneBefore := v.Gone[member]
			return !present || goneBefore && !slices.Contains(v.Departed, member)
		})
	})
	return next, err
}

// Read gives the roster as it is now, also to a process that is not on it. Where no member is left to
// remove one that has died, that counts as having left a lease after its entry expired.
func Read(ctx context.Context, l *link.Link) (*View, error) {
	rows, err := l.LoadAll(ctx, []store.ID{{}})
	r, now := decode(rows[0].State), l.Clock.Now()
	for member, expiry := range r.Members {
		if now.Sub(expiry.Time()) > time.Duration(l.Timing) {
			r.remove(member, now)
		}
	}
	return &View{roster: r}, err
}

// Leave takes the replica off the roster.
func (v *View) Leave(l *link.Link) error {
	return edit(l, func(r *roster, now plan.Time) { r.remove(v.Self, now) })
}

// Recall has every replica declare its tasks again, at its next renewal.
func Recall(l *link.Link) error {
	return edit(l, func(r *roster, _ plan.Time) { r.Last++ })
}

// RecalledSince reports that all this replica's tasks must be declared again.
func (v *View) RecalledSince(old *View) bool {
	return v.Behind || v.Self != old.Self || v.Last != old.Last && v.Left(v.Last)
}

// AnyLeftSince reports that some member has left, perhaps one that old never saw.
func (v *View) AnyLeftSince(old *View) bool {
	return slices.ContainsFunc(old.IDs, v.Left) ||
		slices.ContainsFunc(v.Departed, func(member int64) bool { return !slices.Contains(old.Departed, member) })
}

// ChangedSince reports that some member has joined or left, or has other methods.
func (v *View) ChangedSince(old *View) bool {
	same := func(a, b []int64) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	return v.Last != old.Last || v.AnyLeftSince(old) || !maps.EqualFunc(v.Methods, old.Methods, same)
}

// MembersWith lists the live members that run a method of instances.
func (v *View) MembersWith(method string) []int64 { return v.Methods[method] }

// Lacks reports that the time of [Queue] is that of a later roster.
func (v *View) Lacks(newest time.Time) bool { return newest.UnixMilli() > v.Last }

// Left is false for a member that joined after the roster was read.
func (v *View) Left(member int64) bool {
	_, present := v.Members[member]
	return !present && member <= v.Last
}

// Elders are up to two members that declare a task and are older than this one, the youngest first.
type Elders [2]int64

// EldersAmong finds them among the members of a task's variants.
func (v *View) EldersAmong(variants []stored.Variant) (elders Elders) {
	for _, variant := range variants {
		for _, id := range variant.Members {
			switch {
			case id >= v.Self || id <= elders[1] || v.Left(id):
			case id > elders[0]:
				elders = Elders{id, elders[0]}
			default:
				elders[1] = id
			}
		}
	}
	return elders
}

// Rank counts the elders that have not left. Chores that one replica can do for all, such as
// looking for a lost row, fall first to those of the lowest rank.
func (v *View) Rank(elders Elders) (n int) {
	for _, id := range elders {
		if id != 0 && !v.Left(id) {
			n++
		}
	}
	return n
}

// OnDuty picks two members for each instant, so that not all wake for a chore that is due then.
func (v *View) OnDuty(at time.Time) bool { return v.onDutyAmong(v.IDs, at) }

// OnDutyFor is OnDuty among the members that run a method. It holds for one that is not listed yet.
func (v *View) OnDutyFor(method string, at time.Time) bool {
	members := slices.Sorted(slices.Values(v.MembersWith(method)))
	return !slices.Contains(members, v.Self) || v.onDutyAmong(members, at)
}

func (v *View) onDutyAmong(members []int64, at time.Time) bool {
	place, _ := slices.BinarySearch(members, v.Self)
	return (uint64(at.UnixMicro())+uint64(place))%uint64(max(len(members), 1)) < 2
}
