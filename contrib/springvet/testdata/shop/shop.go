package shop

import "github.com/springtime/springtime/scheduling"

type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"0 30 25 * * *"` // want `hour 25`
}

func (*Reports) Nightly() {}
