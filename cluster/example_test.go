package cluster_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// Three replicas schedule the same one-time task, and one of them runs it.
func Example() {
	store := memstore.New() // in a service, from package sqlstore or redisstore
	soon, err := trigger.After(10 * time.Millisecond)
	check(err)
	task := scheduling.Task{Name: "backfill", Trigger: soon, Run: func(ctx context.Context) error {
		_, fenced := cluster.TokenFrom(ctx)
		fmt.Println("backfilling; has a fencing token:", fenced)
		return nil
	}}

	var futures []scheduling.Future
	for range 3 {
		replica, err := cluster.NewScheduler(store, cluster.WithNamespace("billing"))
		check(err)
		defer func() { check(replica.Shutdown(context.Background())) }()
		future, err := replica.Schedule(task)
		check(err)
		futures = append(futures, future)
	}
	for _, future := range futures {
		<-future.Done()
		fmt.Println("runs in the cluster:", future.Status().Runs)
	}
	// Output:
	// backfilling; has a fencing token: true
	// runs in the cluster: 1
	// runs in the cluster: 1
	// runs in the cluster: 1
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
