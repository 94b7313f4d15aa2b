package stored

import (
	"encoding/json"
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

// EncodeReport gives JSON.
func EncodeReport(r *plan.Report) string {
	text, _ := json.Marshal(encodeReport(r)) // It has only numbers and strings.
	return string(text)
}

// DecodeReport gives nil for a text that is damaged.
func DecodeReport(text string) *plan.Report {
	var j reportJSON
	if json.Unmarshal([]byte(text), &j) != nil {
		return nil
	}
	return j.decode()
}

type remainsJSON struct {
	Completed Stamp       `json:"completed,omitempty"`
	Report    *reportJSON `json:"report,omitempty"`
}

func encodeRemains(r *plan.Remains) *remainsJSON {
	if r == nil {
		return nil
	}
	return &remainsJSON{StampOf(r.Completed), encodeReport(r.Report)}
}

func (j *remainsJSON) decode() *plan.Remains {
	if j == nil {
		return nil
	}
	return &plan.Remains{Completed: j.Completed.Time(), Report: j.Report.decode()}
}
