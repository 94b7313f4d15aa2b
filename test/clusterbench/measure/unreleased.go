//go:build !released

package main

// unreleasedJobs are those that the last release has no API for.
func (m *measurement) unreleasedJobs() map[string]func() {
	return map[string]func(){
		"complete": m.complete, "river-complete": m.riverComplete,
		"put-all": m.putAll, "waking": m.waking,
		"snapshot-once": m.snapshotOfOneTime, "snapshot-minute": m.snapshotEachMinute, "snapshot-second": m.snapshotEachSecond,
	}
}
