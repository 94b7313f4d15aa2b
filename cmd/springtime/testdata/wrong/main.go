// This program prints all that Start refuses in it.
package main

import (
	"context"
	"fmt"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"go.uber.org/dig"
)

type Tags struct {
	_ scheduling.Scheduled `method:"Do" cron:"0 30 25 * * *"`
	_ scheduling.Scheduled `method:"Do" cron:"${c:0 0 0 30 2 *}"`
	_ scheduling.Scheduled `method:"Do" cron:"${}"`
	_ scheduling.Scheduled `method:"Do" fixeddelay:"5s" retries:"many" backoff:"-1s"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" fixedRate:"1s"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" zone:"Mars/Olympus" initialDelay:"1s"`
	_ scheduling.Scheduled `method:"Do" fixedDelay:"1s" overlap:"allow"`
	_ scheduling.Scheduled `method:"Do" fixedRate:"#{rate}" timeUnit:"fortnights"`
	_ scheduling.Scheduled `method:"Do", cron:"@daily"`
	_ scheduling.Scheduled `cron:"@daily"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"twice"`
	_ scheduling.Scheduled `method:"Do" cron:"@hourly" name:"twice"`
	_ bool                 `method:"Do" cron:"@daily"`
}

func (*Tags) Do() {}

type Methods struct {
	_ scheduling.Scheduled `method:"Nightlyy" cron:"@daily"`
	_ scheduling.Scheduled `method:"Vanished" cron:"@daily"`
	_ scheduling.Scheduled `method:"hidden" cron:"@daily"`
	_ scheduling.Scheduled `method:"${method}" cron:"@daily"`
	_ scheduling.Scheduled `method:"Takes" cron:"@daily"`
	_ scheduling.Scheduled `method:"Turn" cron:"@daily"`
	left
	*right
	part
}

type left struct{}

type right struct{}

type part struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"@daily"`
	_ scheduling.Scheduled `method:"Sweep" cron:"@daily"`
}

func (left) Turn()                                                  {}
func (*right) Turn()                                                {}
func (*Methods) Nightly()                                           {}
func (*Methods) hidden()                                            {}
func (*Methods) Takes(ctx context.Context, n ...int) (*Tags, error) { return nil, nil }
func (*Methods) ConfigureTasks() error                              { return nil }

type Batches struct {
	_ scheduling.Scheduled `method:"Do" cron:"@daily" shards:"none"`
	_ scheduling.Scheduled `method:"Do" after:"ping" zone:"UTC"`
	_ scheduling.Scheduled `method:"Do" name:"ping" after:"pong"`
	_ scheduling.Scheduled `method:"Do" name:"pong" after:"ping"`
	_ scheduling.Scheduled `method:"Do" name:"late" after:"Batches.Take"`
	_ scheduling.Scheduled `method:"Do" name:"lost" after:"nothing at all" shards:"3"`

	Sound   scheduling.Instances[[]Tags] `method:"Take"`
	Other   scheduling.Instances[int]    `method:"Take" name:"other" concurrency:"0"`
	Bare    scheduling.Instances[Tags]   `method:"Do" cron:"@daily" shards:"2"`
	NoTag   scheduling.Instances[int]
	hidden  scheduling.Instances[[]Tags]  `method:"Take"`
	Pointer *scheduling.Instances[[]Tags] `method:"Take"`
}

func (*Batches) Do()                                {}
func (*Batches) Take(context.Context, []Tags) error { return nil }

type Copied struct {
	_ scheduling.Scheduled `method:"Do" cron:"@daily"`
}

func (Copied) Do() {}

func main() {
	pp := postprocessor.New(dig.New())
	copied := &Copied{}
	pp.Register(&Tags{}, &Methods{}, &Batches{}, Copied{}, &copied, nil, func(n int) *Tags { return nil })
	fmt.Println(pp.Provide(copied))
	fmt.Println(pp.Start(context.Background()))
}
