package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/springtime/springtime/internal/declare/source/check"
)

const vetHelp = `Vet reports what the post-processor's Start would refuse, as far as source shows it,
and tagged types that a program gives to dig or fx and never includes. It checks the
packages named (by default, the one here) and those of the same module that they import.

A placeholder is checked with its default; one that has none is taken on trust.
If the program runs with SCHEDULING_CRON_DIALECT, set that here too.
The same checks run under go vet:

	go vet -vettool=$(which springtime) ./...`

// fixRounds is two because a mended key can bring a misspelt value to light.
const fixRounds = 2

// A finding is one mistake.
type finding struct {
	place
	Message string `json:"message"`
	Fix     *fix   `json:"fix,omitempty"`
}

type vetFlags struct {
	loader
	fix, json bool
}

func setupVet(flags *flag.FlagSet) action {
	var f vetFlags
	f.declare(flags)
	flags.BoolVar(&f.tests, "test", true, "check test files too")
	flags.BoolVar(&f.fix, "fix", false, "apply the suggested fixes, and report what is left")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return f.run
}

func (f *vetFlags) run(patterns []string, stdout, stderr io.Writer) error {
	findings, err := f.find(patterns, stderr)
	for range fixRounds {
		if !f.fix || !slices.ContainsFunc(findings, func(f finding) bool { return f.Fix != nil }) {
			break
		}
		if err = applyFixes(findings, stderr); err == nil {
			findings, err = f.find(patterns, stderr)
		}
	}
	if err != nil {
		return err
	}
	if f.json {
		err = printJSON(stdout, findings)
	} else {
		for _, found := range findings {
			fmt.Fprintf(stderr, "%s:%d:%d: %s\n", found.short(), found.Line, found.Column, found.Message)
		}
	}
	if err == nil && len(findings) > 0 {
		return errReported
	}
	return err
}

func (f *vetFlags) find(patterns []string, stderr io.Writer) ([]finding, error) {
	roots, err := f.load(patterns, stderr)
	if err != nil {
		return nil, err
	}
	_, everything := survey(roots)
	graph, err := checker.Analyze([]*analysis.Analyzer{check.NewAnalyzer(everything)}, roots, nil)
	if err != nil {
		return nil, err
	}
	findings := []finding{}
	for act := range graph.All() {
		if act.Err != nil {
			return nil, fmt.Errorf("%s: %w", act.Package, act.Err)
		}
		if !act.IsRoot && !inMainModule(act.Package) {
			continue
		}
		for _, d := range act.Diagnostics {
			findings = append(findings, finding{placeOf(act.Package.Fset, d.Pos), d.Message, fixOf(act.Package, d)})
		}
	}
	// A package with tests is checked twice.
	order := func(a, b finding) int { return cmp.Or(a.compare(b.place), cmp.Compare(a.Message, b.Message)) }
	slices.SortFunc(findings, order)
	return slices.CompactFunc(findings, func(a, b finding) bool { return order(a, b) == 0 }), nil
}

func inMainModule(pkg *packages.Package) bool { return pkg.Module != nil && pkg.Module.Main }
