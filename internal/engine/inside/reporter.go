package inside

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/springtime/springtime/internal/plan"
)

// A report has up to mostLines of the latest lines, with up to mostText bytes of text in all. A line
// and a checkpoint are each cut at longestText bytes.
const mostLines, mostText, longestText = 50, 4 << 10, 500

// A Reporter collects one attempt's progress and its latest lines.
type Reporter struct {
	mu     sync.Mutex
	report plan.Report
	// size counts the bytes of text in the report's lines.
	size    int
	changed bool
}

// Progress notes how far the attempt has come.
func (r *Reporter) Progress(done, total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if done != r.report.Done || total != r.report.Total {
		r.report.Done, r.report.Total, r.changed = done, total, true
	}
}

func (r *Reporter) add(line plan.Line) {
	line.Text = shorten(line.Text)
	r.mu.Lock()
	defer r.mu.Unlock()
	lines := append(r.report.Lines, line) //nolint:gocritic // It is assigned back below.
	r.size += len(line.Text)
	for len(lines) > mostLines || r.size > mostText {
		r.size -= len(lines[0].Text)
		r.report.EarlierLines++
		lines = lines[1:]
	}
	r.report.Lines, r.changed = lines, true
}

// Changed reports whether there is news since it was last called.
func (r *Reporter) Changed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	changed := r.changed
	r.changed = false
	return changed
}

// Report gives a copy of what has been collected. The reporter may be nil, and then so is the report.
func (r *Reporter) Report() *plan.Report {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	report := r.report
	report.Lines = slices.Clone(report.Lines)
	return &report
}

// WithCheckpoint adds the beginning of a checkpoint to a report, which it makes if need be.
func WithCheckpoint(report *plan.Report, checkpoint string) *plan.Report {
	if checkpoint == "" {
		return report
	}
	if report == nil {
		report = &plan.Report{}
	}
	report.Checkpoint = shorten(checkpoint)
	return report
}

// shorten gives valid text that does not keep a long original in memory.
func shorten(text string) string {
	if len(text) > longestText {
		return strings.ToValidUTF8(text[:longestText], "") + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// A LazyReporter is the part of a [Host] that makes its reporter.
type LazyReporter struct{ reporter atomic.Pointer[Reporter] }

// Reporter implements [Host].
func (l *LazyReporter) Reporter() *Reporter {
	if l.reporter.Load() == nil {
		l.reporter.CompareAndSwap(nil, &Reporter{})
	}
	return l.reporter.Load()
}

// Report gives nil if the attempt has reported nothing.
func (l *LazyReporter) Report() *plan.Report { return l.reporter.Load().Report() }
