package scheduling

import "reflect"

// A prefetcher reads a little of each task that is about to run, for no result. In a large pool
// they are in no cache, and the processor fetches many at once in about the time that one takes.
// The benchmark's row for a million tasks shows the gain.
type prefetcher struct {
	room [64]*ReschedulingRunnable
	// sum keeps the compiler from leaving out the reads.
	sum uintptr
}

// read has short loops, since only reads that are close together overlap. The lock is held.
func (f *prefetcher) read(w *waiting) {
	tasks := w.wall.Ahead(w.steady.Ahead(f.room[:0]))
	if len(tasks) == 0 {
		return
	}
	var sum uintptr
	for _, r := range tasks {
		if p := r.progress; p != nil {
			sum += uintptr(p.Next.Due+p.totals.LastSuccess) + uintptr(len(r.name)+len(p.history.log))
		}
	}
	for _, r := range tasks {
		if p := r.progress; p != nil && len(p.Succeeded) > 0 && len(p.history.log) > 0 {
			log := p.history.log
			sum += uintptr(p.Succeeded[len(p.Succeeded)-1].Last) + uintptr(log[0]+log[len(log)-1])
		}
	}
	for _, r := range tasks {
		sum += reflect.ValueOf(r.run).Pointer() // This reads the closure.
	}
	for _, r := range tasks {
		// A built-in trigger never changes, but the user's own may be changing now.
		if v := reflect.ValueOf(r.trigger); !r.callsUser && v.Kind() == reflect.Pointer && v.Elem().IsZero() {
			sum++
		}
	}
	clear(tasks)
	f.sum = sum
}
