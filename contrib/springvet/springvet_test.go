package springvet_test

import (
	"testing"

	// The test data imports fx and dig, and analysistest downloads nothing.
	_ "go.uber.org/fx"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/springtime/springtime/contrib/springvet"
	"github.com/springtime/springtime/internal/declare/source/sourcetest"
)

// One run covers every package, since most of its time goes into their shared imports.
func TestAnalyzer(t *testing.T) {
	t.Setenv("REPORTS_CRON", "the environment is not consulted")
	analysistest.RunWithSuggestedFixes(t, sourcetest.Module(t, "testdata"), springvet.Analyzer, "./...")
}
