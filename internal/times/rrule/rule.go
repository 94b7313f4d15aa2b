package rrule

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

const (
	// maxCount bounds COUNT, the one part that has to be counted out from the start.
	maxCount = 10_000
	// maxStep, a hundred years, bounds what FREQ and INTERVAL span together.
	maxStep = 100 * 366 * wall.Day
)

// A frequency is the length of a rule's periods.
type frequency uint8

const (
	secondly frequency = iota
	minutely
	hourly
	daily
	weekly
	monthly
	yearly
)

func frequencyNames() []string {
	return []string{"SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"}
}

func (f frequency) String() string { return frequencyNames()[f] }

// seconds is the length of a period. For a month or a year it is an upper bound on their mean.
func (f frequency) seconds() int64 {
	return [...]int64{1, 60, 3600, wall.Day, 7 * wall.Day, 366 * wall.Day / 12, 366 * wall.Day}[f]
}

func weekdayNames() []string { return []string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"} }

// A rule is the value of an RRULE. A list is sorted, and nil if its part is not given.
type rule struct {
	freq      frequency
	interval  int64
	count     int
	until     *stamp
	weekStart time.Weekday

	seconds, minutes, hours, months       ordinals
	monthDays, yearDays, weeks, positions ordinals
	weekdays                              weekdays
}

// weekdays is the part BYDAY.
type weekdays struct {
	plain   uint64     // bit 0 is every Sunday
	counted []ordinals // by weekday, such as the 2 of 2TU; nil if no weekday has a number
}

func (w *weekdays) given() bool { return w.plain != 0 || w.counted != nil }

// A listPart is a BY part that holds numbers. If low is negative, they also count from the end.
type listPart struct {
	name      string
	list      *ordinals
	low, high int
}

func (r *rule) listParts() []listPart {
	return []listPart{
		{"BYMONTH", &r.months, 1, 12}, {"BYWEEKNO", &r.weeks, -53, 53}, {"BYYEARDAY", &r.yearDays, -366, 366},
		{"BYMONTHDAY", &r.monthDays, -31, 31}, {"BYHOUR", &r.hours, 0, 23}, {"BYMINUTE", &r.minutes, 0, 59},
		{"BYSECOND", &r.seconds, 0, 59}, {"BYSETPOS", &r.positions, -366, 366},
	}
}

// splitParts gives the values of a rule's parts, by their names in capitals.
func splitParts(text string) (map[string]string, error) {
	parts := map[string]string{}
	for part := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(part, "=")
		name, value = strings.ToUpper(withoutBlanks(name)), strings.TrimSpace(value)
		_, repeated := parts[name]
		switch {
		case name == "" && value == "":
			continue
		case value == "":
			return nil, fmt.Errorf("the part %.40q has no value; write each part like BYDAY=MO,FR, with semicolons between them", name)
		case strings.Contains(value, "="):
			return nil, fmt.Errorf("%.60q has two parts in one; put a semicolon between them", strings.TrimSpace(part))
		case repeated:
			return nil, fmt.Errorf("%.40s is given twice; keep one, with commas between its values", name)
		}
		parts[name] = value
	}
	return parts, nil
}

func parseRule(parts map[string]string) (*rule, error) {
	r := &rule{interval: 1, weekStart: time.Monday}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		if err := r.read(name, strings.ToUpper(parts[name])); err != nil {
			return nil, err
		}
	}
	if parts["FREQ"] == "" {
		return nil, errors.New("the rule has no FREQ; add one, such as FREQ=WEEKLY")
	}
	return r, r.check()
}

func (r *rule) read(name, value string) (err error) {
	word := withoutBlanks(value)
	switch name {
	case "FREQ":
		i := slices.Index(frequencyNames(), word)
		if i < 0 {
			return fmt.Errorf("FREQ %.40q is unknown; use %s", value, strings.Join(frequencyNames(), ", "))
		}
		r.freq = frequency(i)
	case "INTERVAL":
		r.interval, err = strconv.ParseInt(value, 10, 64)
		if errors.Is(err, strconv.ErrSyntax) || r.interval < 1 {
			return fmt.Errorf("INTERVAL %.40q is not valid; write a whole number, 1 or more", value)
		}
	case "COUNT":
		r.count, err = strconv.Atoi(value)
		if r.count > maxCount {
			return fmt.Errorf("COUNT %.40s is above the limit of %d; end the rule with UNTIL instead", value, maxCount)
		}
		if err != nil || r.count < 1 {
			return fmt.Errorf("COUNT %.40q is not valid; write a whole number, 1 or more", value)
		}
	case "UNTIL":
		until, err := parseStamp(name, word, nil)
		r.until = &until
		return err
	case "WKST":
		i := slices.Index(weekdayNames(), word)
		if i < 0 {
			return fmt.Errorf("WKST %.40q is no weekday; use MO, TU, WE, TH, FR, SA or SU", value)
		}
		r.weekStart = time.Weekday(i)
	case "BYDAY":
		return r.weekdays.read(value)
	case "RSCALE", "SKIP":
		if word != "GREGORIAN" && word != "OMIT" {
			return fmt.Errorf("%s %.40q is not supported; only the Gregorian calendar is, and a date that a month lacks is left out", name, value)
		}
	default:
		for _, part := range r.listParts() {
			if part.name == name {
				return part.read(value)
			}
		}
		return fmt.Errorf("the part %.40q is not supported; use FREQ, INTERVAL, COUNT, UNTIL, WKST, BYDAY, "+
			"BYMONTH, BYWEEKNO, BYYEARDAY, BYMONTHDAY, BYHOUR, BYMINUTE, BYSECOND or BYSETPOS", name)
	}
	return nil
}

