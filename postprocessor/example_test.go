package postprocessor_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"${reports.cron:0 30 2 * * *}" zone:"UTC"`
	_ scheduling.Scheduled `method:"Poll" fixedDelay:"5s" initialDelay:"1m"`
}

func (r *Reports) Nightly(ctx context.Context) error { return ctx.Err() }
func (r *Reports) Poll()                             {}

type Cache struct {
	_ scheduling.Scheduled `method:"Warm" initialDelay:"0"`

	warm chan struct{}
}

func NewCache() *Cache { return &Cache{warm: make(chan struct{})} }

func (c *Cache) Warm() {
	fmt.Println("warming")
	close(c.warm)
}

func (c *Cache) Destroy(context.Context) error {
	fmt.Println("flushed")
	return nil
}

func Example() {
	ctx := context.Background()
	c := dig.New()
	pp := postprocessor.New(c)
	check(pp.Provide(NewCache))
	check(pp.Start(ctx))
	check(c.Invoke(func(cache *Cache) { <-cache.warm }))
	check(pp.Destroy(ctx))
	// Output:
	// warming
	// flushed
}

func ExampleInclude() {
	c := dig.New()
	check(c.Provide(NewCache)) // as another package might

	pp := postprocessor.New(c)
	check(postprocessor.Include[*Cache](pp))
	list(pp)
	// Output: Cache.Warm: once after 0s
}

func ExampleWithProperties() {
	config := map[string]string{
		"reports.cron": "0 0 4 * * *",
		"scheduling.tasks.Reports.Poll.fixedRate": "30s",
	}
	pp := postprocessor.New(nil, postprocessor.WithProperties(func(key string) (string, bool) {
		value, ok := config[key]
		return value, ok
	}))
	check(pp.Register(&Reports{}))
	list(pp)
	// Output:
	// Reports.Nightly: cron 0 0 4 * * * in UTC
	// Reports.Poll: fixedRate 30s, first after 1m0s
}

type Billing struct {
	_ scheduling.Scheduled `method:"Charge" cron:"0 30 25 * * *"`
	_ scheduling.Scheduled `method:"Remind" fixeddelay:"1h"`
	_ scheduling.Scheduled `method:"Refund" fixedRate:"${refund.rate}"`
}

func (*Billing) Charge() {}
func (*Billing) Remind() {}
func (*Billing) Refund() {}

// One error lists every mistake, and nothing runs.
func ExamplePostProcessor_Start() {
	pp := postprocessor.New(nil)
	check(pp.Register(&Billing{}))
	fmt.Println(pp.Start(context.Background()))
	check(pp.Destroy(context.Background()))
	// Output:
	// postprocessor: Billing.Remind: unknown key "fixeddelay" (did you mean "fixedDelay"?)
	// postprocessor: Billing.Charge: cron "0 30 25 * * *": hour 25 is outside 0-23
	// postprocessor: Billing.Refund: fixedRate "${refund.rate}": property "refund.rate" is not set; set it (in the environment: REFUND_RATE) or give a default, as in ${key:value}
}

func ExamplePostProcessor_Reload() {
	ctx := context.Background()
	config := map[string]string{}
	pp := postprocessor.New(nil, postprocessor.WithProperties(func(key string) (string, bool) {
		value, ok := config[key]
		return value, ok
	}))
	check(pp.Register(&Reports{}))
	check(pp.Start(ctx))

	config["reports.cron"] = "-"
	check(pp.Reload(ctx))
	task, _ := pp.Registrar().Find("Reports.Nightly")
	fmt.Println(task.Status.State)

	check(pp.Destroy(ctx))
	// Output: disabled
}

type Exports struct {
	_ scheduling.Scheduled `method:"Send" cron:"@hourly" scheduler:"batch" timeout:"10m" retries:"3" backoff:"30s"`
}

func (*Exports) Send(ctx context.Context) error { return ctx.Err() }

func Example_namedScheduler() {
	pp := postprocessor.New(dig.New())
	check(pp.Provide(func() (*scheduling.PoolScheduler, error) {
		return scheduling.NewPoolScheduler(scheduling.WithPoolSize(8))
	}, dig.Name("batch")))
	check(pp.Register(&Exports{}))
	check(pp.Start(context.Background()))

	task, _ := pp.Registrar().Find("Exports.Send")
	fmt.Println(task.Name, "runs on", task.Scheduler)
	check(pp.Destroy(context.Background()))
	// Output: Exports.Send runs on batch
}

type Feeds struct{ names []string }

func (f *Feeds) ScheduledTasks() (tasks []registrar.Task) {
	for _, name := range f.names {
		fetch := func(ctx context.Context) error { return f.fetch(ctx, name) }
		tasks = append(tasks, registrar.FixedDelayTask{Name: "feed." + name, Run: fetch, Delay: time.Minute})
	}
	return tasks
}

func (f *Feeds) fetch(ctx context.Context, _ string) error { return ctx.Err() }

func ExampleTaskLister() {
	pp := postprocessor.New(nil)
	check(pp.Register(&Feeds{names: []string{"news", "weather"}}))
	list(pp)
	// Output:
	// feed.news: fixedDelay 1m0s
	// feed.weather: fixedDelay 1m0s
}

// list prints the tasks without starting them.
func list(pp *postprocessor.PostProcessor) {
	check(pp.Validate(context.Background()))
	for _, task := range pp.Registrar().Tasks() {
		fmt.Println(task.Name+":", task.Status.Schedule)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
