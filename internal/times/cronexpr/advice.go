package cronexpr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/springtime/springtime/internal/times/words"
)

// This file words the errors that advise a fix. Advice that is followed must keep
// what the expression meant where it came from.

const (
	questionMark = "? stands alone, and only for the day of month or the weekday"

	fiveOrSix     = "six (second minute hour day-of-month month weekday) or five (without the second)"
	sixOrSeven    = "six (second minute hour day-of-month month weekday) or seven (with a year), or set dialect to spring for crontab's five"
	sixInBrackets = "EventBridge's six (minute hour day-of-month month weekday year)"
)

// An Advice is an error whose fix needs a key or a function, which only a programmer has.
type Advice struct {
	// ForAnyone is the error with a fix that is all in the expression.
	ForAnyone     string
	forProgrammer string
}

func (a *Advice) Error() string { return a.forProgrammer }

// advise makes an Advice of a problem and its two fixes.
func advise(problem, anyonesFix, programmersFix string) error {
	return &Advice{problem + "; " + anyonesFix, problem + "; " + programmersFix}
}

// LooksLike reports whether text is meant as a cron expression, and not as plain words.
func LooksLike(text string) bool {
	text = strings.TrimSpace(text)
	return strings.ContainsAny(text, "*?@(=") || text != "" && isDigit(text[0]) && strings.ContainsAny(text, " \t")
}

func (f field) emptyItem(list string) error {
	return fmt.Errorf("%s %q has an empty item; remove the stray comma, or the blank beside it", f, list)
}

func (f field) backwards(term string, first, last int) error {
	span, stepText, _ := cut(term, '/')
	low, high := f.bounds()
	if f == weekdayField {
		low = 1
	}
	step, _ := f.number(stepText)
	var set uint64
	for _, n := range wrap(first, last, max(step, 1), low, high) {
		set |= 1 << n
	}
	part := func(set uint64) []string {
		values := words.Members(set)
		if words.Stride(values) == 1 {
			return []string{fmt.Sprintf("%d-%d", values[0], values[len(values)-1])}
		}
		return words.Runs(set, strconv.Itoa)
	}
	fix := strings.Join(append(part(set>>first<<first), part(set&(1<<first-1))...), ",")
	if f == weekdayField && isDigit(span[0]) {
		fix += " (where 1 is Monday)"
	}
	fix = "to wrap around, write " + fix
	return advise(fmt.Sprintf("%s range %s runs backwards", f, span), fix, fix+", or set dialect to quartz if it comes from there")
}

// LooksLikeEventBridge reports whether expr is EventBridge's fields without their cron(…).
func LooksLikeEventBridge(expr string) bool {
	return bareEventBridge(strings.Fields(Bare(expr))) != nil
}

// bareEventBridge recognises EventBridge's fields without their cron(…) by a ? that
// stands one place too early. It returns nil for any others.
func bareEventBridge(fields []string) error {
	for _, f := range []field{hourField, monthField} {
		if len(fields) == 6 && fields[f] == "?" && fields[dayField] != "?" && fields[weekdayField] != "?" {
			return fmt.Errorf(`%s "?" is not valid; %s. If these are %s, write cron(%s)`,
				f, questionMark, sixInBrackets, strings.Join(fields, " "))
		}
	}
	return nil
}

func (f field) malformed(term string) error {
	low, high := f.bounds()
	fix := fmt.Sprintf("write a number in %d-%d", low, high)
	switch f {
	case dayField:
		fix += ", a range (1-5), a step (*/2), *, L, L-3, LW or 15W"
	case monthField:
		fix += ", a name (JAN), a range (JAN-MAR), a step (*/2) or *"
	case weekdayField:
		fix += ", a name (MON), a range (MON-FRI), a step (*/2), *, FRIL or FRI#2"
	default:
		fix += ", a range (1-5), a step (*/2) or *"
	}
	switch {
	case strings.Contains(term, "?"):
		fix = questionMark + "; write *"
	case strings.Contains(term, "~") || term == "H" || strings.HasPrefix(term, "H/") || strings.HasPrefix(term, "H("):
		return advise(fmt.Sprintf("%s %q is not valid", f, term), fix, "to spread the runs, write a fixed value and set jitter")
	}
	return fmt.Errorf("%s %q is not valid; %s", f, term, fix)
}

func fieldCountError(text, want string) error {
	fields := strings.Fields(text)
	switch {
	case text == "":
		return errors.New("there are no fields; write " + want)
	case text == "-":
		return errors.New(`"-" disables a task and has no fire times; only a tag or the registrar takes it`)
	case strings.Contains(text, " #"):
		return errors.New("a # with a number may count weekdays or begin a comment; write FRI#2 without blanks, or remove the comment")
	case strings.Contains(text, ", ") || strings.Contains(text, " ,"):
		return fmt.Errorf("there are %d fields, because a blank ends one; remove the blanks beside commas", len(fields))
	case strings.Contains(strings.ToUpper(text), "FREQ="):
		return errors.New("it is a recurrence rule; give it to the key rrule, or to trigger.RRule")
	case len(fields) == 1:
		return errors.New("there is 1 field; write " + want)
	}
	return fmt.Errorf("there are %d fields; write %s", len(fields), want)
}
