package format1

import (
	"cmp"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// Notes are the parts of a state and its totals that a row keeps under the key "notes".
type Notes struct {
	MadeUpTo  stored.Stamp `json:"met,omitempty"`
	OwedSince stored.Stamp `json:"unmet,omitempty"`

	PausedAt    stored.Stamp `json:"pausedAt,omitempty"`
	PauseReason string       `json:"pauseReason,omitempty"`
	Resumed     stored.Stamp `json:"resumed,omitempty"`
	Crashes     int          `json:"crashes,omitempty"`
	Disabled    bool         `json:"disabled,omitempty"`
	ChangedAt   stored.Stamp `json:"changedAt,omitempty"`
	StartRun    stored.Stamp `json:"startRun,omitempty"`

	// Asked has the time of a [plan.Question], and then the three of its last run.
	Asked  [4]stored.Stamp `json:"asked,omitzero"`
	Missed span            `json:"missed,omitzero"`
	Ran    span            `json:"ran,omitzero"`

	// Zone is left out if it is the usual one.
	stored.Zone
}

type span [2]stored.Stamp

func spanOf(s plan.Span) span { return span{stored.StampOf(s.First), stored.StampOf(s.Last)} }

func (s span) decode() plan.Span { return plan.Span{First: s[0].Time(), Last: s[1].Time()} }

// NotesOf takes them from a state whose schedule has the zone usual.
func NotesOf(s *plan.State, totals *plan.Totals, usual *time.Location) Notes {
	notes := Notes{MadeUpTo: stored.StampOf(totals.MadeUpTo), OwedSince: stored.StampOf(totals.OwedSince)}
	if zone := cmp.Or(s.Zone, time.Local); zone != usual {
		notes.Zone = stored.ZoneOf(zone, cmp.Or(s.Next.Scheduled, s.Last.Scheduled))
	}
	if n := s.Notes; n != nil {
		last := n.Asked.Last
		notes.PausedAt, notes.PauseReason, notes.Resumed = stored.StampOf(n.PausedAt), n.PauseReason, stored.StampOf(n.Resumed)
		notes.Crashes = n.Crashes
		notes.Disabled, notes.ChangedAt, notes.StartRun = n.Disabled, stored.StampOf(n.Change.At), stored.StampOf(n.StartRun)
		notes.Asked = [4]stored.Stamp{stored.StampOf(n.Asked.Now), stored.StampOf(last.Scheduled), stored.StampOf(last.Start), stored.StampOf(last.End)}
		notes.Missed, notes.Ran = spanOf(n.Missed), spanOf(n.Ran)
	}
	return notes
}

// Apply puts them back. The caller has the pause itself, and the rest of a change.
func (notes *Notes) Apply(s *plan.State, totals *plan.Totals, usual *time.Location) {
	totals.MadeUpTo, totals.OwedSince = notes.MadeUpTo.Time(), notes.OwedSince.Time()
	// The zone only says how times are shown, so one that this process lacks is no error.
	zone, _ := notes.Location()
	s.Zone = cmp.Or(zone, usual)

	n, asked := s.Note(), notes.Asked
	n.PausedAt, n.PauseReason, n.Resumed = notes.PausedAt.Time(), notes.PauseReason, notes.Resumed.Time()
	n.Crashes = notes.Crashes
	n.Disabled, n.Change.At, n.StartRun = notes.Disabled, notes.ChangedAt.Time(), notes.StartRun.Time()
	n.Asked = plan.Question{Now: asked[0].Time(), Last: plan.Last{Scheduled: asked[1].Time(), Start: asked[2].Time(), End: asked[3].Time()}}
	n.Missed, n.Ran = notes.Missed.decode(), notes.Ran.decode()
}

// RecallOwed works out from the history what is owed, for a row without notes.
func RecallOwed(totals *plan.Totals, history stored.History) {
	var replayed plan.Totals
	records, _ := history.Records() // Whoever asks for the history hears of damage.
	for _, r := range records {
		origin := plan.FromSchedule
		if r.Manual {
			origin = plan.FromRunNow
		}
		replayed.Add(&r, origin)
	}
	totals.MadeUpTo, totals.OwedSince = replayed.MadeUpTo, replayed.OwedSince
}

// RecallQuestion works out what a trigger was last asked, for a row without notes. The schedule
// came into force at since.
func RecallQuestion(s *plan.State, since plan.Time) {
	switch n := s.Note(); {
	case n.Asked.Now != 0:
	case s.Last.Scheduled == 0:
		n.Asked = plan.Question{Now: since}
	case s.Last.End >= since:
		n.Asked = plan.Question{Now: s.Last.End, Last: s.Last}
	}
}
