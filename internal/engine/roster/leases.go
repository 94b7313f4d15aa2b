package roster

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// leasePrefix begins the key of a replica's lease. It sorts after the roster's.
const leasePrefix = "lease:"

// leaseJSON is the state of a lease's row.
type leaseJSON struct {
	Until  stored.Stamp  `json:"until"`
	Length time.Duration `json:"length"`
	Claims []int64       `json:"claims"`
}

// A Lease renews all the claims of one replica with one write. It has a row of its own, since a user's
// transaction may lock that of a task for any length of time. A claim comes with its first lease, so
// a replica whose runs are short never writes this one.
type Lease struct {
	link *link.Link
	// held lists the claims that the replica has now.
	held func() []int64
	id   store.ID
	// version is that of the row as it was last written, or zero.
	version atomic.Int64

	// renewals keeps writes apart, and guards the rest.
	renewals link.Combiner[*renewal]
	claims   []int64
	sent     time.Time
}

type renewal struct {
	claim int64
	since time.Time
	err   error
}

// NewLease makes one that has not been stored.
func NewLease(l *link.Link, held func() []int64) *Lease {
	return &Lease{link: l, held: held, id: store.ID{Key: leasePrefix + strconv.FormatInt(l.Random.Version(), 36)}}
}

// Renew sees that the store has counted a claim's lease afresh within the last third of one, and
// gives a moment before it did.
func (l *Lease) Renew(claim int64) (since time.Time, err error) {
	mine := &renewal{claim: claim}
	l.renewals.Do(mine, func(all []*renewal) {
		var err error
		if time.Since(l.sent) >= l.link.Timing.RenewEvery() || slices.ContainsFunc(all, func(r *renewal) bool { return !slices.Contains(l.claims, r.claim) }) {
			err = l.write()
		}
		for _, r := range all {
			r.since, r.err = l.sent, err
		}
	})
	return mine.since, mine.err
}

func (l *Lease) write() error {
	sent, claims, length := time.Now(), l.held(), time.Duration(l.link.Timing)
	text, _ := json.Marshal(leaseJSON{stored.StampOf(l.link.Clock.Latest().Add(length)), length, claims}) // It has only numbers.
	next := store.Row{ID: l.id, Version: l.link.Random.Version(), State: string(text)}
	written, err := l.link.Swap(store.Swap{Row: next, Replaces: l.version.Load()}, 0)
	if err == nil && !written {
		// An answer was lost, or another replica has removed the row as expired.
		var current link.Copy
		if current, err = l.link.Load(next.ID); err == nil {
			written, err = l.link.Swap(store.Swap{Row: next, Replaces: current.Version}, 0)
		}
	}
	if written {
		l.version.Store(next.Version)
		l.claims, l.sent = claims, sent
	} else if err == nil {
		err = link.ErrLocked
	}
	return err
}

// Remove takes the lease out of the store, unless a run has outlasted the shutdown and still needs it.
func (l *Lease) Remove() {
	if version := l.version.Load(); version != 0 && len(l.held()) == 0 {
		remove(l.link, l.id, version)
	}
}

// remove leaves a lease that it fails to remove to the next call of [Renewed].
func remove(l *link.Link, id store.ID, version int64) {
	_, _ = l.Swap(store.Swap{Row: store.Row{ID: id, Version: l.Random.Version()}, Replaces: version, Remove: true}, 0)
}

// Renewed gives until when each renewed claim of every replica is leased. It removes the leases that
// ended long ago.
func Renewed(ctx context.Context, l *link.Link) (map[int64]plan.Time, error) {
	until := map[int64]plan.Time{}
	for query := (store.ListQuery{From: leasePrefix, Limit: link.MaxRows}); ; {
		rows, err := l.List(ctx, query)
		for _, row := range rows {
			query.From = row.Key + "\x01"
			var lease leaseJSON
			_ = json.Unmarshal([]byte(row.State), &lease) // Its holder writes a damaged one again.
			switch left := lease.Until.Time().Sub(l.Clock.Latest()); {
			case left < -keptLeases*lease.Length:
				remove(l, row.ID, row.Version)
			case left > 2*lease.Length && !l.Clock.SetBackWithin(lease.Length):
				// The clock was set back, and a holder that lived would have written it again since.
			default:
				for _, claim := range lease.Claims {
					until[claim] = min(lease.Until.Time(), l.Clock.Latest().Add(lease.Length))
				}
			}
		}
		if len(rows) < query.Limit {
			return until, err
		}
	}
}