func (p listPart) read(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		n, err := strconv.Atoi(item)
		switch {
		case err == nil && p.low <= n && n <= p.high && (n != 0 || p.low == 0):
			*p.list = p.list.with(n)
		case p.low < 0:
			return fmt.Errorf("%s %.40q is not valid; write numbers from 1 to %d, or from -1 to %d to count from the end, with commas between them",
				p.name, item, p.high, p.low)
		default:
			return fmt.Errorf("%s %.40q is not valid; write numbers from %d to %d, with commas between them", p.name, item, p.low, p.high)
		}
	}
	return nil
}

func (w *weekdays) read(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		split := max(len(item)-2, 0)
		number, day := strings.TrimSpace(item[:split]), slices.Index(weekdayNames(), item[split:])
		n, err := strconv.Atoi(number)
		switch {
		case day >= 0 && number == "":
			w.plain |= 1 << day
		case day < 0 || err != nil || n == 0 || n < -53 || n > 53:
			return fmt.Errorf("BYDAY %.40q is not valid; write MO, TU, WE, TH, FR, SA or SU, or 2TU for the second Tuesday "+
				"and -1FR for the last Friday, with commas between them", item)
		default:
			if w.counted == nil {
				w.counted = make([]ordinals, 7)
			}
			w.counted[day] = w.counted[day].with(n)
		}
	}
	return nil
}

// check refuses the combinations that RFC 5545 forbids.
func (r *rule) check() error {
	switch {
	case r.interval > maxStep/r.freq.seconds():
		return fmt.Errorf("INTERVAL is above the limit of 100 years; with FREQ=%s write %d or less", r.freq, maxStep/r.freq.seconds())
	case r.count > 0 && r.until != nil:
		return errors.New("COUNT and UNTIL both end the rule; keep one")
	case r.weeks != nil && r.freq != yearly:
		return fmt.Errorf("BYWEEKNO does not go with FREQ=%s; use FREQ=YEARLY", r.freq)
	case r.yearDays != nil && daily <= r.freq && r.freq <= monthly:
		return fmt.Errorf("BYYEARDAY does not go with FREQ=%s; use FREQ=YEARLY", r.freq)
	case r.monthDays != nil && r.freq == weekly:
		return errors.New("BYMONTHDAY does not go with FREQ=WEEKLY; use FREQ=MONTHLY")
	case r.weekdays.counted != nil && r.freq < monthly:
		return fmt.Errorf("a number in BYDAY does not go with FREQ=%s; use FREQ=MONTHLY, or remove the number", r.freq)
	case r.weekdays.counted != nil && r.weeks != nil:
		return errors.New("a number in BYDAY does not go with BYWEEKNO; remove one of them")
	case r.positions != nil && !r.namesDays() && len(r.months)+len(r.weeks)+len(r.hours)+len(r.minutes)+len(r.seconds) == 0:
		return errors.New("BYSETPOS has nothing to choose from; add another BY part, such as BYDAY=MO,TU,WE,TH,FR")
	}
	return nil
}

// namesDays reports whether the rule says which days of a week, month or year it means.
func (r *rule) namesDays() bool { return r.weekdays.given() || r.monthDays != nil || r.yearDays != nil }

// step is the distance between two of the periods that INTERVAL keeps.
func (r *rule) step() int64 { return r.interval * r.freq.seconds() }

// text writes the rule with its parts in one order, and without those at their default.
func (r *rule) text(zone *time.Location) string {
	parts := []string{"FREQ=" + r.freq.String()}
	add := func(given bool, name, value string) {
		if given {
			parts = append(parts, name+"="+value)
		}
	}
	add(r.interval > 1, "INTERVAL", strconv.FormatInt(r.interval, 10))
	add(r.count > 0, "COUNT", strconv.Itoa(r.count))
	if r.until != nil {
		add(true, "UNTIL", r.until.text(zone))
	}
	add(r.weekStart != time.Monday, "WKST", weekdayNames()[r.weekStart])
	for _, part := range r.listParts() {
		if part.name == "BYHOUR" { // the days come before the times
			add(r.weekdays.given(), "BYDAY", r.weekdays.text())
		}
		add(*part.list != nil, part.name, strings.Join(part.list.texts(""), ","))
	}
	return strings.Join(parts, ";")
}

func (w *weekdays) text() string {
	var items []string
	for i := range 7 {
		day := (i + 1) % 7 // from Monday
		if w.plain>>day&1 != 0 {
			items = append(items, weekdayNames()[day])
		}
		if w.counted != nil {
			items = append(items, w.counted[day].texts(weekdayNames()[day])...)
		}
	}
	return strings.Join(items, ",")
}
