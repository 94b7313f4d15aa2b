package redisstore_test

import (
	"context"
	"log"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
)

func ExampleNew() {
	ctx := context.Background()
	store, err := redisstore.New(ctx, redis.NewClient(&redis.Options{Addr: os.Getenv("REDIS_ADDR")}))
	if err != nil {
		log.Fatal(err)
	}
	scheduler, err := cluster.NewScheduler(store, cluster.WithNamespace("billing"))
	if err != nil {
		log.Fatal(err)
	}
	log.Print(scheduler.Shutdown(ctx))
}
