package springvet_test

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/passes/nilness"

	"github.com/springtime/springtime/contrib/springvet"
)

// The main function of a linter that runs it beside other analyzers.
func ExampleAnalyzer() {
	multichecker.Main(springvet.Analyzer, nilness.Analyzer)
}
