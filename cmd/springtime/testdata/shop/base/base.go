package base

import "github.com/springtime/springtime/scheduling"

type Poller struct {
	_ scheduling.Scheduled `method:"Poll" fixedDelay:"5s" initialDelay:"1s"`
}

func (*Poller) Describe() string { return "" }
