package stored

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARollingDeployHasInstancesReadTwiceIfItChangesACalendarAndElseNever(t *testing.T) {
	for days, want := range map[string]int{"old": 0, "new": 2} {
		var c Calendars
		live, reads := map[int64]string{}, 0
		left := func(member int64) bool { return live[member] == "" }
		settle := func() {
			for member := range int64(20) {
				if !left(member) && c.Note(member, live[member], left) {
					c.Followed, reads = c.Changes, reads+1
				}
			}
		}
		for member := range int64(10) {
			live[member] = "old"
		}
		settle()
		reads = 0
		for member := range int64(10) {
			live[member+10] = days
			settle()
			delete(live, member)
			settle()
		}
		assert.Equal(t, want, reads, days)
		assert.Len(t, c.Sets, 1)
		assert.False(t, slices.ContainsFunc(c.Sets[0].Members, left))
	}
}

func TestAnotherMemberReadsTheInstancesIfTheFirstDiesAtIt(t *testing.T) {
	var c Calendars
	nobody := func(int64) bool { return false }
	c.Note(1, "days", nobody)
	assert.True(t, c.Note(2, "days", nobody))
	assert.False(t, c.Note(1, "days", nobody))
	assert.True(t, c.Note(1, "days", func(member int64) bool { return member == 2 }))
}
