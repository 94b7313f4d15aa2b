package springvet

import (
	"golang.org/x/tools/go/analysis"

	"github.com/springtime/springtime/internal/declare/source/check"
)

// Analyzer reports what Start would refuse, and the tagged types and the cluster or
// River schedulers that it would never see.
var Analyzer *analysis.Analyzer = check.NewAnalyzer(nil)
