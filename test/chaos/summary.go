package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// shownViolations is how many are printed for each rule.
const shownViolations = 3

func (c *checker) summarise(out io.Writer, found []violation) {
	effects := map[kind]int{}
	for _, k := range c.wanted {
		effects[k] = c.effects(k)
	}
	var occurrences int
	var takeover time.Duration
	repeats := map[kind]int{}
	for _, task := range c.tasks() {
		for _, o := range c.occurrencesOf(task) {
			occurrences++
			for i, again := range o[1:] {
				cause := o[i].repeatCause(again, false)
				if cause == nil {
					cause = &fault{Kind: "no fault"}
				}
				if repeats[cause.Kind]++; cause.Kind == killed {
					takeover = max(takeover, c.undisturbed(cause.At, again.began))
				}
			}
		}
	}
	fmt.Fprintf(out, "  faults    %s\n", tally(effects))
	if still := c.stoodStill(time.Time{}, time.Now()); still > 0 {
		fmt.Fprintf(out, "  hiccups   %v in which the machine stood still\n", still.Round(10*time.Millisecond))
	}
	fmt.Fprintf(out, "  runs      %d for %d occurrences of %d tasks; by worker %v\n", len(c.runs), occurrences, len(c.tasks()), c.shares())
	fmt.Fprintf(out, "  repeats   %s\n", tally(repeats))
	fmt.Fprintf(out, "  given up  %d, under onCrash skip\n", c.givenUp)
	if takeover > 0 {
		fmt.Fprintf(out, "  takeover  %v at most, from a SIGKILL to the repeat\n", takeover.Round(10*time.Millisecond))
	}

	broken := map[rule]int{}
	for _, v := range found {
		if broken[v.rule]++; broken[v.rule] <= shownViolations {
			fmt.Fprintf(out, "  ! %s: %s\n", v.rule, v.detail)
		}
	}
	fmt.Fprintf(out, "  violated  %s\n", tally(broken))
}

// listFaults lets a violation be read without the log.
func (h *history) listFaults(out io.Writer) {
	for _, f := range h.faults {
		if f.Kind == skewed {
			continue
		}
		target := "all"
		if f.Process != (process{}) {
			target = f.Process.String()
		}
		fmt.Fprintf(out, "  %s to %s  %s, %s\n", f.At.Format(clockTime), f.Until.Format(clockTime), f.Kind, target)
	}
}

// undisturbed gives the time from one instant to another, or 0 if another fault began in between.
func (h *history) undisturbed(from, to time.Time) time.Duration {
	if slices.ContainsFunc(h.faults, func(f fault) bool { return f.costsLease(f.At) && f.At.After(from) && f.At.Before(to) }) {
		return 0
	}
	return to.Sub(from)
}

func tally[K ~string](counts map[K]int) string {
	if len(counts) == 0 {
		return "none"
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", key, counts[key]))
	}
	return strings.Join(parts, ", ")
}
