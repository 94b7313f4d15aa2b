package main

import (
	"example.com/app/chains/module"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type Ledger struct {
	_ scheduling.Scheduled `method:"Do" after:"accrue" scheduler:"cluster"`
	_ scheduling.Scheduled `method:"Do" after:"Ledger.Do" scheduler:"${on:other}"`
	_ scheduling.Scheduled `method:"Do" after:"${first:elsewhere}"`
	_ scheduling.Scheduled `method:"Do" after:"-"`
	_ scheduling.Scheduled `method:"Do" after:"accrue"`           // want `^Ledger.Do: after "accrue": that task is on scheduler "cluster" and this one on the default`
	_ scheduling.Scheduled `method:"Do" after:"vanished"`         // want `^Ledger.Do: after "vanished": no task has that name; give`
	_ scheduling.Scheduled `method:"Do" after:"pong" name:"ping"` // want `would wait for each other \(ping after pong after ping\)`
}

func (*Ledger) Do() {}

type Renamed struct {
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"a" formerly:"gone, Old.Do#2"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"b" formerly:"${was:a}"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"c" formerly:"gone"`   // want `formerly "gone": task "a" claims that name too`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"d" formerly:"d"`      // want `formerly "d": that is its name now`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"e" formerly:"accrue"` // want `formerly "accrue": another task has that name now`
}

func (*Renamed) Do() {}

type Owner struct{ Tenant *int64 }

type Mail struct {
	*Owner
	Tags   []string
	Secret string `json:"-"`
}

type Limited struct {
	A scheduling.Instances[Mail]  `method:"Send" name:"l1" groupBy:"Tenant" limit:"partner: 10/s, 1 per group"`
	B scheduling.Instances[*Mail] `method:"Point" name:"l2" groupBy:"Tennant"`  // want `groupBy "Tennant": .*Mail has no such field \(did you mean "Tenant"\?\)`
	C scheduling.Instances[Mail]  `method:"Send" name:"l3" groupBy:"Tags"`      // want `no string or integer`
	D scheduling.Instances[Mail]  `method:"Send" name:"l4" groupBy:"Secret"`    // want `so it is not stored`
	E scheduling.Instances[Mail]  `method:"Send" name:"l5" limit:"1 per group"` // want `it has no groups`
	_ scheduling.Scheduled        `method:"Do" name:"l6" cron:"@daily" limit:"Partner: 10 per second"`
	_ scheduling.Scheduled        `method:"Do" name:"l7" cron:"@daily" limit:"partner: ${rate:5}/s"`
	_ scheduling.Scheduled        `method:"Do" name:"l8" cron:"@daily" limit:"partner: 5/s"`                      // want `task "l1" states it as "partner: 10/s"`
	_ scheduling.Scheduled        `method:"Do" name:"l9" cron:"@daily" limit:"partner: 10/s" scheduler:"cluster"` // want `would each allow all of it`
	_ scheduling.Scheduled        `method:"Do" cron:"@daily" limit:"ten"`                                         // want `limit "ten": "ten" is no count`
}

func (*Limited) Do()         {}
func (*Limited) Send(Mail)   {}
func (*Limited) Point(*Mail) {}

type Queue[T any] struct {
	Items scheduling.Instances[T] `method:"Take"`
	Other *scheduling.Instances[T]
}

func (*Queue[U]) Take(U) {}

func main() { // want `^Accruals.Do: after "ping": the tasks would wait .*module.go:\d+\)$` `^Accruals.Do: after "acrue": no task has that name; did you mean "accrue"\? \(at `
	pp := postprocessor.New(nil)
	pp.Register(&Ledger{}, &Renamed{}, &Limited{}, &Queue[int]{})
	module.Wire(pp)
}
