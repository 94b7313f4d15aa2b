package stored

import (
	"cmp"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// Notes are the parts of a state and its totals that the first release has no field for.
type Notes struct {
	Met   Stamp `json:"met,omitempty"`
	Unmet Stamp `json:"unmet,omitempty"`

	PausedAt    Stamp  `json:"pausedAt,omitempty"`
	PauseReason string `json:"pauseReason,omitempty"`
	Resumed     Stamp  `json:"resumed,omitempty"`
	Disabled    bool   `json:"disabled,omitempty"`
	ChangedAt   Stamp  `json:"changedAt,omitempty"`
	StartRun    Stamp  `json:"startRun,omitempty"`

	Asked  [4]Stamp `json:"asked,omitzero"`
	Missed [2]Stamp `json:"missed,omitzero"`
	Ran    [2]Stamp `json:"ran,omitzero"`

	// Zone is left out if it is the schedule's.
	Zone       string `json:"zone,omitempty"`
	ZoneOffset string `json:"zoneOffset,omitempty"`
}

// NotesOf takes them from a state whose schedule has the zone usual.
func NotesOf(s *plan.State, totals *plan.Totals, usual *time.Location) Notes {
	notes := Notes{Met: StampOf(totals.Met), Unmet: StampOf(totals.Unmet)}
	if z := cmp.Or(s.Zone, time.Local); z != usual {
		at := cmp.Or(s.Next.Scheduled, s.Last.Scheduled)
		notes.Zone, notes.ZoneOffset = z.String(), offsetOf(z, at)
	}
	if n := s.Notes; n != nil {
		notes.PausedAt, notes.PauseReason, notes.Resumed = StampOf(n.PausedAt), n.PauseReason, StampOf(n.Resumed)
		notes.Disabled, notes.ChangedAt, notes.StartRun = n.Disabled, StampOf(n.Change.At), StampOf(n.StartRun)
		notes.Asked = [4]Stamp{StampOf(n.Asked.Now), StampOf(n.Asked.Last.Scheduled), StampOf(n.Asked.Last.Start), StampOf(n.Asked.Last.End)}
		notes.Missed = [2]Stamp{StampOf(n.Missed.First), StampOf(n.Missed.Last)}
		notes.Ran = [2]Stamp{StampOf(n.Ran.First), StampOf(n.Ran.Last)}
	}
	return notes
}

// Apply puts them back. The caller has the pause itself, and the rest of a change.
func (notes *Notes) Apply(s *plan.State, totals *plan.Totals, usual *time.Location) {
	totals.Met, totals.Unmet = notes.Met.Time(), notes.Unmet.Time()
	if s.Zone = usual; notes.Zone != "" || notes.ZoneOffset != "" {
		if z, err := zoneOf(notes.Zone, notes.ZoneOffset); err == nil {
			s.Zone = z
		}
	}
	n := s.Note()
	n.PausedAt, n.PauseReason, n.Resumed = notes.PausedAt.Time(), notes.PauseReason, notes.Resumed.Time()
	n.Disabled, n.Change.At, n.StartRun = notes.Disabled, notes.ChangedAt.Time(), notes.StartRun.Time()
	asked := notes.Asked
	n.Asked = plan.Question{Now: asked[0].Time(), Last: plan.Last{Scheduled: asked[1].Time(), Start: asked[2].Time(), End: asked[3].Time()}}
	n.Missed = plan.Span{First: notes.Missed[0].Time(), Last: notes.Missed[1].Time()}
	n.Ran = plan.Span{First: notes.Ran[0].Time(), Last: notes.Ran[1].Time()}
}

// RecallQuestion works out what a trigger was last asked, for a state that the first release
// wrote without noting it. The schedule came into force at since.
func RecallQuestion(s *plan.State, since plan.Time) {
	switch n := s.Note(); {
	case n.Asked.Now != 0:
	case s.Last.Scheduled == 0:
		n.Asked = plan.Question{Now: since}
	case s.Last.End >= since:
		n.Asked = plan.Question{Now: s.Last.End, Last: s.Last}
	}
}
