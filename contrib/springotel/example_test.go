package springotel_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel"

	"github.com/springtime/springtime/contrib/springotel"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type Cache struct {
	_ scheduling.Scheduled `method:"Warm" initialDelay:"1ms"`

	warm chan struct{}
}

func (c *Cache) Warm(ctx context.Context) {
	_, span := otel.Tracer("cache").Start(ctx, "load") // a child of "task Cache.Warm"
	defer span.End()
	fmt.Println("warming")
	close(c.warm)
}

func Example() {
	ctx, cache := context.Background(), &Cache{warm: make(chan struct{})}
	pp := postprocessor.New(nil)
	if err := pp.Register(springotel.New(), cache); err != nil {
		log.Fatal(err)
	}
	if err := pp.Start(ctx); err != nil {
		log.Fatal(err)
	}
	<-cache.warm
	if err := pp.Destroy(ctx); err != nil {
		log.Fatal(err)
	}
	// Output: warming
}
