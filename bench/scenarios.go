package main

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// figures are one run's measurements, by row.
type figures map[string]float64

func jobs(n int, work func(i int)) []job {
	all := make([]job, n)
	for i := range all {
		all[i] = job{"tenant-" + strconv.Itoa(i), func() { work(i) }, func(context.Context) error { work(i); return nil }}
	}
	return all
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func memory() (stats runtime.MemStats) {
	runtime.ReadMemStats(&stats)
	return stats
}

func liveBytes() float64 {
	runtime.GC()
	runtime.GC()
	stats := memory()
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// timed gives the mean nanoseconds of op over up to n calls, or one second.
func timed(n int, op func(i int)) (nanos float64, calls int) {
	start := time.Now()
	for ; calls < n && (calls%16 != 0 || time.Since(start) < time.Second); calls++ {
		op(calls)
	}
	return float64(time.Since(start)) / float64(calls), calls
}

// churn loads n jobs that are due at random times hours away, and then schedules
// and cancels on the running scheduler. That must have room for 2n.
func churn(c contender, n int) figures {
	extra := n / 5
	random := rand.New(rand.NewPCG(1, 2))
	all := jobs(n+extra, func(int) {})
	soonest, offsets := time.Now().Add(time.Hour), random.Perm(n+extra)
	add := func(i int) { c.every(i, &all[i], soonest.Add(time.Duration(offsets[i])*time.Millisecond), time.Hour) }

	before, goroutines, start := liveBytes(), runtime.NumGoroutine(), time.Now()
	for i := range n {
		add(i)
	}
	c.start()
	f := figures{"load": float64(time.Since(start)) / float64(n)}
	f["heap"] = (liveBytes() - before) / float64(n)
	f["goroutines"] = float64(runtime.NumGoroutine() - goroutines)

	f["schedule"], _ = timed(extra, func(i int) { add(n + i) })
	victims := random.Perm(n)
	runtime.GC()
	f["cancel"], _ = timed(extra, func(i int) { c.cancel(victims[i]) })
	f["both"] = f["schedule"] + f["cancel"]
	runtime.KeepAlive(all)
	return f
}

// idle holds n cron jobs that are months away.
func idle(name string, n int) figures {
	all, c := jobs(n, func(int) {}), newContender(name, n, 1)
	expr := "0 0 0 1 " + strconv.Itoa((int(time.Now().Month())+5)%12+1) + " *"
	before := liveBytes()
	for i := range all {
		c.cron(i, &all[i], expr)
	}
	c.start()
	f := figures{"cronHeap": (liveBytes() - before) / float64(n)}
	time.Sleep(time.Second)
	const window = 3 * time.Second
	cpu := cpuTime()
	time.Sleep(window)
	f["idle"] = 100 * float64(cpuTime()-cpu) / float64(window)
	runtime.KeepAlive(all)
	runtime.KeepAlive(c)
	return f
}

// herd times the draining of n cron jobs that are all due at one instant: the first time,
// and the median of the times after that.
func herd(name string, n, workers, firings int) figures {
	lead, gap := 2*time.Second, time.Second
	if name == "gocron" {
		lead, gap, firings = 10*time.Second, 10*time.Second, 2
	}
	var calls atomic.Int64
	drained := make(chan time.Time, firings)
	all, c := jobs(n, func(int) {
		if calls.Add(1)%int64(n) == 0 {
			drained <- time.Now()
		}
	}), newContender(name, n, workers)

	first := time.Now().Add(lead + time.Second).Truncate(time.Second)
	seconds := make([]string, firings)
	for i := range seconds {
		seconds[i] = strconv.Itoa(first.Add(time.Duration(i) * gap).Second())
	}
	expr := strings.Join(seconds, ",") + " * * * * *"
	for i := range all {
		if name == "AfterFunc" {
			c.every(i, &all[i], first, gap)
		} else {
			c.cron(i, &all[i], expr)
		}
	}
	c.start()
	runtime.GC()
	if time.Now().After(first) {
		panic("loading outlasted the lead")
	}
	took := make([]float64, firings)
	for i := range took {
		took[i] = float64((<-drained).Sub(first.Add(time.Duration(i)*gap))) / 1e6
	}
	slices.Sort(took[1:])
	return figures{"first": took[0], "later": took[firings/2]}
}

// firing runs n jobs on a period of one second, and scatters their phases evenly over it in
// random order. It measures once the jobs have run twice over and the garbage of starting has been
// collected. Its window, in seconds, should take in a collection of what firings leave.
func firing(name string, n int, window int64) figures {
	const (
		period = time.Second
		bucket = 10 * time.Microsecond
		notYet = 1 << 40
	)
	length := time.Duration(window) * period
	var from atomic.Int64 // the first second that counts
	from.Store(notYet)
	var warmUps atomic.Int64
	// What a job reads of its own is in one place, so that measuring misses the cache only once.
	own := make([]struct {
		phase  time.Duration
		served atomic.Int64 // the latest second
	}, n)
	for i, place := range rand.New(rand.NewPCG(3, 4)).Perm(n) {
		own[i].phase = time.Duration(place) * period / time.Duration(n)
	}
	epoch, late := time.Now(), make([]atomic.Int32, 10*period/bucket)
	all := jobs(n, func(i int) {
		since := time.Since(epoch) - own[i].phase
		second := int64(since / period)
		previous := own[i].served.Swap(second)
		if from.Load() == notYet {
			warmUps.Add(1)
		}
		if first := from.Load(); second > previous && second >= first && second < first+window {
			// Lateness counts from the first occurrence that was still unserved.
			late[min(int((since-time.Duration(previous+1)*period)/bucket), len(late)-1)].Add(1)
		}
	})
	c, before := newContender(name, n, 1), liveBytes()
	for i := range all {
		c.every(i, &all[i], epoch.Add((time.Since(epoch)/period+2)*period+own[i].phase), period)
	}
	c.start()

	for warmUps.Load() < int64(2*n) {
		time.Sleep(period / 10)
	}
	runtime.GC()
	first := time.Since(epoch)/period + 2
	from.Store(int64(first))
	time.Sleep(time.Until(epoch.Add(first * period)))
	start, mallocs, cpu := time.Now(), memory().Mallocs, cpuTime()
	time.Sleep(length)
	cpu, mallocs = cpuTime()-cpu, memory().Mallocs-mallocs
	share := float64(length) / float64(time.Since(start))
	time.Sleep(2 * period)

	delivered, p99 := 0.0, 0
	for i := range late {
		delivered += float64(late[i].Load())
	}
	for seen := float64(late[0].Load()); seen < 0.99*delivered; seen += float64(late[p99].Load()) {
		p99++
	}
	f := figures{
		"cpu": share * float64(cpu) / delivered, "allocs": share * float64(mallocs) / delivered,
		"p99": float64(time.Duration(p99+1)*bucket) / 1e6, "delivered": 100 * delivered / float64(int64(n)*window),
	}
	if f["delivered"] > 90 {
		f["runHeap"] = (liveBytes() - before) / float64(n)
	}
	runtime.KeepAlive(c)
	return f
}
