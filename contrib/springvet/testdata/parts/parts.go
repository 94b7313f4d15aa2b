package main

import (
	"example.com/app/base"
	"github.com/springtime/springtime/scheduling"
)

type Inbox struct{ *base.Poller }

func (*Inbox) Poll() {}

type Outbox struct{ base.Poller } // want `^Outbox.Poll: method "Poll": no such method.*\(at example.com/app/base/base.go:6\)$`

type part struct {
	_ scheduling.Scheduled `method:"Sweep" cron:"@daily"`
}

type middle struct{ part }

type Whole struct {
	middle
	*Whole
}

func (*Whole) Sweep() {}

type sweeper interface{ Sweep() }

type Promoted struct {
	part
	sweeper
}

type left struct{}
type right struct{}

func (left) Turn()   {}
func (*right) Turn() {}

type Torn struct {
	_ scheduling.Scheduled `method:"Turn" cron:"@daily"` // want `several embedded types have it`
	left
	right
}

func main() {}
