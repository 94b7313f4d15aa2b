package ctl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/springtime/springtime/internal/times/words"
)

// printable spells out each character that a terminal would act on, or that would reorder or
// hide text. All that comes from the service is printed through it.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// indented is printable for text of several lines. None of them can pass for a line of our own.
func indented(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n    ")
}

func (s *session) warn(text string) { fmt.Fprintf(s.Stderr, "springtime ctl: %s\n", indented(text)) }

// printJSON also escapes the characters that encoding/json leaves for a terminal to act on.
func printJSON[T any](w io.Writer, value T) error {
	var plain, safe bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}

// printTable prints rows in columns. An empty cell is a dash, so that every row has them all.
func printTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cmp.Or(cell, "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// phrase joins the parts that are not empty.
func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// labelled puts a label before text, if there is any.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + " " + text
}

// span rounds a duration to what a reader needs.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Hour:
		return words.Duration(d.Round(time.Second))
	case d < 2*day:
		return words.Duration(d.Round(time.Minute))
	}
	return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
}

// clock gives the time in the local zone, and names that zone.
func (s stamp) clock() string {
	if t, ok := s.time(); ok {
		return t.Local().Format("2006-01-02 15:04:05 MST")
	}
	return string(s)
}

func (s stamp) until(later stamp) (time.Duration, bool) {
	from, ok := s.time()
	to, okToo := later.time()
	return to.Sub(from), ok && okToo
}

// relative goes by the service's now, because this machine's clock may differ.
func (s stamp) relative(now stamp) string {
	d, ok := s.until(now)
	switch {
	case !ok:
		return string(s)
	case d < 0:
		return "in " + span(d.Abs())
	}
	return span(d) + " ago"
}

func (s stamp) clockAndRelative(now stamp) string {
	if s == "" {
		return ""
	}
	return s.clock() + " (" + s.relative(now) + ")"
}

func (s schedule) String() string {
	switch s.Zone {
	case "":
		return s.Words
	case "Local":
		return s.Words + " (server time)"
	}
	return s.Words + " (" + s.Zone + ")"
}

// ended says how a run ended and how long ago it began, or nothing if there has been none.
func (r record) ended(now stamp) string { return labelled(r.Outcome, r.Start.relative(now)) }

// attempt says which attempt it was, and where it ran.
func (r record) attempt() string {
	var number, origin string
	if r.Attempt > 1 {
		number = "attempt " + strconv.Itoa(r.Attempt)
	}
	if r.Manual {
		origin = "on request"
	} else if r.Backfill {
		origin = "backfill"
	}
	return phrase(labelled("key", r.Key), r.shard(), number, origin, labelled("on", r.Replica))
}

func (r record) shard() string {
	if r.Shards == 0 {
		return ""
	}
	return fmt.Sprintf("shard %d of %d", r.Shard, r.Shards)
}
