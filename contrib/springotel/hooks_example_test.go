package springotel_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/springtime/springtime/contrib/springotel"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type Audit struct{}

func (Audit) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	return errors.Join(
		r.Use(func(ctx context.Context, run scheduling.Run, next func(context.Context) error) error {
			fmt.Println("begin", run.Name, "attempt", run.Attempt)
			return next(ctx)
		}),
		r.Observe(func(e scheduling.Event) { fmt.Println(e.Kind, e.Task) }),
		r.SetErrorHandler(func(_ context.Context, run scheduling.Run, err error) {
			fmt.Println("failed", run.Name+":", err)
		}),
	)
}

// Without the post-processor, call the configurers yourself, the outermost first.
func Example_registrar() {
	ctx, r, finished := context.Background(), registrar.New(), make(chan struct{})
	if err := errors.Join(
		springotel.New().ConfigureTasks(r),
		Audit{}.ConfigureTasks(r),
		r.Observe(func(e scheduling.Event) {
			if e.Kind == scheduling.EventFinished {
				close(finished)
			}
		}),
		r.AddOneTimeTask("export", func(context.Context) error { return errors.New("disk full") }, 0),
		r.Start(ctx),
	); err != nil {
		log.Fatal(err)
	}
	<-finished
	if err := r.Destroy(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// begin export attempt 1
	// failed export: disk full
	// failed export
	// finished export
}
