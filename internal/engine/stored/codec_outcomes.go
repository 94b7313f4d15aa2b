package stored

import (
	"math/big"

	"github.com/springtime/springtime/internal/plan"
)

// A Failure is how a [plan.Failure] is stored.
type Failure struct {
	Scheduled    Stamp  `json:"at"`
	Previous     Stamp  `json:"previous,omitempty"`
	Backfill     bool   `json:"backfill,omitempty"`
	Shards       int32  `json:"shards,omitempty"`
	FailedShards []byte `json:"failedShards,omitempty"`
	Nonce        uint64 `json:"nonce,omitempty"`
	Saved        bool   `json:"saved,omitempty"`
}

// FailuresOf takes them from a state.
func FailuresOf(s *plan.State) []Failure {
	return convert(s.Failures(), func(f plan.Failure) Failure {
		return Failure{StampOf(f.Scheduled), StampOf(f.Previous), f.Backfill, f.Shards, encodeShards(f.FailedShards), f.Nonce, f.Saved}
	})
}

// ApplyFailures puts them back.
func ApplyFailures(s *plan.State, failures []Failure) {
	if len(failures) == 0 {
		return
	}
	s.Note().Failures = convert(failures, func(f Failure) plan.Failure {
		return plan.Failure{
			Scheduled: f.Scheduled.Time(), Previous: f.Previous.Time(), Backfill: f.Backfill, Shards: f.Shards, FailedShards: decodeShards(f.FailedShards),
			Nonce: f.Nonce, Saved: f.Saved,
		}
	})
}

func encodeShards(set *big.Int) []byte {
	if set == nil {
		return nil
	}
	return set.Bytes()
}

func decodeShards(set []byte) *big.Int {
	if len(set) == 0 {
		return nil
	}
	return new(big.Int).SetBytes(set)
}

type successesJSON struct {
	Spans [][2]Stamp `json:"spans,omitempty"`
	Since Stamp      `json:"since,omitempty"`
}

func encodeSuccesses(s plan.Successes) *successesJSON {
	if len(s.Spans) == 0 && s.Since == 0 {
		return nil
	}
	spans := convert(s.Spans, func(span plan.Span) [2]Stamp { return [2]Stamp{StampOf(span.First), StampOf(span.Last)} })
	return &successesJSON{spans, StampOf(s.Since)}
}

func (j *successesJSON) applyTo(s *plan.State) {
	s.Succeeded = convert(j.Spans, func(span [2]Stamp) plan.Span { return plan.Span{First: span[0].Time(), Last: span[1].Time()} })
	if since := j.Since.Time(); since != 0 {
		s.Note().SuccessesSince = since
	}
}
