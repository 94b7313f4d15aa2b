package plan

import (
	"fmt"
	"slices"
	"time"
)

// MaxBackfill bounds the occurrences that may wait to be backfilled.
const MaxBackfill = 10_000

// A Backfill is past occurrences that were asked to be run.
type Backfill struct {
	// Left are those that have not begun, oldest first.
	Left []Series
	// First and Last are the earliest and the latest of all.
	First, Last Time
	// Asked is when it was last added to.
	Asked               Time
	Total, Done, Failed int
	Cancelled           bool
}

// A Series is Count times, Every apart. Most schedules' times make a few long ones.
type Series struct {
	First Time
	Every time.Duration
	Count int
}

func seriesOf(times []Time) (all []Series) {
	for i, t := range times {
		last := len(all) - 1
		if last < 0 || all[last].Count > 1 && t.Sub(times[i-1]) != all[last].Every {
			all = append(all, Series{First: t, Count: 1})
			continue
		}
		all[last].Every = t.Sub(times[i-1])
		all[last].Count++
	}
	return all
}

func timesOf(all []Series) (times []Time) {
	for _, series := range all {
		for i := range series.Count {
			times = append(times, series.First.Add(time.Duration(i)*series.Every))
		}
	}
	return times
}

// Backfill asks for runs for those times. They join a backfill that is under way, in which
// none comes twice. After an error nothing has changed.
func (s *Step) Backfill(occurrences []time.Time) error {
	if len(occurrences) == 0 {
		return nil
	}
	times := make([]Time, len(occurrences))
	for i, t := range occurrences {
		times[i] = TimeOf(t)
	}
	var f Backfill
	open := s.openBackfill()
	if s.backfilling() {
		f = s.Batch().Backfill
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(timesOf(f.Left), times))))
	all = slices.DeleteFunc(all, func(t Time) bool { return open != nil && t == open.Scheduled })
	if len(all) > MaxBackfill {
		return fmt.Errorf("%d occurrences would wait to be backfilled, and the limit is %d; wait for those under way, or cancel them", len(all), MaxBackfill)
	}
	// Counted afresh, since the total of a cancelled backfill includes what will never run.
	f.Left, f.Total, f.Asked, f.Cancelled = seriesOf(all), f.Done+len(all), s.Now, false
	if open != nil {
		f.Total++
	}
	f.First, f.Last = earliest(f.First, slices.Min(times)), max(f.Last, slices.Max(times))
	s.batch().Backfill = f
	return nil
}

// CancelBackfill gives up the occurrences that have not begun, and a retry. One in flight goes on.
func (s *Step) CancelBackfill() {
	if s.backfilling() {
		f := &s.batch().Backfill
		f.Left, f.Cancelled = nil, true
		s.abandonRetries(func(t *Turn) bool { return t.Origin == FromBackfill })
	}
}

func (s *State) backfilling() bool {
	return s.Batch() != nil && (len(s.Batch().Backfill.Left) > 0 || s.openBackfill() != nil)
}

// openBackfill gives the backfill's turn, or nil. It has one at a time.
func (s *State) openBackfill() *Turn {
	if split := s.split(); split != nil && split.Whole.Origin == FromBackfill {
		return &split.Whole
	}
	if i := slices.IndexFunc(s.Turns, func(t Turn) bool { return t.Origin == FromBackfill }); i >= 0 {
		return &s.Turns[i]
	}
	return nil
}

// firstBackfill gives the backfill's next attempt, and its time. The turn is nil for an
// occurrence that has not begun.
func (s *State) firstBackfill() (turn *Turn, due Time) {
	switch open, b := s.openBackfill(), s.Batch(); {
	case b == nil || s.Paused() || open != nil && open.Claimed():
	case open != nil:
		return open, open.Due
	case len(b.Backfill.Left) > 0:
		return nil, b.Backfill.Asked
	}
	return nil, 0
}

// pickBackfill gives the backfill's turn to claim, or nil.
func (s *Step) pickBackfill() *Turn {
	turn, due := s.firstBackfill()
	if due == 0 || due > s.Now {
		return nil
	}
	if turn != nil {
		return turn
	}
	f := &s.batch().Backfill
	next := &f.Left[0]
	s.Turns = append(s.Turns, Turn{Scheduled: next.First, Due: s.Now, Origin: FromBackfill, Backfill: true})
	if next.First, next.Count = next.First.Add(next.Every), next.Count-1; next.Count == 0 {
		f.Left = f.Left[1:]
	}
	return &s.Turns[len(s.Turns)-1]
}

// backfilled follows the end of a backfill's turn, or of a follower's turn for one.
func (s *Step) backfilled(t *Turn, succeeded bool) {
	if f := &s.batch().Backfill; t.Origin == FromBackfill {
		if f.Done++; !succeeded {
			f.Failed++
		}
	}
	if totals := s.Totals; succeeded && totals.Unmet != 0 && totals.Unmet <= t.Scheduled {
		// It makes up for the occurrences up to its own. Any later one that is over has failed too.
		totals.Met, totals.Unmet = t.Scheduled, s.firstAfter(t.Scheduled, t.Scheduled)
		if s.Next.Scheduled != 0 && totals.Unmet >= s.Next.Scheduled {
			totals.Unmet = 0
		}
	}
}
