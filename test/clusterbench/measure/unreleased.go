//go:build !released

package main

import (
	"errors"
	"maps"

	"github.com/springtime/springtime/scheduling"
)

// unreleasedJobs are those that the last release has no API for.
func (m *measurement) unreleasedJobs() map[string]func() {
	jobs := map[string]func(){
		"complete": m.complete, "river-complete": m.riverComplete,
		"put-all": m.putAll, "waking": m.waking,
		"snapshot-once": m.snapshotOfOneTime, "snapshot-minute": m.snapshotEachMinute, "snapshot-second": m.snapshotEachSecond,
	}
	maps.Copy(jobs, m.limitJobs())
	return jobs
}

// isOrphaned reports the error for work that no replica has, which some scenarios store on purpose.
func isOrphaned(err error) bool { return errors.Is(err, scheduling.ErrOrphaned) }
