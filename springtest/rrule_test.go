package springtest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
)

type board struct {
	_ scheduling.Scheduled `method:"Review" rrule:"FREQ=MONTHLY;BYDAY=2TU" startAt:"2027-01-12 09:00" zone:"Europe/Berlin"`
}

func (*board) Review() {}

func TestFireTimesAndPlayAgreeOnARule(t *testing.T) {
	build := func(t *testing.T) *postprocessor.PostProcessor {
		pp := postprocessor.New(nil)
		require.NoError(t, pp.Register(&board{}))
		return pp
	}
	const layout = "Jan 2 15:04 MST"
	from := time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
	to := from.AddDate(0, 5, 0)
	var played, listed []string
	for _, record := range springtest.Play(t, from, to, build) {
		played = append(played, record.Scheduled.Format(layout))
	}
	for _, at := range springtest.Validate(t, build(t)).FireTimes("board.Review", from, to) {
		listed = append(listed, at.Format(layout))
	}
	want := []string{"Jan 12 09:00 CET", "Feb 9 09:00 CET", "Mar 9 09:00 CET", "Apr 13 09:00 CEST"}
	assert.Equal(t, want, listed)
	assert.Equal(t, want, played)
}
