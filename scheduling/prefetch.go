package scheduling

import "reflect"

// A toucher is a built-in trigger, which reads a little of itself.
type toucher interface{ Touch() uint64 }

// prefetch reads a little of each task that is about to run, for no result. In a large pool
// they are in no cache, and the processor fetches many at once in about the time that one takes.
// It can only do that for reads that are close together, so each loop is short.
func (w *waiting) prefetch() {
	tasks := w.wall.Ahead(w.steady.Ahead(w.ahead[:0]))
	if len(tasks) == 0 {
		return
	}
	var sum uint64
	for _, r := range tasks {
		sum += uint64(len(r.name)) + uint64(r.place)
	}
	for _, r := range tasks {
		if p := r.progress; p != nil && p.stepping == nil {
			sum += uint64(p.Next.Due+p.totals.LastSuccess) + uint64(p.history.oldest)
		}
	}
	for _, r := range tasks {
		if p := r.progress; p != nil && p.scope != nil && len(p.history.packed) > 0 {
			sum += uint64(p.history.packed[p.history.oldest].size) + uint64(len(p.scope.name))
		}
	}
	for _, r := range tasks {
		sum += uint64(reflect.ValueOf(r.run).Pointer()) // This reads the closure.
	}
	for _, r := range tasks {
		if t, ok := r.trigger.(toucher); ok && !r.callsUser {
			sum += t.Touch()
		}
	}
	clear(tasks)
	w.fetched = sum
}
