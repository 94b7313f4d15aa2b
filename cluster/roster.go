package cluster

import (
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// rosterName is the one name that no task can have.
const rosterName = ""

// A roster is the stored list of live replicas, its members. Claims do not depend on it. It
// tells when nobody is left who wants a schedule, and divides the due rows into shares.
type roster struct {
	// Last is the newest member's id; ids rise. Raising it alone has every replica declare
	// its tasks again.
	Last    int64                  `json:"last"`
	Members map[int64]stored.Stamp `json:"members"` // when each is taken to have left
}

// members is the roster as this replica last read it.
type members struct {
	roster
	ids  []int64 // in rising order
	self int64
}

func newMembers(r roster, self int64) *members {
	return &members{roster: r, ids: slices.Sorted(maps.Keys(r.Members)), self: self}
}

// left is false for a member that joined after the roster was read.
func (r *roster) left(member int64) bool {
	_, present := r.Members[member]
	return !present && member <= r.Last
}

// eldersIn gives the two youngest of the members that declare a task and are older than this one.
func (m *members) eldersIn(st *state) (elders [2]int64) {
	for _, v := range st.variants {
		for _, id := range v.Members {
			switch {
			case id >= m.self || id <= elders[1] || m.left(id):
			case id > elders[0]:
				elders = [2]int64{id, elders[0]}
			default:
				elders[1] = id
			}
		}
	}
	return elders
}

// rank counts the elders that have not left. Chores that one replica can do for all, such as
// looking for a lost row, fall first to those of the lowest rank.
func (m *members) rank(elders [2]int64) (n int) {
	for _, id := range elders {
		if id != 0 && !m.left(id) {
			n++
		}
	}
	return n
}

// renew keeps self on the roster, under a new id if it was not there, and gives that id.
func (r *roster) renew(self int64, now plan.Time, leaseLength time.Duration) int64 {
	if _, present := r.Members[self]; !present {
		r.Last = max(r.Last+1, now.In(nil).UnixMilli())
		self = r.Last
	}
	r.Members[self] = stored.StampOf(now.Add(max(leaseLength, 3*time.Second)))
	return self
}

func (r *roster) forgetSilent(now plan.Time) {
	maps.DeleteFunc(r.Members, func(_ int64, expiry stored.Stamp) bool { return expiry.Time() < now })
}

// editRoster applies change to the roster until a swap wins.
func (c *client) editRoster(change func(*roster)) error {
	for refused := int64(-1); ; {
		row, err := c.load(rosterName)
		if err != nil {
			return err
		}
		if row.Version == refused {
			return errLocked
		}
		var r roster
		unknown, err := stored.Decode(row.Data, &r)
		if err != nil || r.Members == nil {
			r.Members = map[int64]stored.Stamp{} // the others join again
		}
		change(&r)
		next := Row{Name: rosterName, Version: newVersion(), Data: stored.Encode(&r, unknown)}
		if written, err := c.swap(AnnexedSwap{Swap: Swap{Row: next, Replaces: row.Version}}, 0); written || err != nil {
			return err
		}
		refused = row.Version
	}
}
