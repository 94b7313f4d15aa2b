package plan

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// MaxBackfill bounds the occurrences that may wait to be backfilled.
const MaxBackfill = 10_000

// A Backfill is past occurrences that were asked to be run.
type Backfill struct {
	// Left are those that have not begun, oldest first.
	Left []Series
	// Ran are the latest of those that are over, and GivenUp those that were left when it was cancelled.
	// Both are replaced, and never changed.
	Ran, GivenUp []Series
	// First and Last are the earliest and the latest of all.
	First, Last Time
	// Since is when its next occurrence began to wait, so that it takes its turn among other tasks.
	Since Time
	// Despite is that of its turns.
	Despite             Time
	Total, Done, Failed int
	Cancelled           bool
}

// A Series is Count times, Every apart. Most schedules' times make a few long ones.
type Series struct {
	First Time
	Every time.Duration
	Count int
	// Back is how long before each the schedule had an occurrence, or zero. It is kept since
	// the schedule may change before they run.
	Back time.Duration
}

// seriesOf packs times, which are the keys of backs.
func seriesOf(backs map[Time]time.Duration) (all []Series) {
	times := slices.Sorted(maps.Keys(backs))
	for i, t := range times {
		last := len(all) - 1
		if last < 0 || all[last].Back != backs[t] || all[last].Count > 1 && t.Sub(times[i-1]) != all[last].Every {
			all = append(all, Series{First: t, Count: 1, Back: backs[t]})
			continue
		}
		all[last].Every = t.Sub(times[i-1])
		all[last].Count++
	}
	return all
}

func backsOf(all []Series) map[Time]time.Duration {
	backs := map[Time]time.Duration{}
	for _, series := range all {
		for i := range series.Count {
			backs[series.First.Add(time.Duration(i)*series.Every)] = series.Back
		}
	}
	return backs
}

// Backfill asks for runs for those times, but for any that is waiting or running already. They
// join a backfill that is under way, and a pause in force does not hold it back. After an error nothing has changed.
func (s *Step) Backfill(occurrences []time.Time) error {
	var f Backfill
	if s.backfilling() {
		f = s.Batch().Backfill
	}
	left, before := backsOf(f.Left), Time(0)
	for _, occurrence := range slices.SortedFunc(slices.Values(occurrences), time.Time.Compare) {
		t := TimeOf(occurrence)
		if _, waits := left[t]; !waits && !s.underWay(t) {
			if left[t] = 0; len(left) > MaxBackfill {
				return fmt.Errorf("too many occurrences would wait to be backfilled, and the limit is %d; wait for those under way, or cancel them", MaxBackfill)
			}
			if previous := Previous(s.Trigger, t, before); previous != 0 && s.Trigger != nil {
				left[t] = t.Sub(previous)
			}
			f.First, f.Last = Earliest(f.First, t), max(f.Last, t)
		}
		before = t
	}
	if len(left) == 0 {
		return nil
	}
	// Counted afresh, since the total of a cancelled backfill includes what will never run.
	f.Left, f.Total, f.Since, f.Cancelled = seriesOf(left), f.Done+len(left), s.Now, false
	f.Despite, f.GivenUp = s.pausedSince(), nil
	if open := s.openBackfill(); open != nil {
		open.Despite = f.Despite
		f.Total++
	}
	s.batch().Backfill = f
	return nil
}

// underWay reports that an occurrence has begun and is not over, or is sure to begin.
func (s *Step) underWay(occurrence Time) bool {
	if s.openTurnFor(occurrence) != nil {
		return true
	}
	mayBeDropped := s.Paused() || s.Method.Paused() || s.Notes != nil && s.Notes.Resumed != 0 || s.Rules.MaxLateness > 0
	return s.Next.Scheduled == occurrence && !mayBeDropped
}

// CancelBackfill gives up the occurrences that have not begun, and a retry. One in flight goes on.
func (s *Step) CancelBackfill() {
	if s.backfilling() {
		f := &s.batch().Backfill
		f.GivenUp = slices.Concat(f.GivenUp, f.Left)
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
	case b == nil || open != nil && (open.Claimed() || s.held(open)):
	case open != nil:
		return open, open.Due
	case len(b.Backfill.Left) > 0 && !s.holds(b.Backfill.Despite):
		return nil, b.Backfill.Since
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
	opened := Turn{Scheduled: next.First, Due: s.Now, Origin: FromBackfill, Backfill: true, Despite: f.Despite, Nonce: s.backfillNonce(f.Since)}
	if next.Back != 0 {
		opened.Previous = next.First.Add(-next.Back)
	}
	s.Turns = append(s.Turns, opened)
	if next.First, next.Count = next.First.Add(next.Every), next.Count-1; next.Count == 0 {
		f.Left = f.Left[1:]
	}
	return &s.Turns[len(s.Turns)-1]
}

// backfilled follows the end of a backfill's turn.
func (s *Step) backfilled(occurrence Time, succeeded bool) {
	f := &s.batch().Backfill
	f.Done, f.Since = f.Done+1, s.Now
	f.Ran = withTime(f.Ran, occurrence)
	if !succeeded {
		f.Failed++
	}
}
