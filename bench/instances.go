//go:build !basic

package main

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type order struct{ ID int }

// instances puts n one-time instances that are due at random times hours away. It then deletes a
// fifth of them, and puts those again as a backlog.
func instances(n int) figures {
	ctx, all, backlog := context.Background(), jobs(n, func(int) {}), n/5
	var orders scheduling.Instances[order]
	var unfinished sync.WaitGroup
	r := registrar.New()
	check(r.Add(registrar.InstancesTask[order]{Name: "expire", Instances: &orders, Run: func(context.Context, order) error {
		unfinished.Done()
		return nil
	}}))
	check(r.Start(ctx))
	put := func(i int, at time.Time) { check(orders.Put(ctx, all[i].name, must(trigger.At(at)), order{i})) }

	soonest, shuffled := time.Now().Add(time.Hour), rand.New(rand.NewPCG(5, 6)).Perm(n)
	before, start := liveBytes(), time.Now()
	for i := range n {
		put(i, soonest.Add(time.Duration(shuffled[i])*time.Millisecond))
	}
	f := figures{"put": float64(time.Since(start)) / float64(n)}
	f["heap"] = (liveBytes() - before) / float64(n)
	nanos, _ := timed(16, func(int) { r.Find("expire") })
	f["status"] = nanos / 1e6
	f["delete"], _ = timed(backlog, func(i int) { must(orders.Delete(ctx, all[shuffled[i]].name)) })

	check(r.Pause(ctx, "expire"))
	unfinished.Add(backlog)
	for _, i := range shuffled[:backlog] {
		put(i, time.Now())
	}
	runtime.GC()
	cpu := cpuTime()
	check(r.Resume(ctx, "expire"))
	unfinished.Wait()
	f["run"] = float64(cpuTime()-cpu) / float64(backlog)
	return f
}
