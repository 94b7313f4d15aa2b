package inside

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// Handler gives one that passes each line on to the application's, and keeps it for the report.
func (r *Reporter) Handler(application slog.Handler) slog.Handler {
	return handler{application: application, reporter: r}
}

// A handler holds no lock while it formats, since a value may log as it is formatted.
type handler struct {
	application slog.Handler
	reporter    *Reporter
	// attrs is the text of those that every line has, and groups are the ones that are open.
	attrs  string
	groups []string
}

// Enabled takes lines of the level Info and above even if the application does not.
func (h handler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo || h.application.Enabled(ctx, level)
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	h.reporter.add(plan.Line{Time: record.Time.Round(0), Level: record.Level, Text: record.Message + h.attrs + h.attrsOf(record)})
	if !h.application.Enabled(ctx, record.Level) {
		return nil
	}
	return h.application.Handle(ctx, record)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	var record slog.Record
	record.AddAttrs(attrs...)
	h.attrs += h.attrsOf(record)
	h.application = h.application.WithAttrs(attrs)
	return h
}

func (h handler) WithGroup(name string) slog.Handler {
	h.application, h.groups = h.application.WithGroup(name), append(slices.Clip(h.groups), name)
	return h
}

// blankHead is what a text handler writes for a record that has no time, level or message.
const blankHead = `level=INFO msg=""`

// attrsOf formats a record's attributes, each after a space.
func (h handler) attrsOf(record slog.Record) string {
	var out strings.Builder
	var text slog.Handler = slog.NewTextHandler(&out, nil)
	for _, group := range h.groups {
		text = text.WithGroup(group)
	}
	record.Time, record.Level, record.Message = time.Time{}, slog.LevelInfo, ""
	_ = text.Handle(context.Background(), record) // A Builder never fails.
	return strings.TrimSuffix(strings.TrimPrefix(out.String(), blankHead), "\n")
}
