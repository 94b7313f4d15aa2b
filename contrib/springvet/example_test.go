package springvet_test

import (
	"fmt"
	"log"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/springtime/springtime/contrib/springvet"
)

// A driver of your own. For a command, pass Analyzer to multichecker.Main instead.
func ExampleAnalyzer() {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax}, "./testdata/shop")
	if err != nil {
		log.Fatal(err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{springvet.Analyzer}, pkgs, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range graph.Roots[0].Diagnostics {
		fmt.Printf("line %d: %s\n", pkgs[0].Fset.Position(d.Pos).Line, d.Message)
	}
	// Output:
	// line 6: Reports.Nightly: cron "0 30 25 * * *": hour 25 is outside 0-23
}
