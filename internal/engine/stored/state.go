package stored

import (
	"slices"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

// A State is all that schedulers have made of a task or an instance: a row's State, decoded.
type State struct {
	Plan    plan.State
	Totals  plan.Totals
	History History

	// Variants are the schedules that replicas declare, the one in force last. An instance has
	// the one that it was put with.
	Variants []Variant
	// FormerFollowers are declared no longer, but are told until their own rows have moved on.
	FormerFollowers []string
	// Override is set by Reschedule.
	Override *Schedule
	// Replaced is the schedule whose trigger is the plan's Change.Old. Decode leaves that nil, since
	// it takes a task's calendars to make one, and Encode goes by this.
	Replaced *Schedule

	// LocalZone is what the zone "Local" means in those schedules.
	LocalZone Zone
	// Trace names the span that put an instance, if its task's hooks can.
	Trace string
	// RefusedBy lists the members that could not decode an instance's data.
	RefusedBy []int64

	// WaitsFor is the limit that holds back a task's due work.
	WaitsFor string
	// ForgottenClaim is that of a run which was in flight when its key was forgotten. It leaves no record.
	ForgottenClaim int64

	// Takeovers let a replica that lacks the key formerly go on with them. Only a row without a key has any.
	Takeovers []Takeover

	// Token is the fencing token of the latest claim.
	Token int64
	// Writes are the ids of the latest requests that must not take effect unnoticed.
	Writes []int32

	// Method and Summary are about all the instances of the row's name. Only a row without a key has them.
	Method  plan.Method
	Summary instance.Summary
	// Calendars are those by which their times are worked out.
	Calendars Calendars
}

// A Declaration is what replicas must agree on about a task.
type Declaration struct {
	Schedule Schedule `json:"schedule"`
	// Sharded leaves the number of shards out. Like any policy, that is up to the replica which
	// begins the occurrence.
	Sharded   bool     `json:"sharded,omitempty"`
	Followers []string `json:"followers,omitempty"`
}

// Equal reports that the two are the same in every part.
func (d Declaration) Equal(other Declaration) bool {
	return d.Schedule == other.Schedule && d.Sharded == other.Sharded && slices.Equal(d.Followers, other.Followers)
}

// A Variant is a declaration, and the members of the roster that make it.
type Variant struct {
	Declaration
	// Since is when the first of them did.
	Since   Stamp   `json:"since,omitempty"`
	Members []int64 `json:"members,omitempty"`
}

// Exists reports that the state has a schedule. One without is of a row that is missing, of a
// deleted instance, or of a method.
func (s *State) Exists() bool { return len(s.Variants) > 0 && !s.Plan.Deleted() }

// Declared gives the declaration that appeared last. So an old replica that restarts beside another
// changes nothing, and a rollback does.
func (s *State) Declared() Declaration {
	if len(s.Variants) == 0 {
		return Declaration{}
	}
	return s.Variants[len(s.Variants)-1].Declaration
}

// InForce gives the schedule that the task follows.
func (s *State) InForce() Schedule {
	if s.Override != nil {
		return *s.Override
	}
	return s.Declared().Schedule
}

// Followers names all that are told of the task's occurrences.
func (s *State) Followers() []string {
	names := append(s.DeclaredFollowers(), s.FormerFollowers...)
	slices.Sort(names)
	return slices.Compact(names)
}

// DeclaredFollowers names those that any live replica declares, so that one which lacks a follower does not
// stop it on the others.
func (s *State) DeclaredFollowers() (names []string) {
	for _, v := range s.Variants {
		names = append(names, v.Followers...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
