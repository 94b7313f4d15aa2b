package rrule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file finds an event's lines in text that was exported, pasted or typed.

// A line is one property of an event.
type line struct {
	name  string // in capitals
	zone  string // the parameter TZID
	value string
	// enclosed is set for a line between BEGIN and END, where any property may stand.
	enclosed bool
}

var (
	property      = regexp.MustCompile(`^\s*([A-Za-z][A-Za-z0-9-]*)\s*(;(?:"[^"]*"|[^":])*)?:`)
	zoneParam     = regexp.MustCompile(`(?i);\s*TZID\s*=\s*("[^"]*"|[^;]*)`)
	rulePart      = regexp.MustCompile(`^\s*[A-Za-z-]+\s*=`)
	ruleLine      = regexp.MustCompile(`(?i)^\s*(RRULE\s*:|[A-Z-]+\s*=)`)
	bareRule      = regexp.MustCompile(`(?i)^\s*FREQ\s*=`)
	startThenRule = regexp.MustCompile(`(?i)^(DTSTART(?:;[^:]*)?:[0-9TZ:;\s-]+)FREQ\s*=`)
	timingName    = regexp.MustCompile(`(?i)(DTSTART|RRULE|RDATE|EXRULE|EXDATE)\s*[:;]`)
	// In an event that has lost its line ends, a blank stands before each name.
	joinedName = regexp.MustCompile(`\s([A-Z][A-Z-]+[:;])`)
)

// eventLines returns the lines of the one event in text, without those of its alarms and zones.
func eventLines(text string) (lines []line, err error) {
	// Most rules are stored in this form, and a scheduler reads one each time that it claims an instance.
	if strings.HasPrefix(text, "FREQ=") && !strings.ContainsAny(text, ":\r\n") {
		return []line{{name: "RRULE", value: text}}, nil
	}
	var open []string // the components around the line
	events := 0
	for _, raw := range unfold(physicalLines(text)) {
		for _, piece := range separate(raw) {
			l, err := parseLine(piece)
			if err != nil {
				return nil, err
			}
			component := strings.ToUpper(l.value)
			switch {
			case l.name == "BEGIN":
				open = append(open, component)
				if isEvent(component) {
					events++
				}
			case l.name == "END" && len(open) > 0:
				open = open[:len(open)-1]
			case l.name == "END":
			case len(open) == 0 || open[len(open)-1] == "VCALENDAR" || isEvent(open[len(open)-1]):
				l.enclosed = len(open) > 0
				lines = append(lines, l)
			}
		}
	}
	if slices.ContainsFunc(lines, func(l line) bool { return l.name == "RECURRENCE-ID" }) {
		return nil, errors.New("RECURRENCE-ID, which changes one occurrence, is not supported; " +
			"give the series alone, with an EXDATE for the old time and an RDATE for the new")
	}
	if events > 1 {
		return nil, fmt.Errorf("there are %d events; give one VEVENT", events)
	}
	if i := slices.IndexFunc(open, isEvent); i >= 0 {
		return nil, fmt.Errorf("the event has no END:%s, so some of it may be missing; give all of it", open[i])
	}
	return lines, nil
}

func isEvent(component string) bool { return component == "VEVENT" || component == "VTODO" }

// physicalLines splits text at its line ends, and drops blank lines. Text that passed through
// a variable or a one-line field has \n or a blank for each.
func physicalLines(text string) []string {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	for _, quote := range []string{`"`, "'"} {
		if len(text) > 1 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			text = text[1 : len(text)-1]
		}
	}
	switch {
	case strings.ContainsAny(text, "\r\n"):
	case strings.HasPrefix(text, "BEGIN:") && strings.Contains(text, " END:"):
		text = joinedName.ReplaceAllString(text, "\n$1")
	case strings.Contains(text, `\`):
		text = strings.NewReplacer(`\\n`, " ", `\r`, "\n", `\n`, "\n").Replace(text)
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	return slices.DeleteFunc(lines, func(l string) bool { return strings.TrimSpace(l) == "" })
}

// unfold joins each line that continues another to it. A calendar begins such a line with a
// blank. Where the whole text is indented, or a rule is typed over several lines, it is told by having no name.
func unfold(lines []string) (unfolded []string) {
	indented := len(lines) > 1 && isIndented(lines[1]) && isWhole(lines[0]) && isWhole(lines[1])
	var pieces []string // of the line that is being joined
	for i, l := range lines {
		switch {
		case i == 0:
		case !continues(l, pieces[0], indented):
			unfolded = append(unfolded, strings.Join(pieces, ""))
			pieces = nil
		case isIndented(l):
			l = l[1:]
		}
		pieces = append(pieces, l)
	}
	if pieces == nil {
		return nil
	}
	return append(unfolded, strings.Join(pieces, ""))
}

// continues reports whether l carries on the line that begins with first.
func continues(l, first string, allIndented bool) bool {
	inRule := ruleLine.MatchString(first[:min(len(first), 80)]) // only its name matters
	switch {
	case isIndented(l) && !allIndented:
		return true
	case property.MatchString(l) || timingName.MatchString(l):
		return false
	case bareRule.MatchString(l):
		return inRule
	}
	return isIndented(l) || inRule
}

// isWhole reports whether l has all that a line needs before its value.
func isWhole(l string) bool { return property.MatchString(l) || bareRule.MatchString(l) }

func isIndented(l string) bool { return l[0] == ' ' || l[0] == '\t' }

// separate splits timing lines that stand on one line. Other lines hold free text, and stay whole.
func separate(text string) (pieces []string) {
	text = strings.TrimSpace(text)
	if m := startThenRule.FindStringSubmatch(text); m != nil {
		return append([]string{m[1]}, separate(text[len(m[1]):])...)
	}
	names := timingName.FindAllStringIndex(text, -1)
	if len(names) == 0 || names[0][0] > 0 && !rulePart.MatchString(text) {
		return []string{text}
	}
	from := 0
	for _, name := range names {
		if name[0] > 0 {
			pieces = append(pieces, text[from:name[0]])
			from = name[0]
		}
	}
	return append(pieces, text[from:])
}

func parseLine(text string) (line, error) {
	m := property.FindStringSubmatch(text)
	switch {
	case m == nil && rulePart.MatchString(text):
		return line{name: "RRULE", value: text}, nil
	case m == nil:
		return line{}, fmt.Errorf("%.40q is neither a rule, such as FREQ=WEEKLY;BYDAY=MO, nor a line such as DTSTART:20270112T090000", text)
	}
	l := line{name: strings.ToUpper(m[1]), value: strings.TrimSpace(text[len(m[0]):])}
	if param := zoneParam.FindStringSubmatch(m[2]); param != nil {
		l.zone = strings.TrimSpace(strings.Trim(param[1], `"`))
	}
	return l, nil
}

func withoutBlanks(text string) string { return strings.Join(strings.Fields(text), "") }
