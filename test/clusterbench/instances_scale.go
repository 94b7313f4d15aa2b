package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// printStored measures what a replica pays for instances that are not due.
func (b *bench) printStored() error {
	fmt.Println("| Stored | Methods | Heap, kB | Start, ms | Idle queries a second | Status, ms | A page of 100, ms | Of the failed, ms |\n|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, n := range []int{b.entries, 10 * b.entries} {
		if err := b.store(n, 24*time.Hour); err != nil {
			return err
		}
		for _, methods := range []int{1, 20} {
			if err := b.printOneStored(n, methods); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) printOneStored(n, methods int) (err error) {
	m, before, began := &meter{}, heapInUse(), time.Now()
	s, err := b.openService(m, methods, m.run)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop()) }()
	if err := s.start(); err != nil {
		return err
	}
	start := millisecondsSince(began)
	time.Sleep(time.Second)
	idle := m.over(b.span)
	heap := heapInUse() - before

	list := func(q scheduling.InstanceQuery) {
		_, failed := s.orders.List(context.Background(), q)
		err = errors.Join(err, failed)
	}
	fmt.Printf("| %d | %d | %.0f | %.0f | %.1f | %.1f | %.1f | %.1f |\n", n, methods, heap/1000, start, idle.queries/idle.seconds,
		medianTime(func() { s.tasks.Find("Orders.Expire0") }),
		medianTime(func() { list(scheduling.InstanceQuery{Prefix: "order-", After: "order-5"}) }),
		medianTime(func() { list(scheduling.InstanceQuery{Failed: true}) }))
	return err
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only moves what pools hold aside.
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func millisecondsSince(t time.Time) float64 { return time.Since(t).Seconds() * 1000 }

func medianTime(f func()) float64 {
	times := make([]float64, 51)
	for i := range times {
		began := time.Now()
		f()
		times[i] = millisecondsSince(began)
	}
	return median(times)
}

// printInstanceLag measures from the call of Put to the start of the run.
func (b *bench) printInstanceLag() error {
	fmt.Println("| Put by | Replicas | p50, ms | p95, ms |\n|---|--:|--:|--:|")
	for _, c := range []struct {
		by       string
		replicas int
	}{{"a replica", 3}, {"another process", 1}, {"another process", 3}} {
		err := b.withPutter(func(putter *orderService) (err error) {
			var puts sync.Map
			m := &meter{}
			for i := range c.replicas {
				s, failed := b.openService(nil, 1, func(ctx context.Context) error {
					run, _ := scheduling.RunFrom(ctx)
					put, _ := puts.Load(run.Key)
					m.add(func(c *counts) { c.lags = append(c.lags, millisecondsSince(put.(time.Time))) })
					return nil
				})
				if failed != nil {
					return failed
				}
				defer func() { err = errors.Join(err, s.stop()) }()
				if err := s.start(); err != nil {
					return err
				}
				if time.Sleep(rand.N(time.Second)); c.by == "a replica" && i == 0 {
					putter = s
				}
			}
			for id, began := 0, time.Now(); time.Since(began) < b.span && err == nil; id++ {
				puts.Store(fmt.Sprint("order-", id), time.Now())
				err = putter.put(id, 0)
				time.Sleep(rand.N(40 * time.Millisecond))
			}
			time.Sleep(1500 * time.Millisecond)
			if lags := m.take().lags; err == nil {
				fmt.Printf("| %s | %d | %.1f | %.1f |\n", c.by, c.replicas, median(lags), quantile(lags, 0.95))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
