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

type Queue[T any] struct {
	Items scheduling.Instances[T] `method:"Take"`
	Other *scheduling.Instances[T]
}

func (*Queue[U]) Take(U) {}

func main() { // want `^Accruals.Do: after "ping": the tasks would wait .*module.go:\d+\)$` `^Accruals.Do: after "acrue": no task has that name; did you mean "accrue"\? \(at `
	pp := postprocessor.New(nil)
	pp.Register(&Ledger{}, &Renamed{}, &Queue[int]{})
	module.Wire(pp)
}
