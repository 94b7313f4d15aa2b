package stored

import (
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/plan"
)

// SpellOutClaim adds the turn that a claim in the row stands for. A claim writes no state, which is what
// lets one statement claim many rows, so whoever reads the row next works the turn out as its holder did.
func (s *State) SpellOutClaim(row store.Row) {
	start := plan.TimeOf(row.ClaimedAt)
	if start == 0 || s.Declared().Sharded { // Shards are always written before they run.
		return
	}
	if s.Plan.ClaimPlain(plan.Claim{ID: row.Version, Holder: row.Holder, Start: start, Until: plan.TimeOf(row.Due)}) != nil {
		s.Token = s.NextToken(start)
	}
}

// NextToken gives a time, so that tokens go on rising even after a row has been removed or lost.
func (s *State) NextToken(claimedAt plan.Time) int64 {
	return max(s.Token+1, claimedAt.In(nil).UnixMicro())
}
