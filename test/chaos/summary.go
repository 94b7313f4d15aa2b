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

func (a audit) summarise(out io.Writer, found []violation) {
	struck := map[kind]int{}
	for _, k := range a.wanted {
		struck[k] = a.struck(k)
	}
	var occurrences, skipped int
	var takeover time.Duration
	repeats := map[kind]int{}
	for task, spec := range a.specs {
		all := a.occurrencesOf(task)
		occurrences += len(all)
		for i, o := range all {
			for j, r := range o[:len(o)-1] {
				if r.crash == nil {
					repeats["no crash"]++
					continue
				}
				repeats[r.crash.Kind]++
				if r.crash.Kind == killed {
					takeover = max(takeover, a.undisturbed(r.crash.At, o[j+1].began))
				}
			}
			if spec.skip && !o.completed() {
				skipped++
			}
			if spec.skip && i > 0 {
				for due := spec.next(all[i-1].scheduled()); due.Before(o.scheduled()); due = spec.next(due) {
					skipped++
				}
			}
		}
	}
	fmt.Fprintf(out, "  faults    %s\n", tally(struck))
	fmt.Fprintf(out, "  runs      %d for %d occurrences of %d tasks; by worker %v\n", len(a.runs), occurrences, len(a.specs), a.shares())
	fmt.Fprintf(out, "  repeats   %s\n", tally(repeats))
	fmt.Fprintf(out, "  given up  %d, under onCrash skip\n", skipped)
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

// listFaults lets a violation be read without the ledger.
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

// undisturbed gives the time from one instant to another, or 0 if a crash began in between.
func (h *history) undisturbed(from, to time.Time) time.Duration {
	if slices.ContainsFunc(h.faults, func(f fault) bool { return f.crashes(f.At) && f.At.After(from) && f.At.Before(to) }) {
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
