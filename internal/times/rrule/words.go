package rrule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
	"github.com/springtime/springtime/internal/times/words"
)

// maxListed is how many added or excluded dates are named. More are only counted.
const maxListed = 3

// A Wording has a recurrence in English, in pieces, since a calendar changes the words for its dates.
type Wording struct {
	recurrence *Recurrence
	origin     origin
	pattern    *pattern // nil if there are only added dates
}

// Wording takes the zone and the start that Schedule takes.
func (r *Recurrence) Wording(zone *time.Location, start time.Time) (Wording, error) {
	o, err := r.origin(zone, start)
	w := Wording{recurrence: r, origin: o}
	if err == nil && r.rule != nil {
		w.pattern = newPattern(r.rule, o.wall)
	}
	return w, err
}

// DateWords describes the rule's dates.
func (w Wording) DateWords() string {
	if w.pattern == nil {
		return ""
	}
	return w.pattern.dateWords()
}

// WordsOn describes the rule, with those words for its dates. It leaves out the start and the Limits.
func (w Wording) WordsOn(dates string) string {
	p := w.pattern
	if p == nil {
		listed := w.recurrence.added
		if !w.origin.start.IsZero() {
			listed = append([]stamp{{wall: w.origin.wall}}, listed...)
		}
		return "on " + w.list(listed)
	}
	var text string
	if times, ok := p.dailyTimes(); ok {
		text = words.Times(times).On(dates)
	} else {
		text = p.rateWords()
		if dates != "every day" {
			text += ", " + dates
		}
	}
	if p.positions != nil && !p.choosesWeekday() {
		text += ", but only " + words.Join(p.positions.words(), "and") + " of these in each " + p.freq.unit()
	}
	return text
}

// Limits describes the end of the rule and its added and excluded dates, each after a comma.
func (w Wording) Limits() (text string) {
	r := w.recurrence
	switch {
	case r.rule == nil:
	case r.rule.count == 1:
		text = ", once"
	case r.rule.count > 1:
		text = fmt.Sprintf(", %d times", r.rule.count)
	case r.rule.until != nil:
		text = ", until " + w.list([]stamp{*r.rule.until})
	}
	if r.rule != nil && r.added != nil {
		text += ", and also on " + w.list(r.added)
	}
	if r.excluded != nil {
		text += ", but not on " + w.list(r.excluded)
	}
	return text
}

func (w Wording) list(stamps []stamp) string {
	var names []string
	for _, s := range stamps {
		t := s.in(w.origin.zone)
		name := t.Format(time.DateOnly)
		if !s.wholeDay {
			name += " at " + words.Clock(t.Clock())
		}
		names = append(names, name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) > maxListed {
		return fmt.Sprintf("%d dates from %.10s to %.10s", len(names), names[0], names[len(names)-1])
	}
	return words.Join(names, "and")
}

func (f frequency) unit() string {
	return [...]string{"second", "minute", "hour", "day", "week", "month", "year"}[f]
}

// dailyTimes gives the times of day, if they are the same on every date.
func (p *pattern) dailyTimes() (times wall.Times, ok bool) {
	times = p.times
	if p.freq >= daily {
		return times, true
	}
	set := [...]*uint64{secondly: &times.Seconds, minutely: &times.Minutes, hourly: &times.Hours}[p.freq]
	cycle := [...]int64{secondly: 60, minutely: 60, hourly: 24}[p.freq]
	var kept uint64
	for value := wall.Mod(p.anchor, p.interval); value < cycle; value += p.interval {
		kept |= 1 << value
	}
	*set &= kept
	return times, cycle%p.interval == 0 && *set != 0
}

// rateWords describes periods shorter than a day that fall at other times from day to day.
func (p *pattern) rateWords() string {
	text := words.Every(int(p.interval), p.freq.unit())
	var at, during []string
	for unit, set := range []uint64{secondly: p.times.Seconds, minutely: p.times.Minutes, hourly: p.times.Hours} {
		f := frequency(unit)
		switch {
		case f < p.freq && set != 1:
			at = append(at, words.Numbered(f.unit(), set))
		case f >= p.freq && set != wall.AllSixty && (f != hourly || set != wall.AllHours):
			during = append(during, words.Numbered(f.unit(), set))
		}
	}
	if at != nil {
		text += ", at " + strings.Join(at, " of ")
	}
	if during != nil {
		text += ", during " + strings.Join(during, " of ")
	}
	return text
}
