package plan_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// Every schedule here has the same occurrences, one a minute, so whatever is done to the
// task, each of them must be begun or dropped, and only once.
func TestEveryOccurrenceRunsOrIsDroppedOnce(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 11))
		schedule := func() trigger.Trigger {
			misfire := trigger.OnMisfire([]trigger.Misfire{trigger.MisfireSkip, trigger.MisfireOnce, trigger.MisfireAll}[random.IntN(3)])
			return []trigger.Trigger{cron(1, misfire), rate(1, misfire, trigger.StartAt(minute(1).In(time.UTC)))}[random.IntN(2)]
		}
		h := &history{random: random, fates: map[plan.Time]int{}, rig: start(t, schedule(), plan.Rules{
			Retries: random.IntN(3), Backoff: 20 * time.Second, Overlap: random.IntN(4) == 0, SkipCrashed: random.IntN(2) == 0,
			MaxLateness: time.Duration(random.IntN(2)) * 90 * time.Second,
		})}
		// A task that has never run would start afresh at each change, from a start that has passed.
		h.Now = minute(1)
		h.try()
		for range 150 {
			h.Now = h.Now.Add(time.Duration(random.Int64N(int64(time.Second) << random.IntN(9))))
			[]func(){
				h.try, h.try, h.try, h.try, h.end, h.end, h.end, h.end, h.ExpireClaims, h.RunNow, h.Resume, h.Resume,
				func() { h.Pause("") }, func() { h.Interrupt() },
				func() { h.Reschedule(h.replace(schedule())) }, func() { h.Deploy(h.replace(schedule())) },
			}[random.IntN(16)]()
			h.count()
			require.True(t, h.Rules.Overlap || h.Active() <= 1, "seed %d: it overlaps", seed)
		}

		h.Resume()
		for rounds := 0; len(h.Turns) > 0 || h.Next.Due <= h.Now; rounds++ {
			require.Less(t, rounds, 10_000, "seed %d: it never catches up", seed)
			h.try()
			h.end()
			h.count()
			h.Now = h.Now.Add(time.Second)
		}
		h.count()
		require.False(t, h.Changing(), "seed %d", seed)
		for n := 1.0; minute(n) < h.Next.Scheduled; n++ {
			require.Equal(t, 1, h.fates[minute(n)], "seed %d: the fates of minute %v", seed, n)
			delete(h.fates, minute(n))
		}
		require.Empty(t, h.fates, "seed %d: these are no occurrences", seed)
		require.Equal(t, h.dropped, h.Totals.Dropped, "seed %d", seed)
	}
}

// A history is a task that random things happen to.
type history struct {
	*rig
	random  *rand.Rand
	fates   map[plan.Time]int // how often each occurrence was begun or dropped
	dropped int64
}

func (h *history) try() {
	h.claim++
	turn := h.Claim(plan.Claim{ID: h.claim, Expires: h.Now.Add(3 * time.Minute)})
	if turn == nil {
		return
	}
	require.LessOrEqual(h, turn.Scheduled, h.Now)
	require.True(h, !h.Paused() || turn.Origin == plan.FromRunNow)
	if turn.Origin == plan.FromSchedule && turn.Attempt() == 1 {
		h.fates[turn.Scheduled]++
	}
}

func (h *history) end() {
	for _, turn := range h.Turns {
		if turn.Claimed() {
			result := []plan.Result{success(), success(), failure(), stopped(plan.Stop(h.random.IntN(4)))}[h.random.IntN(4)]
			result.Start, result.Duration = turn.Claim.Start, h.Now.Sub(turn.Claim.Start)
			require.True(h, h.Finish(turn.Claim.ID, result))
			return
		}
	}
}

func (h *history) count() {
	for _, e := range h.Events {
		// Late drops on both sides of a change are one event, which passes over what the change dropped.
		for at, left := e.Scheduled, e.Count; left > 0; at = at.Add(time.Minute) {
			if h.fates[at] == 0 || at == e.Scheduled || e.Reason != plan.DropLate {
				h.fates[at]++
				left--
			}
		}
		h.dropped += int64(e.Count)
	}
	h.Records, h.Events = nil, nil
}
