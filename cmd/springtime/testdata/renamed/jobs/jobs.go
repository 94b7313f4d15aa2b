package jobs

import "github.com/springtime/springtime/scheduling"

type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"@daily"`
}

func (*Reports) BuildAll() {}
