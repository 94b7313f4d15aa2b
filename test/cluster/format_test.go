package cluster_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
)

// The file is what a user's database may hold. Never change it; add one for a new format.
func TestFormat1StaysReadable(t *testing.T) {
	inBubble(t, func(f *fleet) {
		must(f.db.Exec(string(must(os.ReadFile("testdata/format1.sql")))))
		f.until(100)
		job := f.start("new").add(rate(10), nothing)

		status := job.Status()
		assert.Equal(f, scheduling.StatePaused, status.State)
		assert.Equal(f, "cron */20 * * * * * in UTC", status.Schedule.String())
		assert.Equal(f, [3]int64{4, 2, 2}, [3]int64{status.Runs, status.Failures, status.Dropped})
		assert.Equal(f, []string{"0 failed old", "0 succeeded old", "10 dropped paused", "30 succeeded old", "40 crashed old"}, f.history(job))
		assert.EqualError(f, must(job.History(f.Context()))[0].Err, "broken")

		f.ok(job.Resume(f.Context()))
		f.until(125)
		assert.Equal(f, []float64{40, 120}, f.logical())
	})
}
