package inside

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// Handler gives one that passes each line on to the application's, and keeps it for the report.
func (r *Reporter) Handler(application slog.Handler) slog.Handler {
	out := &lineWriter{reporter: r}
	return handler{application: application, text: slog.NewTextHandler(out, nil), out: out}
}

type handler struct {
	application slog.Handler
	// text formats the attributes, and writes them to out.
	text slog.Handler
	out  *lineWriter
}

// Enabled takes lines of the level Info and above even if the application does not.
func (h handler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo || h.application.Enabled(ctx, level)
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	h.out.keep(ctx, h.text, record)
	if !h.application.Enabled(ctx, record.Level) {
		return nil
	}
	return h.application.Handle(ctx, record)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{text: h.text.WithAttrs(attrs), application: h.application.WithAttrs(attrs), out: h.out}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{text: h.text.WithGroup(name), application: h.application.WithGroup(name), out: h.out}
}

// A lineWriter joins what a text handler makes of a record's attributes to the rest of that record.
type lineWriter struct {
	reporter *Reporter

	mu   sync.Mutex
	line plan.Line
}

// blankHead is what a text handler writes for a record that has no time, level or message.
const blankHead = `level=INFO msg=""`

func (w *lineWriter) keep(ctx context.Context, text slog.Handler, record slog.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.line = plan.Line{Time: record.Time.Round(0), Level: record.Level, Text: record.Message}
	record.Time, record.Level, record.Message = time.Time{}, slog.LevelInfo, ""
	_ = text.Handle(ctx, record) // Write never fails.
}

func (w *lineWriter) Write(text []byte) (int, error) {
	w.line.Text += strings.TrimSuffix(strings.TrimPrefix(string(text), blankHead), "\n")
	w.reporter.add(w.line)
	return len(text), nil
}
