package stored

import (
	"log/slog"

	"github.com/springtime/springtime/internal/plan"
)

type reportJSON struct {
	Done         int64         `json:"done,omitempty"`
	Total        int64         `json:"total,omitempty"`
	Lines        []logLineJSON `json:"lines,omitempty"`
	EarlierLines int64         `json:"earlierLines,omitempty"`
	Checkpoint   string        `json:"checkpoint,omitempty"`
}

type logLineJSON struct {
	Time  Stamp  `json:"at"`
	Level int    `json:"level,omitempty"`
	Text  string `json:"text"`
}

func encodeReport(r *plan.Report) *reportJSON {
	if r == nil {
		return nil
	}
	lines := convert(r.Lines, func(l plan.Line) logLineJSON { return logLineJSON{StampOf(plan.TimeOf(l.Time)), int(l.Level), l.Text} })
	return &reportJSON{r.Done, r.Total, lines, r.EarlierLines, r.Checkpoint}
}

func (j *reportJSON) decode() *plan.Report {
	if j == nil {
		return nil
	}
	lines := convert(j.Lines, func(l logLineJSON) plan.Line {
		return plan.Line{Time: l.Time.Time().In(nil), Level: slog.Level(l.Level), Text: l.Text}
	})
	return &plan.Report{Done: j.Done, Total: j.Total, Lines: lines, EarlierLines: j.EarlierLines, Checkpoint: j.Checkpoint}
}
