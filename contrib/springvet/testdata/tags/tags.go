package main

import (
	"context"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type (
	Marker = scheduling.Scheduled
	Ctx    = context.Context
)

type Sound struct {
	_ scheduling.Scheduled `method:"Plain" cron:"${reports.cron:0 30 2 * * *}" zone:"europe/berlin"`
	_ scheduling.Scheduled `method:"Fails" cron:"${reports.cron}" zone:"${reports.zone}" name:"${a}"`
	_ scheduling.Scheduled `method:"Takes" fixedRate:"${rate}" timeUnit:"${unit}" name:"${a}"`
	_ scheduling.Scheduled `method:"Both" cron:"-"`
	_ Marker               `method:"Both" initialDelay:"PT5S"`
	_ struct{}             `json:"method"`
}

func (*Sound) Plain()                   {}
func (Sound) Fails() error              { return nil }
func (*Sound) Takes(context.Context)    {}
func (*Sound) Both(ctx Ctx) (err error) { return nil }

type Wrong struct {
	_ scheduling.Scheduled `method:"Do" cron:"0 30 25 * * *"`       // want `^Wrong.Do: cron "0 30 25 \* \* \*": hour 25 is outside 0-23$`
	_ scheduling.Scheduled `method:"Do" cron:"${c:0 61 * * * *}"`   // want `\(from "\${c:.*minute 61`
	_ scheduling.Scheduled `method:"Do" cron:"${c"`                 // want `a placeholder is not closed`
	_ scheduling.Scheduled `method:"Do" cron:"${c}" timeout:"soon"` // want `timeout "soon": not a duration`
	_ scheduling.Scheduled `method:"Do" fixedRate:"0" calendar:"nyse"`   // want `fixedRate "0"` `does not go with fixedRate`
	_ scheduling.Scheduled `method:"Do",cron:"@daily"`              // want `malformed tag`
	_ scheduling.Scheduled // want `^Wrong: no method is named` `no schedule is given`
	_ *Marker              `method:"Do"`                     // want `no schedule is given`
	_ scheduling.Scheduled `method:"Vanished" cron:"@daily"` // want `no such method; add it`
	_ scheduling.Scheduled `method:"hidden" cron:"@daily"`   // want `it is not exported`
	_ scheduling.Scheduled `method:"Counts" cron:"@daily"`   // want `it is func\(\.\.\.int\) bool; make it`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"x"`
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"${n:x}"` // want `name "x" is used twice`
	_ struct{}             `method:"Do" cron:"@daily"`               // want `is on a field of type struct{}`
}

func (*Wrong) Do()                  {}
func (*Wrong) hidden()              {}
func (*Wrong) Counts(n ...int) bool { return false }

type Queue[T any] struct {
	_ scheduling.Scheduled `method:"Drain" fixedDelay:"1s"`
	_ scheduling.Scheduled `method:"Push" fixedDelay:"1s"` // want `^Queue.Push: .*it is func\(T\)`
}

func (*Queue[T]) Drain() {}
func (*Queue[T]) Push(T) {}

type Config struct{}

func (Config) ConfigureTasks(*registrar.ScheduledTaskRegistrar) {} // want `^Config.ConfigureTasks: it would never be called`

type Unrelated struct{}

func (Unrelated) ConfigureTasks(int) {}

func main() {
	_ = struct {
		_ scheduling.Scheduled `method:"Do" cron:"never"` // want `there is 1 field`
	}{}
}
