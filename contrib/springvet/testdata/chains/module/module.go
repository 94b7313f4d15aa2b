package module // want package:"wiring"

import (
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type Accruals struct {
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"accrue" shards:"12" scheduler:"cluster"`
	_ scheduling.Scheduled `method:"Do" after:"ping" name:"pong"`
	_ scheduling.Scheduled `method:"Do" after:"acrue"`
	_ scheduling.Scheduled `method:"Do" after:"of another program"`
}

func (*Accruals) Do() {}

func Wire(pp *postprocessor.PostProcessor) { pp.Register(&Accruals{}) }
