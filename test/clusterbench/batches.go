package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// runShards gives the fleet a task in shards that each take that long. For each of a number of occurrences,
// it then calls seen with how many shards each replica ran.
func (f *fleet) runShards(shards int, length time.Duration, t trigger.Trigger, occurrences int, seen func(byReplica []int)) error {
	ran := make(chan int, shards*(occurrences+1))
	for i, r := range f.replicas {
		future, err := r.Schedule(scheduling.Task{
			Name: fmt.Sprint("close-", shards, "-", length), Trigger: t, Policy: scheduling.Policy{Shards: shards},
			Run: func(context.Context) error {
				time.Sleep(length)
				ran <- i
				return nil
			},
		})
		if err != nil {
			return err
		}
		defer future.Cancel()
	}
	for range occurrences {
		byReplica := make([]int, len(f.replicas))
		for range shards {
			select {
			case i := <-ran:
				byReplica[i]++
			case <-time.After(time.Minute):
				return errors.New("no shard ran for a minute")
			}
		}
		seen(byReplica)
	}
	return nil
}

// printShards measures how shards spread over three idle replicas, and what they cost.
func (b *bench) printShards() error {
	f := &fleet{size: 3, tasks: 1, trigger: rarely(0)}
	return b.during(f, func() error { return errors.Join(b.printSpread(f), b.printShardCosts(f)) })
}

func (b *bench) printSpread(f *fleet) error {
	fmt.Println("| Each of 12 shards takes | Occurrences | Most on one replica |\n|--:|--:|--:|")
	for _, length := range []time.Duration{0, 200 * time.Millisecond} {
		t, err := trigger.FixedDelay(300*time.Millisecond, trigger.InitialDelay(time.Second))
		if err != nil {
			return err
		}
		most, occurrences := 0, 4*b.rounds
		if err := f.runShards(12, length, t, occurrences, func(byReplica []int) { most = max(most, slices.Max(byReplica)) }); err != nil {
			return err
		}
		fmt.Printf("| %v | %d | %d |\n", length, occurrences, most)
	}
	return nil
}

func (b *bench) printShardCosts(f *fleet) error {
	fmt.Println("\n| Shards | Queries an occurrence | For each shard |\n|--:|--:|--:|")
	for _, shards := range []int{100, 1000} {
		t, err := trigger.FixedDelay(100*time.Millisecond, trigger.InitialDelay(time.Second))
		if err != nil {
			return err
		}
		var queries []float64
		if err := f.runShards(shards, 0, t, b.rounds+1, func([]int) { queries = append(queries, f.take().queries) }); err != nil {
			return err
		}
		each := median(queries[1:]) // The first includes the task's declaration.
		fmt.Printf("| %d | %.0f | %.2f |\n", shards, each, each/float64(shards))
	}
	return nil
}
