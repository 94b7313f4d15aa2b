//go:build !released

package main

import "maps"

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
