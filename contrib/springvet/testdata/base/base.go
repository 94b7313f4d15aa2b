package base

import "github.com/springtime/springtime/scheduling"

type Poller struct {
	_ scheduling.Scheduled `method:"Poll" fixedDelay:"5s"`
}

func NewPoller() *Poller { return &Poller{} }

func (*Poller) Describe() string { return "" }

// Locked is for embedding in a type that has Work.
type Locked struct {
	_ scheduling.Scheduled `method:"Work" fixedDelay:"5s"`
}

func (*Locked) Lock() {}

type Guarded struct {
	_ scheduling.Scheduled `method:"Work" fixedDelay:"5s"`
}

func (*Guarded) Lock() {}
