// Package conformance holds every scheduler to the manual, with one set of tests.
//
// A case is a test that calls conform with a function of a fleet. It runs once for
// each subject: the pool, a lone runnable, the cluster on each store, and River.
// Where the subjects differ on purpose, a case names what it needs, or reads a
// field of the subject; each such field is a row of docs/reference/schedulers.md.
//
//	func TestAOneTimeTaskRunsOnce(t *testing.T) {
//		conform(t, func(f *fleet) {
//			f.start().schedule(task{Trigger: after(tick)}).awaitFinished()
//			assert.Len(f, f.runs(), 1)
//		})
//	}
//
// Subjects that need no server run in testing/synctest time, where every instant is
// exact. The others run in real time on a machine that may be busy, so a case must
// not count on anything being quick. It holds a run at a gate, anchors a schedule in
// the past, compares logical times, and waits for conditions. A lease that has to hold
// is long enough to outlast a stall.
//
// The replicas, their faulty links and the log of runs come from package harness.
//
// To run one case on one subject:
//
//	go test ./conformance -run 'TestRetriesBackOff/^river$'
package conformance
