package scheduling

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/plan"
)

// randomRecord has durations of every magnitude, and is a drop that often.
func randomRecord(random *rand.Rand, drops float64) plan.Record {
	duration := func() time.Duration { return time.Duration(random.Int64N(1 << random.IntN(60))) }
	r := plan.Record{Scheduled: plan.UnixNano(int64(duration())), Lateness: duration() - time.Second}
	r.Start = r.Scheduled.Add(r.Lateness)
	switch drop, plain := random.Float64() < drops, random.IntN(4) > 0; {
	case drop && plain:
		r.Outcome, r.Reason, r.Count = plan.Dropped, plan.DropMisfire, 1+random.IntN(1000)
	case drop:
		r.Outcome, r.Reason, r.Count = plan.Dropped, plan.DropPaused, 1
	case plain:
		r.Outcome, r.Attempt, r.Duration = plan.Succeeded, 1, duration()
	default:
		r.Outcome, r.Attempt, r.Err = plan.Interrupted, 2, errors.New("stopped")
	}
	return r
}

func TestAHistoryGivesBackItsLatestRecordsExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 2, 10} {
		for _, drops := range []float64{0, 0.5, 0.9} {
			var h history
			var added []plan.Record
			var last plan.Record
			for range 300 {
				r := randomRecord(random, drops)
				h.add(&r, size)
				added = append(added, r)
				require.Equal(t, added[max(len(added)-max(size, 1), 0):], h.all())
				if r.Outcome != plan.Dropped {
					last = r
				}
				if last.Outcome != "" {
					require.Equal(t, last, h.last())
				}
			}
		}
	}
}
