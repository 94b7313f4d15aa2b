package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Forever is later than any history ends, and small enough to add to.
const Forever = 1000 * time.Hour

// A Span is a stretch of time that includes both its ends.
type Span struct{ From, To time.Duration }

func (s Span) String() string { return fmt.Sprintf("%s to %s", seconds(s.From), seconds(s.To)) }

func seconds(d time.Duration) string {
	if d >= Forever {
		return "the end"
	}
	return fmt.Sprintf("%.3f", d.Seconds())
}

func (s Span) length() time.Duration { return s.To - s.From }

func (s Span) touches(o Span) bool { return s.From <= o.To && o.From <= s.To }

func (s Span) covers(o Span) bool { return s.From <= o.From && o.To <= s.To }

func (s Span) widen(before, after time.Duration) Span { return Span{s.From - before, s.To + after} }

func at(t time.Duration) Span { return Span{t, t} }

// spans is a set of moments, as spans in order that do not touch.
type spans []Span

// with adds spans to the set. One that ends before it begins is empty.
func (s spans) with(more ...Span) spans { return slices.Concat(s, more).bridge(time.Nanosecond) }

// bridge sorts the spans, and joins those that are no more than gap apart.
func (s spans) bridge(gap time.Duration) (joined spans) {
	for _, next := range slices.SortedFunc(slices.Values(s), func(a, b Span) int { return cmp.Compare(a.From, b.From) }) {
		switch last := len(joined) - 1; {
		case next.length() < 0:
		case last >= 0 && next.From <= joined[last].To+gap:
			joined[last].To = max(joined[last].To, next.To)
		default:
			joined = append(joined, next)
		}
	}
	return joined
}

func (s spans) without(holes ...Span) spans {
	for _, hole := range holes {
		if hole.length() < 0 || !s.touches(hole) {
			continue
		}
		var rest spans
		for _, span := range s {
			rest = append(rest, Span{span.From, min(span.To, hole.From-1)}, Span{max(span.From, hole.To+1), span.To})
		}
		s = rest.bridge(0)
	}
	return s
}

func (s spans) within(limit Span) (inside spans) {
	for _, span := range s {
		if part := (Span{max(span.From, limit.From), min(span.To, limit.To)}); part.length() >= 0 {
			inside = append(inside, part)
		}
	}
	return inside
}

func (s spans) widen(before, after time.Duration) (wider spans) {
	for _, span := range s {
		wider = append(wider, span.widen(before, after))
	}
	return wider.bridge(0)
}

func (s spans) touches(o Span) bool { return slices.ContainsFunc(s, o.touches) }

func (s spans) covers(o Span) bool {
	return slices.ContainsFunc(s, func(span Span) bool { return span.covers(o) })
}

// lasted gives the first moment by which the set has held for d without a break, counting from t.
func (s spans) lasted(t, d time.Duration) time.Duration {
	for _, span := range s {
		if end := max(span.From, t) + d; end <= span.To {
			return end
		}
	}
	return Forever
}
